"""Puts commands before a colleague, on a card that waits for a click."""

from datetime import UTC, datetime, timedelta

from agent.conversation.voice import customer_line
from db.approvals import interactions
from db.approvals.interactions import Confirmation, Option
from db.billing.customers import Customer
from handlers.chat.own_words.request import Request

_LIFE = timedelta(minutes=30)
_MOST_OPTIONS = 4  # what DingTalk's card has room to describe


async def offer(request: Request, options: list[Option], text: str = "") -> str:
    """The card is the whole answer, unless they named several and it will do only one."""
    call, mention = request.call, request.call.mention
    if len(options) > _MOST_OPTIONS:
        raise request.not_done("too_many", names=call.say.listing(o.label for o in options[:8]))
    asked = Confirmation(
        options=tuple(options),
        text=text,
        words=mention.text,
        quoted=mention.quoted,
        writer=call.staff,
        thread=mention.thread,
        message_id=mention.message_id,
        is_threaded=mention.is_threaded,
        language=call.say.language,
        customer_ids=tuple(each.id for each in await request.customers()),
        expires_at=datetime.now(UTC) + _LIFE,
    )
    await interactions.put_to(call.conn, mention.thread, mention.key, None, asked)
    named = request.named.words
    are_all_meant = len(options) > 1 and len(named) > len(set(named.values()))
    return call.say("own_words.only_one") if are_all_meant else ""


def for_customer(request: Request, command: str, customer: Customer) -> Option:
    say = request.call.say
    effect = say(f"effect.{command}", customer=customer_line(say, customer))
    label = f"{customer.name[:20]} {customer.id}"
    return Option(command=command, argument=customer.id, effect=effect, label=label)
