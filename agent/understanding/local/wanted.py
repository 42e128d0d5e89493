"""How much a message wants back. "I paid 950" and "the 374 one" only pick a charge."""

from dataclasses import dataclass
from decimal import Decimal

from agent.conversation.situation import Situation
from agent.language.amounts import amounts_in
from agent.language.patterns import keeps_something, matches, mentions_refund
from agent.language.text import clauses
from agent.understanding.local.clues import only_points, without_ids_and_dates

_NEARBY = 16  # characters


@dataclass(frozen=True, slots=True)
class Wanted:
    amount: Decimal | None
    share: Decimal | None
    is_clear: bool  # no number or part is left that might be what they want


def wanted_in(text: str, situation: Situation, *, is_an_answer: bool = False) -> Wanted:
    """In an answer to our question, a number by itself is what they want."""
    paid = {invoice.amount.value for invoice in situation.charges}
    named, unexplained, is_foreign, asking = [], [], False, ""
    for clause in clauses(text):
        is_bare = only_points(clause, situation)
        is_about_it = is_bare or mentions_refund(clause) or matches("correction", clause)
        may_name = is_about_it and not keeps_something(clause)
        rest = without_ids_and_dates(clause, situation)
        asking += f"{rest}, " * may_name
        for amount in amounts_in(rest):
            before, after = rest[: amount.start][-_NEARBY:], rest[amount.end :][:_NEARBY]
            describes = matches("describes_before", before) or matches("describes_after", after)
            # After we have named the sum, what they paid only says which charge.
            picks = amount.value in paid and (describes or is_an_answer or not may_name)
            if picks or matches("ruled_out_before", before) or keeps_something(clause):
                continue
            is_foreign |= amount.currency not in (None, situation.config.approval.currency)
            is_asked_for = matches("wanted_before", before) or matches("wanted_after", after)
            if matches("difference_before", before) or matches("difference_after", after):
                unexplained.append(amount.value)  # "That is 60 less" asks for no 60
            elif may_name and not describes and (is_asked_for or (is_bare and is_an_answer)):
                named.append(amount.value)
            elif amount.value not in paid:
                unexplained.append(amount.value)
            elif mentions_refund(clause):
                named.append(amount.value)
    # "Of the 374, give me 150": the smaller sum is the one that they want.
    named = [each for each in named if each not in paid] or named
    share = None if named else _share_in(asking)
    speaks_of_a_part = (
        matches("some_of_it", text) or matches("half", text) or matches("a_count", asking)
    )
    is_vague = speaks_of_a_part and not (named or share)
    return Wanted(
        amount=named[-1] if named else None,
        share=share,
        is_clear=len(set(named)) <= 1 and not (unexplained or is_foreign or is_vague),
    )


def _share_in(text: str) -> Decimal | None:
    if matches("half", text):
        return Decimal("0.5")
    return Decimal(1) if matches("in_full", text) else None
