"""Where an order is and what is left of a package, answered by code from the books."""

from datetime import date

from agent.conversation.answer import Answer
from agent.conversation.voice import Voice
from agent.refunds.choice import narrow
from agent.refunds.terms import verdicts_for
from agent.tools.purchases import package_shown
from agent.tools.toolbox import Toolbox
from agent.understanding.meaning import LookUp, Request
from cards.wording import excerpt
from db.billing.orders import Order
from db.billing.packages import Package
from db.core.money import Money

_MOST_SHOWN = 3
_KINDS: dict[LookUp | None, str] = {LookUp.ORDERS: "order", LookUp.PACKAGES: "package"}


def describe(toolbox: Toolbox, request: Request) -> Answer | None:
    """None if they mean an invoice, or the configuration has taken the tool away."""
    situation = toolbox.scope.situation
    voice, meant = situation.voice, narrow(verdicts_for(situation), request.charge)[0]
    kind = _KINDS.get(request.look_up)
    meant = [each for each in meant if each.charge.kind == kind] or meant
    lines = []
    for charge in (each.charge for each in meant[::-1][:_MOST_SHOWN]):
        if isinstance(charge, Order) and "list_orders" in toolbox.tools:
            lines.append(_order(voice, charge))
        elif isinstance(charge, Package) and "list_packages" in toolbox.tools:
            lines.append(_package(voice, charge, situation.today))
    only = meant[0].charge.id if len(meant) == 1 else None
    return Answer("answered", "\n".join(lines), invoice_id=only) if lines else None


def _order(voice: Voice, order: Order) -> str:
    day = order.delivered_at or order.shipped_at
    parts = [
        voice(
            "order",
            invoice=order.id,
            items=excerpt(order.title),
            amount=order.amount,
            status=voice.say(f"order_status.{order.progress}"),
        )
    ]
    if day and order.progress in ("shipped", "delivered"):
        parts.append(voice(f"order_{order.progress}_on", day=day))
    if order.tracking_no:
        parts.append(
            voice("tracking", carrier=excerpt(order.carrier or ""), number=order.tracking_no)
        )
    if order.given_back:
        parts.append(voice("given_back", amount=order.given_back))
    return voice.say("join.sentences").join(parts)


def _package(voice: Voice, package: Package, today: date) -> str:
    shown, currency = package_shown(package, today), package.amount.currency
    parts = [
        voice("package", name=excerpt(package.title), invoice=package.id, amount=package.amount)
    ]
    if package.given_back:
        parts.append(voice("given_back", amount=package.given_back))
    elif shown.has_expired:
        parts.append(voice("package_expired", day=package.expires_at))
    else:
        left = Money(shown.left, currency) if package.unit == "money" else shown.left
        parts.append(voice(f"left_in_{package.unit}", left=left))
        parts += [voice("package_runs_until", day=package.expires_at)] * bool(package.expires_at)
    return voice.say("join.sentences").join(parts)
