"""The usual billing questions, answered by code from the same tools that a model has."""

from dataclasses import replace

from agent.answers.purchases import describe
from agent.answers.quoted import quote
from agent.conversation.answer import Answer, join
from agent.conversation.voice import Voice
from agent.tools.tool import Result, ToolError
from agent.tools.toolbox import Toolbox
from agent.understanding.meaning import LookUp, Request
from cards.wording import excerpt
from db.core.money import Money


async def look_up(toolbox: Toolbox, request: Request) -> Answer | None:
    if (
        not toolbox.scope.situation.has_only_invoices
        and request.look_up
        and (found := describe(toolbox, request))
    ):
        return found
    try:
        match request.look_up:
            case LookUp.TOTAL:
                return await _total_paid(toolbox, request)
            case LookUp.SUBSCRIPTIONS:
                return await _subscriptions(toolbox)
            case LookUp.INVOICES:
                return await _latest_invoices(toolbox, request)
            case LookUp.FAILED_PAYMENT:
                return await _failed_charge(toolbox, request)
    except ToolError:  # the configuration has taken that tool away
        pass
    return None


async def _subscriptions(toolbox: Toolbox) -> Answer:
    situation = toolbox.scope.situation
    voice, today = situation.voice, situation.today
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
        latest = [one for one in situation.charges if one.subscription_id == each["id"]][-1:]
        if ending == "renews" and latest:
            lines.append(voice("last_charge", amount=latest[0].amount))
    return Answer("answered", "\n".join(lines) or voice("no_subscriptions"))


async def _total_paid(toolbox: Toolbox, request: Request) -> Answer:
    voice = toolbox.scope.situation.voice
    found, period = await _invoices_in_period(toolbox, request)
    if not found["sum_paid"]:
        return Answer("answered", voice("nothing_paid", period=period))

    def total(sums: Result) -> str:
        return voice.say.listing(
            str(Money(amount, currency)) for currency, amount in sums.items() if amount
        )

    lines = [voice("total_paid", period=period, amount=total(found["sum_paid"]))]
    if given_back := total(found["sum_given_back"]):
        lines.append(voice("of_which_given_back", amount=given_back))
    return Answer("answered", "\n".join(lines))


async def _latest_invoices(toolbox: Toolbox, request: Request) -> Answer:
    voice = toolbox.scope.situation.voice
    found, period = await _invoices_in_period(toolbox, request)
    if not found["total"]:
        return Answer("answered", voice("no_invoices_then", period=period))
    heading = voice("invoices", period=period, total=found["total"], shown=found["returned"])
    return Answer(
        "answered", "\n".join([heading, *(_line(voice, each) for each in found["invoices"])])
    )


async def _failed_charge(toolbox: Toolbox, request: Request) -> Answer | None:
    voice = toolbox.scope.situation.voice
    recent = (await toolbox.use("list_invoices", {"limit": 3}))["invoices"]
    failed = next((each for each in recent if each["status"] == "failed"), None)
    if failed is None:
        return None
    reason = failed["failure_reason"]
    text = voice(
        "charge_failed",
        invoice=failed["id"],
        day=failed["day"],
        amount=Money(failed["amount"], failed["currency"]),
        why=voice("failure_reason", reason=excerpt(reason, 200))
        if reason
        else voice("no_failure_reason"),
    )
    advice = await quote(toolbox, replace(request, question=voice.say("search.failed_payment")))
    return join([Answer("answered", text), *filter(None, [advice])])


async def _invoices_in_period(toolbox: Toolbox, request: Request) -> tuple[Result, str]:
    """The period is always spelt out in the reply, so a misreading is plain to see."""
    situation = toolbox.scope.situation
    span = next(iter(request.charge.days), request.charge.period)
    if span is None:
        return await toolbox.use("list_invoices", {"limit": 5}), situation.voice("all_time")
    found = await toolbox.use("list_invoices", {"since": span[0], "until": span[1], "limit": 5})
    return found, situation.voice("period", first=span[0], last=span[1])


def _line(voice: Voice, invoice: Result) -> str:
    status = "given_back" if invoice["given_back"] else invoice["status"]
    return voice(
        "invoice",
        invoice=invoice["id"],
        day=invoice["day"],
        plan=voice.say.term("plan", invoice["plan"]),
        amount=Money(invoice["amount"], invoice["currency"]),
        status=voice.say(
            f"invoice_status.{status}", amount=Money(invoice["given_back"], invoice["currency"])
        ),
    )
