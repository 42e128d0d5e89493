"""Finance's commands: what waits for me, a lower amount, a question, a stand-in and the export.

Each is an exact form. A message that begins like one and then departs from it changes nothing.
"""

import re
import unicodedata
from collections.abc import Awaitable, Callable, Iterator, Sequence
from datetime import date, datetime, timedelta

from agent.settings import Person
from agent.staff.patterns import is_a_reason
from cards.wording import excerpt
from db.actions.records import ActionCase
from db.approvals import absences
from db.refunds import refunds, remarks
from db.refunds.records import Case
from handlers.approvals import lowering, presses, questions, stand_ins
from handlers.approvals.refund_cards import RefundSubject
from handlers.approvals.refusal import Refusal
from handlers.approvals.signers import actions_to_sign, to_sign
from handlers.approvals.subject import Press
from handlers.chat.commands.call import Call, Unclear
from handlers.chat.summaries import action_line, refund_line

_MOST_LINES = 15
_REFUND = r"\#?(?P<refund>RF[0-9A-Z]{10})"
_GAP = r"[\s:：,，]"
_NEW_AMOUNT = re.compile(
    rf"(?is){_REFUND}\s*(?:到|至|为|to\s)\s*(?P<amount>[^\d\s]{{0,3}}\d(?:[\d.,]*\d)?元?)"
    # A comma between digits is the amount's own.
    r"(?:[\s:：]|[,，](?!\d))+(?P<why>[^\d\s].*)"
)
# The rest of a question to us, as in "答复财务了吗", or of a plan.
_IS_NO_TEXT = re.compile(
    r"(?i)(?:[了过過]+[吗嗎么没沒]?有?|没有?[?？]|yet|later|tomorrow|first|for\sme)\W*"
)
_ABOUT_A_REFUND = re.compile(rf"(?is)(?:{_REFUND})?{_GAP}*(?P<text>.*)")
_FOR_SOME_DAYS = re.compile(
    r"(?i)@?(?P<name>.+?)\s*(?:for\s)?(?<![\d.-])(?P<days>\d{1,3})\s*(?:天|days?)[.。]?"
)
_MONTH = re.compile(r"(20\d\d)\s*[-/.年]\s*(0?[1-9]|1[0-2])\s*月?")


async def my_approvals(call: Call) -> str:
    mine = await to_sign(call.conn, call.config, _person(call))
    others = await actions_to_sign(call.conn, call.config, _person(call))
    if not (mine or others):
        return call.say("finance.nothing_to_sign")
    lines = [call.say("finance.to_sign", count=len(mine) + len(others)), *await _lines(call, mine)]
    lines += action_lines(call, others)
    if call.public_url and len(mine) > 1:
        lines.append(call.say("finance.all_at_once", url=f"{call.public_url}/console/batch"))
    return "\n".join(lines)


async def waiting_refunds(call: Call) -> list[str]:
    """The refunds' part of `pending`, with mine first."""
    say, mine = call.say, await to_sign(call.conn, call.config, _person(call))
    lines = [say("finance.to_sign", count=len(mine)), *await _lines(call, mine)] if mine else []
    for refund in (await remarks.unanswered(call.conn))[:_MOST_LINES]:
        lines.append(say("finance.waits_for_support", refund=refund.id))
    others = [each.id for each in await refunds.waiting_on_people(call.conn) if each.id not in mine]
    if mine and others:
        lines.append(say("finance.the_rest"))
    return lines + await _lines(call, others)


def action_lines(call: Call, cases: Sequence[ActionCase]) -> list[str]:
    lines = [action_line(call.config, call.say, each) for each in cases[:_MOST_LINES]]
    more = len(cases) - len(lines)
    return lines + [call.say("command.and_more", count=more)] * bool(more)


async def lower(call: Call) -> str:
    """It names the refund, so that it can never apply to a card that they have not seen."""
    found = _NEW_AMOUNT.fullmatch(call.argument)
    if found is None:
        return call.say("finance.how_to_lower")
    if not is_a_reason(found["why"]):
        return call.say("finance.not_a_reason", words=excerpt(found["why"], 40))
    case = await _case(call, found["refund"])
    press = Press(
        "lower", case.approval.step, call.staff, _person(call), found["why"], found["amount"]
    )
    try:
        on_behalf_of = RefundSubject(case).check(call.config, press)
        new = await lowering.lower(call.conn, call.config, case, press, on_behalf_of)
    except Refusal as refusal:
        return await _refused(call, case, press, refusal)
    return call.say("finance.lowered", was=case.refund.amount, amount=new.amount, refund=new.id)


async def ask_support(call: Call) -> str:
    named, text = _refund_and_text(call)
    if not text:
        return call.say("finance.how_to_ask")
    case = await _case(call, named)
    press = Press("ask", case.approval.step, call.staff, _person(call), text)
    try:
        RefundSubject(case).check(call.config, press)
        await questions.ask(call.conn, call.config, case, text, call.staff)
    except Refusal as refusal:
        return await _refused(call, case, press, refusal)
    return call.say("toast.ask")


async def answer_finance(call: Call) -> str:
    named, text = _refund_and_text(call)
    if not text:
        return call.say("finance.how_to_answer")
    case = await _case(call, named)
    if not case.remarks:
        return call.say("finance.nothing_asked", refund=case.refund.id)
    try:
        await questions.answer(call.conn, call.config, case, text, call.staff)
    except Refusal as refusal:
        return call.say("finance.not_done", why=refusal.worded(call.say))
    return call.say("finance.answered", refund=case.refund.id)


async def name_stand_in(call: Call) -> str:
    config, say = call.config, call.say
    if not config.is_approver(_person(call)):
        return say("finance.only_approvers")
    found = _FOR_SOME_DAYS.fullmatch(unicodedata.normalize("NFKC", call.argument[:200]))
    if found is None or not 1 <= int(found["days"]) <= stand_ins.MOST_DAYS:
        return say("finance.how_to_stand_in", most=stand_ins.MOST_DAYS)
    named = [each for each in config.people if each.name.casefold() == found["name"].casefold()]
    if len(named) != 1:
        return say("finance.no_such_colleague", name=excerpt(found["name"], 40))
    try:
        absence = await stand_ins.name(call.conn, config, call.staff, named[0], int(found["days"]))
    except stand_ins.Unsuitable as unsuitable:
        return say(f"finance.{unsuitable.why}", name=named[0].name)
    last_day = stand_ins.last_day(config, absence)
    return say("finance.stand_in_named", name=absence.stand_in, day=last_day)


async def end_stand_in(call: Call) -> str:
    """Either of the two may end it."""
    running = await absences.running(call.conn, lock=True)
    theirs = [each for each in running if call.staff.name in (each.name, each.stand_in)]
    for absence in theirs:
        await stand_ins.end(call.conn, call.config, absence, call.staff)
    ended = (call.say("finance.ended", name=each.stand_in, absent=each.name) for each in theirs)
    return "\n".join(ended) or call.say("finance.no_stand_in")


async def export(call: Call) -> str:
    """A link, behind the console's sign-in: the group may hold people who should not have it."""
    if not call.config.is_approver(_person(call)):
        return call.say("finance.only_approvers")
    month = _month(call.argument, call.today or datetime.now(call.config.timezone).date())
    if month is None:
        return call.say("finance.how_to_export")
    if call.public_url is None:
        raise Unclear("no_public_url")
    return call.say("finance.export", month=month, url=f"{call.public_url}/console/export/{month}")


def _form(words: str) -> re.Pattern[str]:
    return re.compile(rf"/?(?:{words})", re.IGNORECASE | re.DOTALL)


_END = r"[\s?？.!！。]*"
_FORMS: list[tuple[re.Pattern[str], Callable[[Call], Awaitable[str]]]] = [
    (_form(rf"(?:我的待[办辦]|待我审批|my\sapprovals){_END}"), my_approvals),
    (_form(r"(?:调低(?:金额)?|lower\s)\s*(?P<rest>(?:\#?RF[0-9A-Z]{6}|到|to\s\W?\d|\d).*)"), lower),
    (_form(rf"(?:问客服|ask\ssupport)(?P<rest>(?:{_GAP}|RF).*)?"), ask_support),
    (_form(rf"(?:[答回]复财务|answer\sfinance)(?P<rest>(?:{_GAP}|RF).*)?"), answer_finance),
    (_form(r"(?:(?:结束|取消)代签|end\sstand[-\s]?in)[\s.!！。]*"), end_stand_in),
    (_form(r"(?:代签|stand-?in\b)[\s:：]*(?P<rest>.*)"), name_stand_in),
    (_form(rf"导出\s*(?P<rest>上个?月|本月|\d[-\d/.年月\s]{{0,12}})\s*的?(?:退款)?{_END}"), export),
    (_form(rf"export\s(?P<rest>(?:last|this)\smonth|\d[-\d/]{{0,12}}){_END}"), export),
]


def readings(text: str) -> Iterator[tuple[Callable[[Call], Awaitable[str]], str]]:
    """The command that this message is, if any, with what follows its name as it was written."""
    for form, action in _FORMS:
        if found := form.fullmatch(text):
            yield action, (found.groupdict().get("rest") or "").strip()


def _person(call: Call) -> Person:
    person = call.config.person_named(call.staff.name)
    assert person, "only configured people reach a command"
    return person


async def _lines(call: Call, refund_ids: Sequence[str]) -> list[str]:
    lines = [
        await refund_line(call.conn, call.config, call.say, refund_id, call.public_url)
        for refund_id in refund_ids[:_MOST_LINES]
    ]
    more = len(refund_ids) - len(lines)
    return [*lines, call.say("command.and_more", count=more)] if more else lines


def _refund_and_text(call: Call) -> tuple[str | None, str]:
    found = _ABOUT_A_REFUND.fullmatch(call.argument.lstrip(":：,， "))
    assert found, "each of its parts is optional"
    return found["refund"], "" if _IS_NO_TEXT.fullmatch(found["text"]) else found["text"]


async def _case(call: Call, named: str | None) -> Case:
    """Locked. The refund that is named, or else the open one of this thread's ticket."""
    if named is None:
        if call.thread_ticket is None:
            raise Unclear("name_the_refund")
        here = await refunds.of_ticket(call.conn, call.thread_ticket.id)
        still_open = [each.id for each in here if each.is_open]
        if len(still_open) != 1:
            raise Unclear("name_the_refund")
        named = still_open[0]
    if await refunds.lock(call.conn, named.upper()) is None:
        raise Unclear("not_found")
    return await refunds.case_of(call.conn, named.upper())


async def _refused(call: Call, case: Case, press: Press, refusal: Refusal) -> str:
    subject = RefundSubject(case)
    await presses.record_refusal(call.conn, refusal, subject, call.staff, button=press.action)
    return call.say("finance.not_done", why=refusal.worded(call.say))


def _month(written: str, today: date) -> str | None:
    if found := _MONTH.fullmatch(unicodedata.normalize("NFKC", written)):
        return f"{found[1]}-{found[2]:0>2}"
    if written.lower().startswith(("上", "last")):
        return f"{today.replace(day=1) - timedelta(days=1):%Y-%m}"
    return f"{today:%Y-%m}" if written.lower().startswith(("本", "this")) else None
