"""The usual billing questions, answered by code from the same tools that a model has."""

import re
from collections.abc import Awaitable, Callable
from datetime import date

from agent.answer import Answer
from agent.answers.quoted import quote
from agent.language.dates import Span, relative_span, take_dates
from agent.run import Run
from agent.tools.tool import Result, ToolError
from agent.tools.toolbox import Toolbox
from agent.triage.intent import Intent
from agent.triage.wording import says
from agent.voice import Voice
from cards.wording import excerpt, money

LookUp = Callable[[Toolbox, Intent], Awaitable[Answer | None]]


def look_up_for(intent: Intent) -> LookUp | None:
    """How to answer this from the account, if it is one of the usual questions."""
    if intent.category != "billing" or says("asks_how_to", intent.text):
        return None
    for wording, look_up in (
        ("asks_why_it_failed", _failed_charge),
        ("asks_total", _total_paid),
        ("asks_renewal_date", _subscriptions),
        ("asks_for_plan", _subscriptions),
        ("asks_for_invoices", _latest_invoices),
    ):
        if says(wording, intent.text):
            return look_up
    return None


async def answer(run: Run, intent: Intent) -> Answer | None:
    look_up = look_up_for(intent)
    try:
        return await look_up(Toolbox.for_intent(run, intent), intent) if look_up else None
    except ToolError:  # the configuration has taken that tool away
        return None


async def _subscriptions(toolbox: Toolbox, intent: Intent) -> Answer:
    voice, today = toolbox.run.situation.voice, toolbox.run.situation.today
    lines = []
    for each in (await toolbox.use("list_subscriptions", {}))["subscriptions"]:
        if each["status"] == "past_due":
            ending = "past_due"
        elif each["current_period_end"] < today:
            ending = "ended"
        else:
            ending = "renews" if each["auto_renew"] and each["status"] == "active" else "ends"
        lines.append(
            voice(
                "subscription",
                plan=voice.say.term("plan", each["plan"]),
                cycle=voice.say.term("cycle", each["billing_cycle"]),
                seats=each["seats"],
                ending=voice(f"subscription_{ending}", day=each["current_period_end"]),
            )
        )
    return Answer("answered", "\n".join(lines) or voice("no_subscriptions"))


async def _total_paid(toolbox: Toolbox, intent: Intent) -> Answer:
    voice = toolbox.run.situation.voice
    found, period = await _invoices_in_period(toolbox, intent)
    if not found["sum_paid"]:
        return Answer("answered", voice("nothing_paid", period=period))

    def total(sums: Result) -> str:
        return voice.say.listing(
            money(amount, currency) for currency, amount in sums.items() if amount
        )

    lines = [voice("total_paid", period=period, amount=total(found["sum_paid"]))]
    if given_back := total(found["sum_given_back"]):
        lines.append(voice("of_which_given_back", amount=given_back))
    return Answer("answered", "\n".join(lines))


async def _latest_invoices(toolbox: Toolbox, intent: Intent) -> Answer:
    voice = toolbox.run.situation.voice
    found, period = await _invoices_in_period(toolbox, intent)
    if not found["total"]:
        return Answer("answered", voice("no_invoices_then", period=period))
    heading = voice("invoices", period=period, total=found["total"], shown=found["returned"])
    return Answer(
        "answered", "\n".join([heading, *(_line(voice, each) for each in found["invoices"])])
    )


async def _failed_charge(toolbox: Toolbox, intent: Intent) -> Answer | None:
    run, voice = toolbox.run, toolbox.run.situation.voice
    recent = (await toolbox.use("list_invoices", {"limit": 3}))["invoices"]
    failed = next((each for each in recent if each["status"] == "failed"), None)
    if failed is None:
        return None
    reason = failed["failure_reason"]
    text = voice(
        "charge_failed",
        invoice=failed["id"],
        day=failed["day"],
        amount=money(failed["amount"], failed["currency"]),
        why=voice("failure_reason", reason=excerpt(reason, 200))
        if reason
        else voice("no_failure_reason"),
    )
    advice = await quote(run, intent)
    return (
        Answer("answered", f"{text}\n\n{advice.text}", advice.citations)
        if advice
        else Answer("answered", text)
    )


async def _invoices_in_period(toolbox: Toolbox, intent: Intent) -> tuple[Result, str]:
    """The period is always spelt out in the reply, so a misreading is plain to see."""
    situation = toolbox.run.situation
    span = _period_in(intent.text, situation.today)
    if span is None:
        return await toolbox.use("list_invoices", {"limit": 5}), situation.voice("all_time")
    found = await toolbox.use("list_invoices", {"since": span[0], "until": span[1], "limit": 5})
    return found, situation.voice("period", first=span[0], last=span[1])


def _period_in(text: str, today: date) -> Span | None:
    rest, spans = take_dates(text, today)
    if year := re.search(r"(?<![\d-])20\d\d(?![\d-])", rest):
        spans = spans or [(date(int(year[0]), 1, 1), date(int(year[0]), 12, 31))]
    if not spans and (relative := relative_span(text, today)):
        spans = [relative]
    if not spans:
        return None
    open_ended = re.search(r"以来|至今|到现在|\bsince\b", text)
    return min(spans)[0], today if open_ended else min(max(spans)[1], today)


def _line(voice: Voice, invoice: Result) -> str:
    status = "given_back" if invoice["given_back"] else invoice["status"]
    return voice(
        "invoice",
        invoice=invoice["id"],
        day=invoice["day"],
        plan=voice.say.term("plan", invoice["plan"]),
        amount=money(invoice["amount"], invoice["currency"]),
        status=voice.say(
            f"invoice_status.{status}", amount=money(invoice["given_back"], invoice["currency"])
        ),
    )
