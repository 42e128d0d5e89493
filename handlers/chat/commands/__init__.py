"""Commands that staff type to the bot, in Chinese or English, with or without a slash.

A command is the whole message. Anything else is for the staff's reader.
"""

import re
import unicodedata
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace

from agent.language.text import language_of
from agent.settings import Person
from cards.wording import Phrasebook, excerpt
from db.audit.actors import Actor
from db.core.connection import Connection
from db.tickets.tickets import Ticket
from handlers.chat.commands import actions, changes, finance, incidents, lookups, money
from handlers.chat.commands.call import Call, NotACommand, Unclear
from handlers.chat.events import Mention
from handlers.context import Context
from handlers.settings import Config

Action = Callable[[Call], Awaitable[str]]

_ID = r"\#?(?P<name>[0-9A-Za-z][!-~]{0,127}?)"
_OPTIONAL_ID = rf"(?:\s*(?:工单|退款|ticket\s|refund\s)?\s*{_ID})?"


def _command(words: str) -> re.Pattern[str]:
    return re.compile(rf"/?(?:{words})[\s?.!。]*", re.IGNORECASE)


_HELP = _command(r"帮助|幫助|命令|怎么用|help|\?")
_WHO_AM_I = _command(r"我是[谁誰]|我的\s?id|群\s?id|who\s?am\s?i")
_COMMANDS: list[tuple[re.Pattern[str], Action]] = [
    (_command(r"待[办辦]|待审批|待处理|pending"), lookups.pending),
    (_command(r"(?:暂停|停止)(?:打款|退款)|stop\spayouts"), money.stop_payouts),
    (_command(r"恢复(?:打款|退款)|resume\spayouts"), money.resume_payouts),
    (
        _command(r"控制[台臺]|登[录錄]控制[台臺]|console|sign\s?in\sto\sthe\sconsole"),
        changes.sign_in,
    ),
    (_command(r"日[报報]|digest"), lookups.digest),
    (_command(rf"(?:查?状态|狀態|查?进度|status(?:\sof)?\b){_OPTIONAL_ID}"), lookups.status),
    (_command(rf"(?:查客户|客户|查询|查一?下?|customer\s|look\s?up\s)\s*{_ID}"), lookups.customer),
    (_command(rf"(?:能退吗|能否退款|check\s|refundable\s)\s*{_ID}"), lookups.refundable),
    (_command(rf"{_ID}\s*(?:能不能|能否|可以|能)退款?[吗么嗎]?"), lookups.refundable),
    (_command(rf"can\s(?:(?:invoice|order|package)\s)?{_ID}\sbe\srefunded"), lookups.refundable),
    (_command(rf"(?:撤回|撤销|withdraw\b)(?:退款(?:申请)?)?{_OPTIONAL_ID}"), changes.withdraw),
    (_command(rf"(?:重新发起|重新提交|reissue\b){_OPTIONAL_ID}"), changes.reissue),
    (_command(rf"(?:接管|接手|我来|take\s?over\b){_OPTIONAL_ID}"), changes.take_over),
    (_command(rf"(?:交还|交回|hand\s?back\b){_OPTIONAL_ID}"), changes.hand_back),
]
_LOOKS = (lookups.pending, lookups.digest, lookups.status, lookups.customer, lookups.refundable)
_NEVER_ON_A_QUESTION = (
    *(money.stop_payouts, money.resume_payouts, money.make_exception),
    actions.do,
    *(changes.withdraw, changes.reissue, changes.take_over, changes.hand_back),
)
_EXCEPTION = re.compile(r"/?(?:特批|exception\b)(.*)", re.IGNORECASE | re.DOTALL)
# Matched on the text as written, since it is what the customer will read.
_REPLY = re.compile(r"/?((?:回[复覆](?![:：])|reply(?=[\s:])).+)", re.IGNORECASE | re.DOTALL)
_REMEMBER = re.compile(
    r"/?(?:[记記]一?下(?:\s*[:：]|\s|$)|remember\s*(?:[:：]|$))(.*)", re.IGNORECASE | re.DOTALL
)
# These end in free text, which would swallow a second command.
_END_IN_TEXT = (
    *(changes.reply, money.make_exception, incidents.reply_to_all),
    *(finance.lower, finance.ask_support, finance.answer_finance),
)
_A_SECOND_COMMAND = re.compile(
    r"(?i)(?:[\n,，;；。]|\.\s)\s*(?:另外|然后|再|and\s|then\s|also\s)?/?"
    r"(?:回[复覆]|特批|调低|问客服|[答回]复财务|撤回|重新发起|接管|交还"
    r"|reply(?:\sto)?|exception|lower|ask\ssupport|answer\sfinance|withdraw|reissue"
    r"|take\sover|hand\sback)\s*#?(?:rf[0-9a-z]{10}|[a-z][a-z-]{0,20}\d{2})"
)


def for_anyone(config: Config, mention: Mention, person: Person | None) -> str | None:
    text, say = _typed(mention), _phrasebook(config, mention.text)
    if _HELP.fullmatch(text):
        return say("command.help")
    if _WHO_AM_I.fullmatch(text):
        roles = say.listing(say.term("role", role) for role in person.roles) if person else ""
        return say(
            "command.who_am_i",
            platform=mention.thread.platform,
            id=mention.user_id,
            chat=mention.thread.chat_id,
            standing=f"{person.name} · {roles}" if person else say("command.not_registered"),
        )
    return None


async def for_staff(
    conn: Connection, context: Context, mention: Mention, person: Person, ticket: Ticket | None
) -> str | None:
    """None if the message is not a command. `ticket` is the one in whose thread it was typed."""
    call = call_for(conn, context, mention, person, ticket)
    for action, argument in _readings(mention):
        if _only_looks_like_one(action, call):
            continue
        say = _phrasebook(call.config, mention.text if action in _LOOKS else mention.text[:5])
        if action in _END_IN_TEXT and _A_SECOND_COMMAND.search(argument):
            return say("own_words.one_command")
        try:
            return await carry_out(action, replace(call, say=say, argument=argument), person)
        except NotACommand:
            continue
    return None


def call_for(
    conn: Connection, context: Context, mention: Mention, person: Person, ticket: Ticket | None
) -> Call:
    config, staff = context.config(), Actor(person.name, mention.account)
    say = Phrasebook(language_of(mention.text[:300], han_weight=2) or config.language)
    return Call(conn, config, say, mention, staff, ticket, "", context.today, context.public_url)


async def carry_out(action: Action, call: Call, person: Person) -> str:
    """Its answer, which may be why it was not carried out."""
    if action not in _LOOKS and not person.roles:
        return call.say("command.no_role")
    try:
        return await action(call)
    except Unclear as unclear:
        name = excerpt(call.argument, 40)
        return call.say(f"command.{unclear.sentence}", name=name, why=unclear.why)


def _only_looks_like_one(action: Action, call: Call) -> bool:
    typed = _typed(call.mention)
    if (
        action in (money.stop_payouts, money.resume_payouts)
        and (call.thread_ticket or call.mention.quoted)
        and "退款" in typed
    ):
        return True  # under a ticket or a quote, that is about its own refund
    return action in _NEVER_ON_A_QUESTION and typed.endswith(("?", "吗"))


def _readings(mention: Mention) -> Iterator[tuple[Action, str]]:
    if to_all := incidents.REPLY_TO_ALL.fullmatch(mention.text):
        yield incidents.reply_to_all, to_all[1]
    if actions.LIST.fullmatch(mention.text):
        yield actions.show_all, ""
    if done := actions.DO.fullmatch(mention.text):
        yield actions.do, done[1]
    yield from finance.readings(mention.text)
    if reply := _REPLY.fullmatch(mention.text):
        yield changes.reply, reply[1]
    if note := _REMEMBER.fullmatch(mention.text):
        yield changes.remember, note[1]
    if exception := _EXCEPTION.fullmatch(mention.text):
        yield money.make_exception, exception[1]
    for form, action in _COMMANDS:
        if found := form.fullmatch(_typed(mention)):
            yield action, found.groupdict().get("name") or ""


def _typed(mention: Mention) -> str:
    text = unicodedata.normalize("NFKC", mention.text[:300])
    return re.sub(r"\[([^\]]+)\]\(mailto:[^)]*\)", r"\1", text).strip()


def _phrasebook(config: Config, command: str) -> Phrasebook:
    """A command is answered in its own language."""
    if not any(map(str.isalpha, command)):
        return config.say
    return Phrasebook("en" if command.isascii() else "zh-CN")
