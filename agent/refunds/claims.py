"""What a request says about one charge: whose fault it is, and which units of an order."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent.conversation.situation import Situation
from agent.refunds.facts import Claim
from agent.understanding.meaning import Blame, Item, Request
from db.billing.charges import Charge
from db.billing.orders import Line, Order, Units
from db.refunds.records import Refund
from db.tickets.conversation import Choice


@dataclass(frozen=True, slots=True)
class Meant:
    units: Units | None  # None if they have not said which
    is_clear: bool = True


def claim_on(charge: Charge, request: Request | None, situation: Situation) -> Claim:
    blame, offered = request.blame if request else Blame.UNSAID, choice_of(charge, situation)
    if offered and offered.otherwise is not None and blame is Blame.OWN:
        offered = None  # we asked whether the fault is ours, and it is not
    # What they said before our question, or for the refund that is waiting, still holds.
    earlier = (offered, _earlier_refund(charge, situation))
    is_our_fault = blame is Blame.OURS or any(each and each.cause == "merchant" for each in earlier)
    return Claim(
        cause="merchant"
        if is_our_fault and situation.config.minds_the_cause(charge.kind)
        else "customer",
        units=units_meant(charge, request, situation).units if isinstance(charge, Order) else None,
        is_vip=bool(situation.customer and situation.customer.is_vip),
    )


def choice_of(charge: Charge, situation: Situation) -> Choice | None:
    """What our open question offered of this charge."""
    question = situation.open_question
    choices = question.choices if question and question.offers_a_refund else ()
    return next((each for each in choices if each.invoice_id == charge.id), None)


def units_meant(order: Order, request: Request | None, situation: Situation) -> Meant:
    left, waiting = order.units_left, _earlier_refund(order, situation)
    before = units_in(waiting) if waiting else {}
    if request and (named := _named(order, request.charge.items)).units is not None:
        units = dict(named.units or {})
        # "The candle too" adds to a refund that is waiting, which takes a yes.
        adds = before and not (request.replaces or before.keys() & units.keys())
        return Meant(
            before | units if adds else units,
            named.is_clear and not (adds or request.charge.is_from_story),
        )

    offered = choice_of(order, situation)
    spoken_of = (offered and offered.units) or before
    if request and (kept := _named(order, request.kept.items).units):
        rest = {line: count for line, count in (spoken_of or left).items() if line not in kept}
        return Meant(rest or spoken_of or left, is_clear=bool(rest))
    if request and (request.charge.is_every_one or request.share == 1) and not spoken_of:
        return Meant(left)
    if request and request.charge.is_whole:
        return Meant(left)
    return Meant(spoken_of or (left if len(left) < 2 else None))


def units_in(refund: Refund) -> dict[str, int]:
    return {each.line_id: each.quantity for each in refund.units}


def lines_for(order: Order, item: Item) -> list[Line]:
    """An item with no name is the order's only line."""
    if not item.name:
        return list(order.lines) if len(order.lines) == 1 else []
    named = [each for each in order.lines if each.item == item.name]
    return [each for each in named if each.options == item.options] or named


def _named(order: Order, items: Sequence[Item]) -> Meant:
    units: dict[str, int] = {}
    is_clear, has_any = True, False
    for item in items:
        lines = lines_for(order, item)
        has_any |= bool(lines)
        lines = [each for each in lines if each.left]
        # With several of it, and no count, they may mean one or all.
        counts_fit = all(
            item.quantity <= each.left if item.quantity else each.left == 1 for each in lines
        )
        is_clear &= len(lines) < 2 and counts_fit
        units |= {each.line_id: min(item.quantity or each.left, each.left) for each in lines}
    return Meant(units if has_any else None, is_clear)


def _earlier_refund(charge: Charge, situation: Situation) -> Refund | None:
    waiting = (each for each in situation.refunds if each.is_open)
    return next(
        (each for each in (situation.reissues, *waiting) if each and each.charge_id == charge.id),
        None,
    )
