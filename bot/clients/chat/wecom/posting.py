"""Posts text and cards, and tells in a new message what a card can no longer show."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from bot.clients.chat.rate_limit import RateLimiter
from bot.clients.chat.wecom import files
from bot.clients.chat.wecom.connection import SharedConnection
from bot.clients.chat.wecom.errors import CANNOT_REPLY, OK, TASK_ID_REFUSED, Code, failure
from bot.clients.chat.wecom.frames import Json, command
from bot.clients.errors import WaitYourTurn
from cards.card import Card, Fact
from cards.signing import Token
from cards.wecom import markdown, template
from cards.wording import Phrasebook
from db.outbox import wecom_posts
from db.outbox.wecom_posts import Post, Shown
from db.tickets.tickets import Thread
from handlers.context import Context

_MOST_AN_HOUR = 980  # of 1,000
_THE_CARD = "card"  # among a post's parts


def as_markdown(content: str) -> Json:
    return {"msgtype": "markdown", "markdown": {"content": content}}


def push(chat_id: str, message: Json) -> Json:
    is_direct = chat_id.startswith("user:")
    where = {"chatid": chat_id.removeprefix("user:"), "chat_type": 1 if is_direct else 2}
    return command("aibot_send_msg", where | message)


def messages_of(card: Card, say: Phrasebook, key: str) -> tuple[list[Json], list[Fact]]:
    """And the facts that are written out before the card: all, unless they all fit on it."""
    is_enough = bool(card.buttons) and template.draw(card, say, key).is_whole
    written = [] if is_enough else template.facts_of(card, say)
    texts = [] if is_enough else markdown.about(card, written, markdown.code_for(key))
    messages = list(map(as_markdown, texts))
    if card.buttons:
        drawn = template.draw(card, say, key, template.marks_of(written))
        messages.append({"msgtype": "template_card", "template_card": drawn.card})
    return messages, written


@dataclass(frozen=True, slots=True)
class Posting:
    connection: SharedConnection
    context: Context
    limiter: RateLimiter
    most_a_minute: int

    async def post_text(self, to: Thread, text: str, key: str) -> None:
        earlier = await self._begin(to, key, subject_id=None)
        message = as_markdown(markdown.text(text, markdown.code_for(key)))
        await self._send_the_rest(to, key, [message], earlier)

    async def post_card(self, to: Thread, card: Card, key: str) -> None:
        tokens = filter(None, (Token.parse(button.token) for button in card.buttons))
        earlier = await self._begin(to, key, next((each.subject_id for each in tokens), None))
        if earlier and _THE_CARD in earlier.sent:
            return
        say = self.context.config().say
        messages, written = messages_of(card, say, key)
        shown = template.shown(card, say, Shown(), written)
        # If it has changed between attempts, an earlier version may be the one that arrived.
        is_certain = earlier is None or earlier.shown in (None, shown)
        await self.remember(key, shown if is_certain else Shown())
        if await self._send_the_rest(to, key, messages, earlier) and not is_certain:
            await self.remember(key, shown)

    async def post_file(self, to: Thread, name: str, content: bytes) -> None:
        """Its turn is taken first, so that waiting for one never wastes an upload."""
        await self._wait_for_turns(to, 1)
        media_id = await files.upload(self.connection, name, content)
        message = {"msgtype": "file", "file": {"media_id": media_id}}
        (result,) = await self.connection.send(to.chat_id, [push(to.chat_id, message)])
        if result.code != OK:
            raise failure(result.code)

    async def update(self, post_id: str, card: Card) -> bool:
        """False if only a new card will do: it has a new button, or more for a signer to read."""
        async with self.context.db.connection() as conn:
            if (post := await wecom_posts.get(conn, post_id)) is None:
                return False
        say = self.context.config().say
        before = post.shown or Shown()
        if before.changing_until and before.changing_until > datetime.now(UTC):
            raise WaitYourTurn("a click on the card is being answered")
        news = template.news_in(card, say, before.facts)
        now = template.shown(card, say, before, news)
        has_changed = bool(news) or (now.title, now.tone) != (before.title, before.tone)
        if now.is_open:
            has_new_buttons = not before.is_open or now.buttons - before.buttons
            if has_new_buttons or any(fact.is_vital for fact in news):
                return False
            is_worth_telling = has_changed
            if has_changed and self.most_a_minute:  # an incident's count grows by the second
                await self.limiter.wait(f"wecom:news:{post.id}", most=2, seconds=60)
        else:
            # A step on the way to an outcome is told only if people think that it waits for them.
            is_worth_telling = before.is_open or (has_changed and card.tone != "working")
        if is_worth_telling:
            await self.tell(post, card, news)
            # A click that has redrawn the card meanwhile knows better which buttons it has.
            async with self.context.db.transaction() as conn:
                if await wecom_posts.lock_shown(conn, post.id) == post.shown:
                    await wecom_posts.set_shown(conn, post.id, replace(now, buttons=before.buttons))
        return True

    async def tell(self, post: Post, card: Card, news: Sequence[Fact]) -> None:
        """Under the card's own code, so that quoting this is quoting the card."""
        footnote = Fact("", card.footnote)  # which says what it is about
        facts = [*news, footnote] if card.footnote and footnote not in news else news
        messages = list(map(as_markdown, markdown.about(card, facts, post.code)))
        codes = await self._send(Thread("wecom", post.chat_id), messages)
        if codes[-1] != OK:
            raise failure(codes[-1])

    async def remember(self, post_id: str, shown: Shown) -> None:
        async with self.context.db.connection() as conn:
            await wecom_posts.set_shown(conn, post_id, shown)

    async def _begin(self, to: Thread, key: str, subject_id: str | None) -> Post | None:
        """Returns what earlier attempts have left, if there were any."""
        async with self.context.db.connection() as conn:
            earlier = await wecom_posts.get(conn, key)
            await wecom_posts.begin(conn, key, to.chat_id, markdown.code_for(key), subject_id)
        return earlier

    async def _send_the_rest(
        self, to: Thread, key: str, messages: Sequence[Json], earlier: Post | None
    ) -> bool:
        """False if the card was there already, from an attempt whose result was lost."""
        sent = earlier.sent if earlier else []
        parts = {
            _THE_CARD if "template_card" in each else template.digest(place, each): each
            for place, each in enumerate(messages)
        }
        names = [name for name in parts if name not in sent]
        if not names:
            return True
        codes = await self._send(to, [parts[name] for name in names])
        # WeCom takes a task_id once, which is all the idempotency that it has.
        was_there = earlier is not None and codes[-1] == TASK_ID_REFUSED
        arrived = names if was_there else names[: codes.count(OK)]
        async with self.context.db.connection() as conn:
            await wecom_posts.mark_sent(conn, key, arrived)
        if arrived != names:
            raise failure(codes[-1])
        return not was_there

    async def _wait_for_turns(self, to: Thread, count: int) -> None:
        if self.most_a_minute:
            chat = f"wecom:{to.chat_id}"
            # In this order, so that being turned away never spends the hour's turns.
            await self.limiter.wait(f"{chat}:minute", self.most_a_minute, 60, count)
            await self.limiter.wait(f"{chat}:hour", _MOST_AN_HOUR, 3600, count)

    async def _send(self, to: Thread, messages: Sequence[Json]) -> list[Code]:
        await self._wait_for_turns(to, len(messages))
        is_fresh = to.reply_until is not None and to.reply_until > datetime.now(UTC)
        if to.reply_url and is_fresh and len(messages) == 1:
            reply = command("aibot_respond_msg", messages[0], answering=to.reply_url)
            (result,) = await self.connection.send(to.chat_id, [reply])
            if result.code not in CANNOT_REPLY:
                return [result.code]
        pushes = [push(to.chat_id, each) for each in messages]
        return [result.code for result in await self.connection.send(to.chat_id, pushes)]
