"""A click on a refund's card. The platform has been verified; our token and the person are next."""

import asyncio
from datetime import UTC, datetime

from agent.refunds import signers
from agent.settings import Person
from cards.card import Card, Toast
from cards.refund import RefundCards, actions_on
from cards.signing import Action, Signer, Token
from cards.wording import Phrasebook
from db import audit, decisions, payouts, posted_cards, refunds
from db.connection import Connection
from db.records import Actor, Case, Refund
from handlers.context import Context
from handlers.events import Click
from handlers.settings import Config

_LONGEST_REASON = 1000


class Refusal(Exception):
    """`why` names both the toast and the audit row's cause."""

    def __init__(self, why: str, role: str = "") -> None:
        super().__init__(why)
        self.why = why
        self.role = role


async def decide(context: Context, click: Click) -> tuple[Toast, Card | None]:
    """The clicker's toast, and the new card if anything changed. Everyone sees the card."""
    config = context.config()
    say = Phrasebook(config.language)
    person = config.person(click.platform, click.user_id)
    token = Token.parse(click.token)
    if token:
        await _let_delivery_finish(context, token.refund_id)

    async with context.db.transaction() as conn:
        refund = await refunds.lock(conn, token.refund_id) if token else None
        try:
            if token is None or refund is None:
                raise Refusal("bad_signature")
            case = await refunds.case_of(conn, refund)
            await _check_button(conn, context.signer, click, token, case)
            by = Actor(check_person(config, person, token.action, case).name, click.account)
            refund = await _act(conn, context, case, token.action, by, click.reason)
        except Refusal as refusal:
            await audit.record(
                conn,
                "click.refused",
                actor=person.name if person else click.account,
                refund=refund,
                why=refusal.why,
                account=click.account,
                card_id=click.card_id,
                button=token and token.action,
            )
            text = say(f"toast.{refusal.why}", role=say.term("role", refusal.role))
            return Toast("info" if refusal.why == "already_decided" else "error", text), None
        case = await refunds.case_of(conn, refund)
    return Toast("success", say(f"toast.{token.action}")), card_for(case, config, context.signer)


def card_for(case: Case, config: Config, signer: Signer) -> Card:
    names = [person.name for person in _candidates(config, case)]
    cards = RefundCards(Phrasebook(config.language), config.timezone, signer)
    return cards.draw(case, names, datetime.now(UTC))


def check_person(config: Config, person: Person | None, action: Action, case: Case) -> Person:
    refund = case.refund
    if person is None:
        raise Refusal("not_staff")
    if action in ("paid", "cancel"):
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
    if action == "approve" and person not in _candidates(config, case):
        raise Refusal("would_strand")
    return person


def _candidates(config: Config, case: Case) -> list[Person]:
    if case.refund.state != "pending":
        return []
    return signers.candidates(case.refund.roles[case.step - 1 :], config.people, case.involved)


async def _check_button(
    conn: Connection, signer: Signer, click: Click, token: Token, case: Case
) -> None:
    now = datetime.now(UTC)
    if flaw := signer.flaw_in(token, case.refund, now):
        raise Refusal(flaw)
    card = await posted_cards.of_refund(conn, case.refund.id)
    if card is None or (card.platform, card.message_id) != (click.platform, click.card_id):
        raise Refusal("stray_card")
    if token.step != case.step or token.action not in actions_on(case):
        raise Refusal("already_decided")
    if case.refund.state == "pending" and now >= case.refund.expires_at:
        raise Refusal("expired")


async def _act(
    conn: Connection, context: Context, case: Case, action: Action, by: Actor, reason: str
) -> Refund:
    match action:
        case "approve":
            return await decisions.approve(conn, case, by, context.payout_method)
        case "reject":
            if not reason.strip():
                raise Refusal("no_reason")
            return await decisions.reject(conn, case, by, reason.strip()[:_LONGEST_REASON])
        case "paid":
            return await payouts.mark_paid_by_hand(conn, case.refund, by)
        case "cancel":
            return await payouts.cancel(conn, case.refund, by)


async def _let_delivery_finish(context: Context, refund_id: str) -> None:
    """A card shows in the group a moment before the worker has recorded which message it is."""
    for _ in range(10):
        async with context.db.connection() as conn:
            if await posted_cards.of_refund(conn, refund_id):
                return
        await asyncio.sleep(0.05)
