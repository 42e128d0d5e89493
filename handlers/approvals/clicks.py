"""A click on any card. The platform has been verified; our token and the person are next."""

import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from cards.card import Card, Toast
from cards.signing import Signer, Subject, Token
from cards.wording import Phrasebook
from db.approvals import interactions, posted_cards
from db.approvals.interactions import Interaction
from db.approvals.posted_cards import PostedCard
from db.audit import audit_log
from db.audit.actors import Actor
from db.core.connection import Connection
from db.refunds import refunds
from db.refunds.records import Refund
from db.tickets.tickets import Platform
from handlers.approvals import interaction_cards, refund_cards
from handlers.approvals.refund_cards import Decision
from handlers.approvals.refusal import Refusal
from handlers.context import Context


@dataclass(frozen=True, slots=True)
class Click:
    platform: Platform
    card_id: str
    user_id: str
    token: str
    typed: str = ""  # a reason, or an edited reply

    @property
    def account(self) -> str:
        return f"{self.platform}:{self.user_id}"


async def receive(context: Context, click: Click) -> tuple[Toast, Card | None]:
    """The clicker's toast, and the new card if anything changed. Everyone sees the card."""
    config, token = context.config(), Token.parse(click.token)
    say, person = Phrasebook(config.language), config.person(click.platform, click.user_id)
    by = Actor(person.name if person else click.account, click.account)
    posted = await _recorded_card(context, token.subject_id) if token else None

    async with context.db.transaction() as conn:
        subject = await _lock(conn, token) if token else None
        try:
            if token is None or subject is None:
                raise Refusal("bad_signature")
            _check_button(context.signer, click, token, subject, posted)
            if isinstance(subject, Refund):
                decision = Decision(token.action, token.step, by, click.typed)
                refund = await refund_cards.decide(conn, context, subject, person, decision)
                card = refund_cards.card_for(context, await refunds.case_of(conn, refund.id))
            else:
                card = await interaction_cards.act(
                    conn, context, token, click.typed, subject, person, by
                )
        except Refusal as refusal:
            await audit_log.record(
                conn,
                "click.refused",
                actor=by.name,
                refund=subject if isinstance(subject, Refund) else None,
                ticket_id=subject.ticket_id if subject else None,
                why=refusal.why,
                account=click.account,
                card_id=click.card_id,
                button=token and token.action,
            )
            tone: Literal["info", "error"] = "info" if refusal.why == "already_decided" else "error"
            return Toast(tone, refusal.worded(say)), None
    if posted and posted.is_plain:
        card = card.plainer(say("warning.moderated"))
    return Toast("success", say(f"toast.{token.action}")), card


async def _lock(conn: Connection, token: Token) -> Refund | Interaction | None:
    if token.subject_id.startswith(interactions.PREFIX):
        return await interactions.get(conn, token.subject_id, lock=True)
    return await refunds.lock(conn, token.subject_id)


def _check_button(
    signer: Signer, click: Click, token: Token, subject: Subject, posted: PostedCard | None
) -> None:
    if flaw := signer.flaw_in(token, subject, datetime.now(UTC)):
        raise Refusal(flaw)
    if posted is None or (posted.platform, posted.message_id) != (click.platform, click.card_id):
        raise Refusal("stray_card")


async def _recorded_card(context: Context, subject_id: str) -> PostedCard | None:
    """A card shows in the group a moment before the worker has recorded which message it is."""
    for _ in range(10):
        async with context.db.connection() as conn:
            if posted := await posted_cards.of(conn, subject_id):
                return posted
        await asyncio.sleep(0.05)
    return None
