"""Which of the customer's own invoices a request is about."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from agent.conversation.situation import Situation
from agent.language.dates import Span
from agent.refunds.policy import Verdict, earlier_twins
from agent.understanding.meaning import Clues, Request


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
    """`verdicts` cover all of the customer's invoices, oldest first, and there is at least one."""
    clues = request.charge
    if clues.names_unknown_id:
        return NoSuchInvoice()
    pool, is_doubtful = narrow(verdicts, clues)
    if clues.is_duplicate:
        duplicates = _duplicates_of(pool, verdicts)
        # Somebody who "bought it twice" may have two plans, and mean one of those.
        if not duplicates and sum(each.eligible for each in verdicts) < 2:
            return NoDuplicate()
        pool, is_doubtful = duplicates or pool, is_doubtful or not duplicates
    if request.kept:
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
    was_dealt_with = any(
        each.invoice.being_refunded or each.invoice.refunded_by_us or each.invoice.was_rejected
        for each in pool
    )
    might_be_another = clues.is_from_story and sum(each.eligible for each in verdicts) > 1
    return Chosen(refundable[0], is_doubtful or was_dealt_with or might_be_another)


def narrow(verdicts: Sequence[Verdict], clues: Clues) -> tuple[list[Verdict], bool]:
    """What is left after each clue, and whether a precise one fitted nothing."""
    if clues.ids:
        named = [each for each in verdicts if each.invoice.id in clues.ids]
        return named or list(verdicts), not named
    pool, is_doubtful = list(verdicts), False
    for fits, is_precise in _tests(clues):
        fitting = list(filter(fits, pool))
        is_doubtful |= is_precise and not fitting
        pool = fitting or pool
    if clues.rank == "latest":
        pool = [each for each in pool if each.invoice.day == pool[-1].invoice.day]
    elif clues.rank:
        extreme = (min if clues.rank == "cheapest" else max)(
            each.invoice.amount.value for each in pool
        )
        pool = [each for each in pool if each.invoice.amount.value == extreme]
    return pool, is_doubtful


def _tests(clues: Clues) -> Iterator[tuple[Callable[[Verdict], bool], bool]]:
    """The most telling first, each with whether it is precise."""
    if clues.days:
        yield lambda each: any(_falls_in(each, span) for span in clues.days), True
    if clues.paid:
        yield lambda each: each.invoice.amount.value in clues.paid, True
    if clues.plans:
        yield lambda each: each.invoice.plan in clues.plans, True
    if clues.cycles:
        yield lambda each: each.facts.cycle in clues.cycles, not clues.is_from_story
    if period := clues.period:
        yield lambda each: _falls_in(each, period), not (clues.is_from_story or clues.days)
    if clues.is_renewal:
        yield lambda each: not each.invoice.is_first_purchase, False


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
        return [each for each in pool if each.invoice.id not in spoken_of] or pool
    same = [each for each in pool if each.invoice.id in spoken_of]
    is_live = any(each.eligible or _is_under_way(each) for each in same)
    if clues.is_every_one or not (is_live or all(not each.eligible for each in pool)):
        return pool
    return same or pool


def _is_under_way(verdict: Verdict) -> bool:
    return verdict.rule_id == "already_requested"


def _falls_in(verdict: Verdict, span: Span) -> bool:
    invoice = verdict.invoice
    return any(span[0] <= day <= span[1] for day in (invoice.day, invoice.issued_at))


def _duplicates_of(pool: Sequence[Verdict], verdicts: Sequence[Verdict]) -> list[Verdict]:
    """The later payment of each pair that has a member in the pool."""
    own = [verdict.invoice for verdict in verdicts]
    meant = {verdict.invoice for verdict in pool}
    return [
        verdict
        for verdict in verdicts
        if (twins := earlier_twins(verdict.invoice, own)) and meant & {verdict.invoice, *twins}
    ]
