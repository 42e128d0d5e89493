"""A click on any card. The platform has been verified; our token and the person are next."""

import asyncio
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from cards.card import Card, Toast
from cards.signing import Signed, Signer, Token
from db.approvals import posted_cards
from db.approvals.approvals import Approval
from db.approvals.posted_cards import AFTER_A_CLICK, PostedCard
from db.audit.actors import Actor
from handlers.approvals import presses
from handlers.approvals.refusal import Refusal
from handlers.approvals.subject import Press
from handlers.context import Context


@dataclass(frozen=True, slots=True)
class Click:
    platform: str
    card_id: str
    user_id: str
    token: str
    typed: str = ""  # a reason, or an edited reply
    amount: str = ""

    @property
    def account(self) -> str:
        return f"{self.platform}:{self.user_id}"


async def receive(context: Context, click: Click) -> tuple[Toast, Card | None]:
    """The clicker's toast, and the new card if anything changed. Everyone sees the card."""
    token = Token.parse(click.token)
    # Without the right of way, since it may have to wait for the worker.
    posted = await _recorded_card(context, token.subject_id) if token else None
    with context.db.right_of_way.taken():
        return await _answer(context, click, token, posted)


async def _answer(
    context: Context, click: Click, token: Token | None, posted: PostedCard | None
) -> tuple[Toast, Card | None]:
    config = context.config()
    say, person = config.say, config.person(click.platform, click.user_id)
    by = Actor(person.name if person else click.account, click.account)

    async with context.db.transaction() as conn:
        subject = await presses.load(conn, token.subject_id, lock=True) if token else None
        try:
            if token is None or subject is None:
                raise Refusal("bad_signature")
            _check_button(context.signer, click, token, subject.signed, posted)
            press = Press(token.action, token.step, by, person, click.typed, click.amount)
            await subject.press(conn, context, press)
        except Refusal as refusal:
            where = {"account": click.account, "card_id": click.card_id}
            await presses.record_refusal(
                conn, refusal, subject, by, button=token.action if token else None, **where
            )
            if subject and refusal.why == "already_decided" and _is_approved(subject.signed):
                # A platform may drop an update that meets a click, even one that changes nothing.
                await presses.redraw(conn, subject.signed.id, AFTER_A_CLICK)
            tone: Literal["info", "error"] = "info" if refusal.why == "already_decided" else "error"
            return Toast(tone, refusal.worded(say)), None
        is_still_here = await posted_cards.forget_content(conn, token.subject_id)
        card = (await presses.load(conn, token.subject_id) or subject).card(context)

    if not is_still_here:
        card = replace(card, buttons=(), warnings=(*card.warnings, say("action.moved_on")))
    if posted and posted.is_plain:
        card = card.plainer(say("warning.moderated"))
    return Toast("success", say(f"toast.{token.action}")), card


def _is_approved(signed: Signed) -> bool:
    return isinstance(signed, Approval) and signed.state == "approved"


def _check_button(
    signer: Signer, click: Click, token: Token, signed: Signed, posted: PostedCard | None
) -> None:
    if flaw := signer.flaw_in(token, signed, datetime.now(UTC)):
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
