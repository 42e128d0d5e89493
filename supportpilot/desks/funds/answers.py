"""The replies. Every sentence is from the wording file, and no model writes or sees one."""

from collections.abc import Sequence
from decimal import Decimal

from supportpilot.desks.funds.cautions import cautions_for
from supportpilot.desks.funds.conversation import (
    begin,
    customer_meant,
    funds_meant,
    mistyped_codes,
    remember,
)
from supportpilot.desks.funds.quotes import Codes, Quoted, query_fund_quote
from supportpilot.desks.funds.records import STEPS
from supportpilot.desks.funds.settings import FundDesk
from supportpilot.desks.funds.suitability import Verdict, Verdicts, check_suitability
from supportpilot.skills import CUSTOMER, Reply


async def quote(desk: FundDesk) -> Reply:
    begin(desk, "quote")
    cautions = cautions_for(desk.text, "no_order", "no_forecast", "no_holdings")
    if not (codes := await funds_meant(desk)):
        return _reply(desk, cautions, [desk.say("which_fund")])
    funds = (await desk.use(query_fund_quote, Codes(codes=codes))).funds
    lines = [_quote_line(desk, each) for each in funds]
    if any(each.status == "degraded" for each in funds):
        lines.append(desk.say("about_degraded"))
    if any(each.quote for each in funds):
        lines.append(desk.say("about_quotes"))
    return _reply(desk, cautions, lines)


async def suitability(desk: FundDesk) -> Reply:
    begin(desk, "suitability")
    cautions = cautions_for(desk.text, "no_order", "no_forecast", "only_stored", "quote_apart")
    customer = customer_meant(desk)
    remember(desk, customer)
    earlier = desk.memory.get("codes", [])
    codes = await funds_meant(desk)
    if customer is None:
        # In 王五能买吗 the strange word is the customer, so the answer is about the same funds.
        desk.memory["codes"] = list(codes) or earlier
        return _reply(desk, cautions, [desk.say("which_customer")])
    if not codes:
        return _reply(desk, cautions, [desk.say("which_fund")])
    result = await desk.use(check_suitability, Codes(codes=codes))
    lines = [_assessment_line(desk, result), *(_verdict_line(desk, each) for each in result.funds)]
    reasons = {each.refused for each in result.funds}
    if reasons & {"assessment_missing", "assessment_expired"}:
        lines.append(desk.say("assess_first"))
    if "level_too_low" in reasons:
        lines.append(desk.say("no_way_round"))
    if None in reasons:
        lines.append(desk.say("about_a_pass"))
    needs_a_person = bool(reasons & {"assessment_unreadable", "product_unreadable"})
    if needs_a_person and not _is_a_customer(desk):
        lines.append(desk.say("run_doctor"))
    return _reply(desk, cautions, lines, "records_at_fault" if needs_a_person else "")


async def order(desk: FundDesk) -> Reply:
    """It has an intent of its own so that no other part of the bot takes it up."""
    begin(desk, "order")
    await funds_meant(desk)  # for "then can I buy it?"
    return _reply(desk, ["no_order"], [desk.say("what_i_do")])


def _reply(
    desk: FundDesk, cautions: Sequence[str], lines: Sequence[str], hand_over: str = ""
) -> Reply:
    first = [desk.say(name) for name in cautions]
    first += [desk.say("mistyped", digits=each) for each in mistyped_codes(desk.text)]
    why = desk.say(hand_over) if hand_over and _is_a_customer(desk) else ""
    return Reply("\n".join([*first, *lines]), hand_over=why)


def _is_a_customer(desk: FundDesk) -> bool:
    return CUSTOMER in desk.asker.roles


def _fund(desk: FundDesk, code: str, name: str) -> str:
    return desk.say("fund", code=code, name=name) if name else code


def _quote_line(desk: FundDesk, found: Quoted) -> str:
    if (quote := found.quote) is None:
        return desk.say(found.status, code=found.code)
    return desk.say(
        "quote",
        fund=_fund(desk, quote.code, quote.name),
        nav=f"{quote.nav:f} {quote.currency or ''}".strip(),
        nav_date=quote.nav_date.isoformat(),
        change=_change(desk, quote.change_percent),
        status=desk.say(found.status),
        time=f"{quote.quoted_at.astimezone(desk.now.tzinfo):%Y-%m-%d %H:%M}",
    )


def _change(desk: FundDesk, percent: Decimal | None) -> str:
    if percent is None:
        return desk.say("no_change")
    return f"{percent:+f}%" if percent else f"{abs(percent):f}%"


def _assessment_line(desk: FundDesk, result: Verdicts) -> str:
    whose = desk.say("yours")
    if not _is_a_customer(desk):
        whose = desk.say("theirs", name=result.customer.name, id=result.customer.id)
    if result.expires_on is None:
        return desk.say("not_assessed", whose=whose)
    name = "expired" if result.expires_on < desk.now.date() else "assessed"
    return desk.say(name, whose=whose, level=result.customer_level, day=result.expires_on)


def _verdict_line(desk: FundDesk, verdict: Verdict) -> str:
    fund = _fund(desk, verdict.code, verdict.name)
    if verdict.product_level:
        fund = desk.say("rated", fund=fund, level=verdict.product_level)
    if verdict.refused:
        return desk.say("refused", fund=fund, reason=desk.say(verdict.refused))
    needs = {step: desk.say("needed" if step in verdict.steps else "not_needed") for step in STEPS}
    return desk.say("passed", fund=fund, **needs)
