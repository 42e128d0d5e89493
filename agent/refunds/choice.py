"""Which of the customer's own invoices a request is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from agent.language.text import clauses, pattern
from agent.refunds.clues import clues_in, named_invoices
from agent.refunds.policy import Verdict, earlier_twins
from agent.triage.refund_wording import claims_duplicate, mentions_money_back

_KEEPS = pattern(
    r"""留着|保留|留下|^[^不没]*(?:继续用|接着用|够了|够用)|不退|别退|不要退|不用退|别动|不动
    |\b(?:keep|leave|stay)|\bnot_(?:the|inv)|n't_refund"""
)
_BOTH = pattern(r"都退|全退|全部退|一起退|两个都|\bboth\b|\ball\b|\band_(?:the|my)\b")
_LATEST = pattern(
    r"最近(?:一|那|的那?一?)[笔张次]|最新|最后一[笔张次]|latest|most_recent|last_(?:invoice|payment|charge)"
)


@dataclass(frozen=True, slots=True)
class Chosen:
    verdict: Verdict


@dataclass(frozen=True, slots=True)
class Unsure:
    """These can be refunded, but the customer has to say which, or that they mean it."""

    verdicts: list[Verdict]


@dataclass(frozen=True, slots=True)
class NoSuchInvoice: ...


@dataclass(frozen=True, slots=True)
class NoDuplicate: ...


Choice = Chosen | Unsure | NoSuchInvoice | NoDuplicate


def choose(text: str, verdicts: Sequence[Verdict], today: date) -> Choice:
    """`verdicts` cover all of the customer's invoices, oldest first, and there is at least one."""
    parts = [part for clause in clauses(text) for part in clause.split(" and ")]
    wanted = ", ".join(part for part in parts if not _KEEPS.search(part))
    own = [verdict.invoice for verdict in verdicts]
    if named_invoices(wanted, own)[1]:
        return NoSuchInvoice()

    pool, doubtful = _narrow(wanted, verdicts, today)
    if claims_duplicate(text):
        duplicates = _duplicates_of(pool, verdicts)
        if not duplicates:
            return NoDuplicate()
        pool = duplicates
    for part in filter(_KEEPS.search, parts):
        kept, _ = _narrow(part, pool, today)
        pool = [verdict for verdict in pool if verdict not in kept] or pool

    # Several are mentioned, so go by the words nearest to the request.
    if asking := [place for place, part in enumerate(parts) if mentions_money_back(part)]:
        nearest = (", ".join(parts[max(asking[-1] - back, 0) : asking[-1] + 1]) for back in (0, 1))
        narrowed = (_narrow(words, pool, today)[0] for words in nearest)
        if not named_invoices(wanted, own)[0] and not _BOTH.search(text):
            pool = next((fewer for fewer in narrowed if len(fewer) < len(pool)), pool)

    refundable = [verdict for verdict in pool if verdict.eligible]
    # Asking again for a refund that we have dealt with must not refund the next invoice instead.
    doubtful |= any(
        invoice.being_refunded or invoice.refunded_by_us or invoice.was_rejected
        for invoice in (verdict.invoice for verdict in pool)
    )
    if len(refundable) == 1 and not doubtful:
        return Chosen(refundable[0])
    if refundable:
        return Unsure(refundable)
    return Chosen(max(reversed(pool), key=lambda verdict: verdict.rule_id == "already_requested"))


def _narrow(text: str, verdicts: Sequence[Verdict], today: date) -> tuple[list[Verdict], bool]:
    """What is left after each clue, and whether a precise one fitted nothing."""
    own = [verdict.invoice for verdict in verdicts]
    if named := named_invoices(text, own)[0]:
        return [verdict for verdict in verdicts if verdict.invoice in named], False
    pool, doubtful = list(verdicts), False
    for clue in clues_in(text, own, today):
        fitting = [verdict for verdict in pool if clue.fits(verdict.facts)]
        doubtful |= clue.precise and not fitting and len(verdicts) > 1
        pool = fitting or pool
    if _LATEST.search(text):
        pool = [verdict for verdict in pool if verdict.invoice.day == pool[-1].invoice.day]
    return pool, doubtful


def _duplicates_of(pool: Sequence[Verdict], verdicts: Sequence[Verdict]) -> list[Verdict]:
    """The later payment of each pair that has a member in the pool."""
    own = [verdict.invoice for verdict in verdicts]
    meant = {verdict.invoice for verdict in pool}
    return [
        verdict
        for verdict in verdicts
        if (twins := earlier_twins(verdict.invoice, own)) and meant & {verdict.invoice, *twins}
    ]
