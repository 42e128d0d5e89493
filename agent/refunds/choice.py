"""Which of the customer's own charges a request is about."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from agent.conversation.situation import Situation
from agent.language.dates import Span
from agent.refunds.claims import lines_for
from agent.refunds.policy import Verdict
from agent.understanding.meaning import Clues, Item, Request
from db.billing.charges import Charge
from db.billing.invoices import Invoice
from db.billing.orders import Order


@dataclass(frozen=True, slots=True)
class Chosen:
    verdict: Verdict
    is_doubtful: bool = False  # something that they said does not fit it


@dataclass(frozen=True, slots=True)
class Several:
    """They may mean any of these, or all."""

    verdicts: list[Verdict]


@dataclass(frozen=True, slots=True)
class NoSuchInvoice: ...


@dataclass(frozen=True, slots=True)
class NoDuplicate: ...


Choice = Chosen | Several | NoSuchInvoice | NoDuplicate


def choose(request: Request, verdicts: Sequence[Verdict], situation: Situation) -> Choice:
    """`verdicts` cover all of the customer's charges, oldest first, and there is at least one."""
    clues = request.charge
    if clues.names_unknown_id:
        return NoSuchInvoice()
    pool, is_doubtful = narrow(verdicts, clues)
    if request.kept.items and not clues.items:  # "all but the mat" is of the order with the mat
        pool = narrow(pool, Clues(items=request.kept.items))[0]
    if clues.is_duplicate and situation.has_only_invoices:  # two equal orders are two purchases
        duplicates = _duplicates_of(pool, verdicts)
        # Somebody who "bought it twice" may have two plans, and mean one of those.
        if not duplicates and sum(each.eligible for each in verdicts) < 2:
            return NoDuplicate()
        pool, is_doubtful = duplicates or pool, is_doubtful or not duplicates
    if request.kept and not (request.kept.items and len(pool) == 1):
        pool, is_unclear = _without_kept(pool, narrow(verdicts, request.kept)[0])
        is_doubtful |= is_unclear
    pool = _in_the_conversation(pool, clues, situation)

    refundable = [each for each in pool if each.eligible]
    if len(refundable) > 1:
        return Several(refundable)
    if (
        not refundable
        and clues.is_every_one
        and len(pool) > 1
        and not any(map(_is_under_way, pool))
    ):
        return Several(pool)
    if not refundable:
        return Chosen(max(reversed(pool), key=_is_under_way), is_doubtful)
    # Asking again for a refund that we have dealt with must not refund the next invoice instead.
    others = (each.charge for each in pool if each is not refundable[0])
    was_dealt_with = any(
        each.being_refunded or each.refunded_by_us or each.was_rejected for each in others
    )
    might_be_another = clues.is_from_story and sum(each.eligible for each in verdicts) > 1
    return Chosen(refundable[0], is_doubtful or was_dealt_with or might_be_another)


def narrow(verdicts: Sequence[Verdict], clues: Clues) -> tuple[list[Verdict], bool]:
    """What is left after each clue, and whether a precise one fitted nothing."""
    if clues.ids:
        named = [each for each in verdicts if each.charge.id in clues.ids]
        return named or list(verdicts), not named
    pool, is_doubtful = list(verdicts), False
    for fits, is_precise in _tests(clues):
        fitting = list(filter(fits, pool))
        is_doubtful |= is_precise and not fitting
        pool = fitting or pool
    if clues.rank == "latest":
        pool = [each for each in pool if each.charge.day == pool[-1].charge.day]
    elif clues.rank:
        extreme = (min if clues.rank == "cheapest" else max)(
            each.charge.amount.value for each in pool
        )
        pool = [each for each in pool if each.charge.amount.value == extreme]
    return pool, is_doubtful


def _tests(clues: Clues) -> Iterator[tuple[Callable[[Verdict], bool], bool]]:
    """The most telling first, each with whether it is precise."""
    if clues.days:
        yield lambda each: any(_falls_in(each, span) for span in clues.days), True
    if named := [item for item in clues.items if item.name]:
        yield lambda each: _has_all(each.charge, named), True
    if clues.paid:
        yield lambda each: each.charge.amount.value in clues.paid, True
    if clues.plans:
        yield lambda each: each.charge.title in clues.plans, True
    if clues.cycles:
        yield (
            lambda each: each.facts.values.get("cycle") in clues.cycles,
            not (clues.is_from_story or clues.plans),
        )
    if period := clues.period:
        yield lambda each: _falls_in(each, period), not (clues.is_from_story or clues.days)
    if clues.is_renewal:
        yield lambda each: each.facts.values.get("first_purchase") is False, False


def _without_kept(pool: list[Verdict], kept: list[Verdict]) -> tuple[list[Verdict], bool]:
    """If they seem to keep all that could be refunded, we have misread them, and have to ask."""
    rest = [each for each in pool if each not in kept]
    if rest and any(each.eligible for each in rest) == any(each.eligible for each in pool):
        return rest, False
    return pool, True


def _in_the_conversation(pool: list[Verdict], clues: Clues, situation: Situation) -> list[Verdict]:
    """Of several, those that we have just offered, or else the one that we last spoke of."""
    question = situation.open_question
    offered = {choice.invoice_id for choice in question.choices} if question else set()
    spoken_of = offered or {situation.subject.invoice_id or ""}
    if clues.is_the_other and len(spoken_of) == 1:
        return [each for each in pool if each.charge.id not in spoken_of] or pool
    same = [each for each in pool if each.charge.id in spoken_of]
    is_live = any(each.eligible or _is_under_way(each) for each in same)
    if clues.is_every_one or not (is_live or all(not each.eligible for each in pool)):
        return pool
    return same or pool


def _is_under_way(verdict: Verdict) -> bool:
    return verdict.rule_id == "already_requested"


def _falls_in(verdict: Verdict, span: Span) -> bool:
    days = [verdict.charge.day]
    match verdict.charge:
        case Invoice(issued_at=day) | Order(delivered_at=date() as day):
            days.append(day)
    return any(span[0] <= day <= span[1] for day in days)


def _has_all(charge: Charge, items: Sequence[Item]) -> bool:
    return isinstance(charge, Order) and all(lines_for(charge, item) for item in items)


def _duplicates_of(pool: Sequence[Verdict], verdicts: Sequence[Verdict]) -> list[Verdict]:
    """The later payments for anything that is in the pool."""
    meant = {(each.charge.purchase, each.charge.amount) for each in pool if each.charge.was_paid}
    seen, later = set(), []
    for verdict in verdicts:
        if (
            verdict.charge.was_paid
            and (purchase := (verdict.charge.purchase, verdict.charge.amount)) in meant
        ):
            later += [verdict] * (purchase in seen)
            seen.add(purchase)
    return [each for each in later if each in pool] or later
