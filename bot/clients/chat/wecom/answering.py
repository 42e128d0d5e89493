"""The answer to a click: the one chance, five seconds long, to change the card."""

import asyncio
import logging
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from weakref import WeakValueDictionary

from bot.clients.chat.wecom.frames import Json, command
from bot.clients.chat.wecom.posting import Posting
from bot.clients.errors import CallFailed
from cards.card import Card, Toast
from cards.wecom import buttons, template
from db.approvals import posted_cards
from db.outbox import deliveries, wecom_posts
from db.outbox.payloads import Notice
from db.outbox.wecom_posts import Post, Shown
from db.tickets.tickets import Thread
from handlers.approvals import clicks, presses
from handlers.approvals.clicks import Click
from handlers.context import Context

log = logging.getLogger(__name__)

_SECONDS_TO_TELL = 2.5  # what is vital, before the buttons that depend on it are shown
_TIME_TO_ANSWER = timedelta(seconds=6)  # WeCom takes no answer after five


@dataclass(frozen=True, slots=True)
class _Answer:
    """To one click."""

    request_id: str
    click: Click
    chat: Thread
    toast: Toast | None  # None for a refresh


@dataclass(frozen=True, slots=True)
class Answering:
    context: Context
    posting: Posting
    _turns: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    async def receive(self, request_id: str, click: Click, chat: Thread) -> None:
        # One at a time for each card, so that an older state is never drawn over a newer one.
        turn = self._turns.setdefault(click.card_id, asyncio.Lock())
        async with turn:
            toast = None
            if click.token != buttons.REFRESH:
                toast, _ = await clicks.receive(self.context, click)
            await self._answer(_Answer(request_id, click, chat, toast))

    async def _answer(self, answer: _Answer) -> None:
        say, toast, task_id = self.context.config().say, answer.toast, answer.click.card_id
        async with self.context.db.connection() as conn:
            post = await wecom_posts.get(conn, task_id)
            subject = (
                await presses.load(conn, post.subject_id) if post and post.subject_id else None
            )
            latest = await posted_cards.of(conn, subject.signed.id) if subject else None
            recorded = await wecom_posts.get(conn, latest.message_id) if latest else None
        if post is None or subject is None:
            card = Card("closed", toast.text if toast else say("wecom.unknown_card"))
            await self._update(answer, card, template.draw(card, say, task_id).card, for_all=False)
            return

        card, before = subject.card(self.context), post.shown or Shown()
        is_up_to_date = template.shown(card, say, before).buttons == before.buttons
        is_refused = toast is not None and toast.tone != "success"
        # A new card can be clicked before it is recorded. Voiding it would leave none that works.
        is_replaced = latest and (recorded is None or recorded.posted_at > post.posted_at)
        if card.buttons and is_replaced:
            void = Card("closed", card.title, card.subtitle)
            drawn = template.draw(void, say, task_id, note=say("wecom.replaced"))
            await self._update(answer, card, drawn.card)
        elif toast and is_refused and is_up_to_date:
            # There is no toast, so the refusal is written on their own copy of the card.
            note = say("wecom.not_done", why=toast.text)
            drawn = template.draw(card, say, task_id, before.written, note)
            await self._update(answer, card, drawn.card, for_all=False)
        else:
            await self._show_to_all(answer, post, card, say("wecom.was_outdated") * is_refused)

    async def _show_to_all(self, answer: _Answer, post: Post, card: Card, note: str) -> None:
        say, before = self.context.config().say, post.shown or Shown()
        drawn = template.draw(card, say, post.id, before.written, note)
        now, unsaid = template.shown(card, say, before, drawn.unsaid), drawn.unsaid
        if card.buttons and any(fact.is_vital for fact in unsaid):
            try:
                async with asyncio.timeout(_SECONDS_TO_TELL):
                    await self.posting.tell(post, card, unsaid)
                unsaid = []
            except (CallFailed, TimeoutError):  # nobody is to sign it unread
                note, bare = say("wecom.not_all_shown"), replace(card, buttons=())
                await self.posting.remember(post.id, replace(before, buttons=frozenset()))
                await self._update(answer, card, template.draw(bare, say, post.id, (), note).card)
                return

        await self._hold_redraws(post, before)
        if not await self._update(answer, card, drawn.card):
            now = before
        elif unsaid:
            untold = replace(now, facts=before.facts, written=before.written)
            await self._hold_redraws(post, untold)
            try:
                await self.posting.tell(post, card, unsaid)
            except CallFailed:  # so it is still news at the next update
                now = untold
        await self.posting.remember(post.id, now)

    async def _hold_redraws(self, post: Post, so_far: Shown) -> None:
        """A redraw waits to see what comes of this. If we die meanwhile, it tells the rest."""
        until = datetime.now(UTC) + _TIME_TO_ANSWER
        await self.posting.remember(post.id, replace(so_far, changing_until=until))

    async def _update(self, answer: _Answer, card: Card, drawn: Json, for_all: bool = True) -> bool:
        """If that fails, the chat is told in words what came of the click."""
        body: Json = {"response_type": "update_template_card", "template_card": drawn}
        if not for_all:
            body["userids"] = [answer.click.user_id]
        try:
            update = command("aibot_respond_update_msg", body, answering=answer.request_id)
            await self.posting.connection.call(update)
        except CallFailed as failure:
            log.warning("A click on WeCom was not answered on its card: %s", failure)
            await self._say_in_words(answer, card)
            return False
        return True

    async def _say_in_words(self, answer: _Answer, card: Card) -> None:
        if answer.toast is None:
            return
        config, click, outcome = self.context.config(), answer.click, answer.toast.text
        person = config.person(click.platform, click.user_id)
        name = person.name if person else click.user_id
        text = config.say("wecom.click_outcome", name=name, title=card.title, outcome=outcome)
        cause = f"click:{template.digest(click.card_id, click.user_id, outcome)}"
        async with self.context.db.transaction() as conn:
            await deliveries.add(
                conn, Notice(text=text, to=answer.chat), cause=cause, ticket_id=None
            )
