"""A decision on a refund, from a card, the API or the console: may this person, and what then?"""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from agent import signers
from agent.settings import Person
from cards.card import Card
from cards.refund import RefundCards, actions_on
from cards.signing import Action
from cards.wording import Phrasebook
from db.audit import audit_log
from db.audit.actors import Actor
from db.core.connection import Connection
from db.core.languages import Language
from db.refunds import decisions, payouts, refunds
from db.refunds.records import Case, Refund
from handlers.approvals.refusal import Refusal
from handlers.context import Context
from handlers.http.errors import BadRequest
from handlers.settings import Config

_LONGEST_REASON = 1000


@dataclass(frozen=True, slots=True)
class Decision:
    action: Action
    step: int  # the one that they were looking at
    by: Actor
    reason: str = ""


async def decide(
    conn: Connection, context: Context, refund: Refund, person: Person | None, decision: Decision
) -> Refund:
    """The refund is locked. Raises Refusal before anything has changed."""
    case = await refunds.case_of(conn, refund.id)
    if decision.step != case.step or decision.action not in actions_on(case):
        raise Refusal("already_decided")
    if refund.state == "pending" and datetime.now(UTC) >= refund.expires_at:
        raise Refusal("expired")
    check_person(context.config(), person, decision.action, case)
    return await _act(conn, context, case, decision.action, decision.by, decision.reason)


async def decide_elsewhere(
    context: Context, refund_id: str, person: Person, decision: Decision
) -> None:
    """As a button would, for a person whom the API or the console has identified."""
    by = decision.by
    async with context.db.transaction() as conn:
        if (refund := await refunds.lock(conn, refund_id)) is None:
            raise BadRequest(404, "not_found", "There is no such refund.")
        try:
            await decide(conn, context, refund, person if person.accounts else None, decision)
            return
        except Refusal as refused:
            refusal = refused
            await audit_log.record(
                conn,
                "click.refused",
                actor=by.name,
                refund=refund,
                why=refusal.why,
                via=by.via,
                button=decision.action,
            )
    raise refusal


def card_for(context: Context, case: Case, language: Language | None = None) -> Card:
    config = context.config()
    say, names = Phrasebook(language or config.language), candidates_for(config, case)
    cards = RefundCards(say, config.timezone, context.signer)
    card = cards.draw(case, [person.name for person in names], datetime.now(UTC))
    return replace(card, link=context.link_to(case.ticket.id, say))


def check_person(config: Config, person: Person | None, action: Action, case: Case) -> None:
    refund = case.refund
    if person is None:
        raise Refusal("not_staff")
    if action not in ("approve", "reject"):
        if not set(person.roles) & set(refund.roles):
            raise Refusal("wrong_role", refund.roles[0])
        return

    role = refund.roles[case.step - 1]
    if role not in person.roles:
        raise Refusal("wrong_role", role)
    if person.is_among(refund.requesters):
        raise Refusal("own_request")
    if person.is_among(case.involved):
        raise Refusal("already_signed")
    if action == "approve" and person not in candidates_for(config, case):
        raise Refusal("would_strand")


def candidates_for(config: Config, case: Case) -> list[Person]:
    if case.refund.state != "pending":
        return []
    return signers.candidates(case.refund.roles[case.step - 1 :], config.people, case.involved)


async def _act(
    conn: Connection, context: Context, case: Case, action: Action, by: Actor, reason: str
) -> Refund:
    match action:
        case "approve":
            return await decisions.approve(conn, case, by, context.controls)
        case "reject":
            if not reason.strip():
                raise Refusal("no_reason")
            return await decisions.reject(conn, case, by, reason.strip()[:_LONGEST_REASON])
        case "paid":
            return await payouts.mark_paid_by_hand(conn, case.refund, by)
        case "arrived" | "unmoved":
            state: Literal["paid", "failed"] = "paid" if action == "arrived" else "failed"
            return await payouts.settle(conn, case.refund, state, by=by)
        case "retry":
            if refund := await payouts.retry(conn, case.refund, by, context.controls):
                return refund
            raise Refusal("cannot_retry")
        case _:
            return await payouts.cancel(conn, case.refund, by)
