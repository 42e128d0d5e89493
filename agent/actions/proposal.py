"""Turns a wish into what people are asked to sign, whoever has it."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, get_args

from agent import signers
from agent.sections.actions import ActionSettings
from agent.settings import AgentConfig
from agent.skills.desk import GuardedDesk
from agent.skills.running import action_named
from cards.wording import Phrasebook, excerpt, mask_numbers
from db.actions import actions, files
from db.actions.records import Action, ActionRequest, Detail
from db.approvals.approvals import Signers
from db.audit.actors import Actor
from db.core.connection import Connection
from db.core.languages import Language
from db.outbox import deliveries
from db.outbox.payloads import FileMessage
from db.tickets.tickets import Thread
from supportpilot.skills import File, Proposal

RECENTLY = timedelta(days=30)


class Unsignable(Exception):
    def __init__(self, roles: Sequence[str]) -> None:
        super().__init__(", ".join(roles))
        self.roles = roles

    def roles_in(self, say: Phrasebook) -> str:
        return say.listing(say.term("role", each) for each in self.roles)


def of_declared(
    action: ActionSettings,
    customer_id: str,
    arguments: dict[str, Any],
    *,
    words: str,
    language: Language,
    earlier: Sequence[Action],
) -> ActionRequest:
    """`arguments` have been checked. `earlier` are the customer's open and recent actions."""
    ordered = {name: arguments[name] for name in action.arguments}
    is_again = any(
        each.name == action.name and (each.is_open or each.state == "done") for each in earlier
    )
    return ActionRequest(
        name=action.name,
        customer_id=customer_id,
        arguments=ordered,
        title=action.title,
        details=[Detail(action.label(name), shown(each)) for name, each in ordered.items()],
        purpose=action.group,
        words=excerpt(words),
        warnings=["action_again"] * is_again,
        language=language,
    )


def of_a_skill(
    config: AgentConfig, desk: GuardedDesk, proposal: Proposal
) -> tuple[ActionRequest, list[str]]:
    """And the roles that sign it."""
    action = action_named(desk, proposal.action)
    request = ActionRequest(
        name=f"{desk.skill.name}.{action.name}",
        customer_id=desk.customer.id if desk.customer else None,
        arguments=proposal.arguments.model_dump(mode="json", by_alias=True),
        title=dict(action.title),
        details=[
            Detail(dict.fromkeys(get_args(Language), each.label), each.text)
            for each in proposal.facts
        ],
        purpose=action.group if config.has_group_for(action.group) else "finance",
        may_be_taken_over=action.may_be_taken_over,
        words=excerpt(desk.text),
        warnings=[],
        language=desk.language,
    )
    return request, [*action.roles, *proposal.also_signed_by]


def signers_for(config: AgentConfig, roles: Sequence[str], requesters: Sequence[Actor]) -> Signers:
    """Raises Unsignable."""
    if not signers.candidates(roles, config.people, requesters):
        raise Unsignable(roles)
    expires_at = datetime.now(UTC) + timedelta(hours=config.approval.expire_after_hours)
    return Signers(list(roles), list(requesters), expires_at)


async def submit(
    conn: Connection, request: ActionRequest, to_sign: Signers, attached: Sequence[File] = ()
) -> Action:
    """Its signers get the files beside the card. Raises AlreadyOpen."""
    action = await actions.propose(conn, request, to_sign)
    for each in attached:
        stored = await files.add(
            conn,
            each.name,
            each.content,
            made_for=[each.name for each in to_sign.requesters],
            customer_id=action.customer_id,
            action_id=action.id,
        )
        places: list[str | Thread | None] = [action.purpose, action.asked_in]
        for place, to in enumerate(filter(None, places)):
            message = FileMessage(file_id=stored.id, to=to, language=action.language)
            await deliveries.add(conn, message, cause=f"file:{stored.id}:{place}", ticket_id=None)
    return action


def shown(value: object) -> str:
    return mask_numbers(str(value).lower() if isinstance(value, bool) else str(value))


def in_words(say: Phrasebook, request: ActionRequest) -> str:
    """Such as "Extend a trial (Days: 14)". A skill's facts are for its signers alone."""
    title = request.title[say.language]
    if request.skill or not request.details:
        return title
    values = (say("action.detail", label=each.label, text=each.text) for each in request.details)
    return say("action.with_details", title=title, details=say.listing(values))
