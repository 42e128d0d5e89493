"""A verified button on a refund's card: may this person, and what does it do?"""

from datetime import UTC, datetime
from typing import Literal

from agent.refunds import signers
from agent.settings import Person
from cards.card import Card
from cards.refund import RefundCards, actions_on
from cards.signing import Action, Signer, Token
from cards.wording import Phrasebook
from db import decisions, payouts, refunds
from db.connection import Connection
from db.records import Actor, Case, Refund
from handlers.context import Context
from handlers.events import Click
from handlers.refusal import Refusal
from handlers.settings import Config

_LONGEST_REASON = 1000


async def decide(
    conn: Connection,
    context: Context,
    click: Click,
    token: Token,
    refund: Refund,
    person: Person | None,
) -> Card:
    """The refund is locked. Raises Refusal before anything has changed."""
    config, case = context.config(), await refunds.case_of(conn, refund)
    if token.step != case.step or token.action not in actions_on(case):
        raise Refusal("already_decided")
    if refund.state == "pending" and datetime.now(UTC) >= refund.expires_at:
        raise Refusal("expired")
    by = Actor(check_person(config, person, token.action, case).name, click.account)
    refund = await _act(conn, context, case, token.action, by, click.typed)
    return card_for(await refunds.case_of(conn, refund), config, context.signer)


def card_for(case: Case, config: Config, signer: Signer) -> Card:
    names = [person.name for person in candidates_for(config, case)]
    cards = RefundCards(Phrasebook(config.language), config.timezone, signer)
    return cards.draw(case, names, datetime.now(UTC))


def check_person(config: Config, person: Person | None, action: Action, case: Case) -> Person:
    refund = case.refund
    if person is None:
        raise Refusal("not_staff")
    if action not in ("approve", "reject"):
        if not set(person.roles) & set(refund.roles):
            raise Refusal("wrong_role", refund.roles[0])
        return person

    role = refund.roles[case.step - 1]
    if role not in person.roles:
        raise Refusal("wrong_role", role)
    if person.is_among(refund.requesters):
        raise Refusal("own_request")
    if person.is_among(case.involved):
        raise Refusal("already_signed")
    if action == "approve" and person not in candidates_for(config, case):
        raise Refusal("would_strand")
    return person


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
