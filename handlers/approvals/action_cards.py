"""A button on an action: may this person press it, and what then?"""

from datetime import UTC, datetime
from typing import Self

from cards.action import ActionCards, buttons_on
from cards.card import Card, Link
from cards.signing import Signer
from cards.wording import Phrasebook
from db.actions import actions, decisions, transitions
from db.actions.records import ActionCase
from db.core.connection import Connection
from handlers.approvals.refusal import Refusal
from handlers.approvals.signers import awaited, check_press
from handlers.approvals.subject import Press, Subject
from handlers.context import Context
from handlers.settings import Config


class ActionSubject(Subject):
    def __init__(self, case: ActionCase) -> None:
        self.case = case
        self.signed, self.ticket, self.group = case.approval, case.ticket, case.action.purpose

    @classmethod
    async def load(cls, conn: Connection, subject_id: str, *, lock: bool) -> Self | None:
        if lock and await actions.lock(conn, subject_id) is None:
            return None
        return cls(await actions.case_of(conn, subject_id))

    def draw(self, config: Config, signer: Signer, say: Phrasebook) -> Card:
        names = awaited(config, self.case.approval)
        return ActionCards(say, config.timezone, signer).draw(self.case, names, datetime.now(UTC))

    def link(self, context: Context, say: Phrasebook) -> Link | None:
        address = f"{context.public_url}/console/actions/{self.case.action.id}"
        return Link(say("action.open"), address) if context.public_url else None

    async def press(self, conn: Connection, context: Context, press: Press) -> None:
        case, by = self.case, press.by
        on_behalf_of = check_press(context.config(), case.approval, buttons_on(case), press)
        match press.action:
            case "approve":
                await decisions.approve(conn, case, by, on_behalf_of)
                if purpose := _next_group(context.config(), case):
                    await decisions.pass_to(conn, case, purpose)
            case "reject" if not press.reason:
                raise Refusal("no_reason")
            case "reject":
                await decisions.reject(conn, case, by, on_behalf_of, press.reason)
            case "claim":
                await transitions.move(conn, case.action, "taken_over", by=by)
            case "done":
                await transitions.move(conn, case.action, "done", by=by)
            case _:
                await transitions.move(conn, case.action, "failed", by=by)


def _next_group(config: Config, case: ActionCase) -> str | None:
    """A skill's signers come from several departments, and finance is not in legal's group."""
    later = case.approval.roles[case.approval.step :]
    is_elsewhere = later and later[0] != case.action.purpose and config.has_group_for(later[0])
    return later[0] if case.action.skill and is_elsewhere else None
