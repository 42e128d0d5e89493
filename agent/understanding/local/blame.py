"""Whose fault a message says it is. No list has every way of blaming us, so it may not know."""

from agent.conversation.situation import Situation
from agent.language.patterns import matches, split_at, without
from agent.language.text import clauses
from agent.understanding.local.classifier import (
    ALMOST_SURE,
    LIKELY,
    POSSIBLE,
    classifier_of_reasons,
)
from agent.understanding.local.clues import only_points, without_ids_and_dates
from agent.understanding.meaning import Blame

_MOST_TELLING_FIRST = (
    Blame.OURS,
    Blame.LIKELY_OURS,
    Blame.OWN,
    Blame.PERHAPS_OURS,
    Blame.LIKELY_OWN,
    Blame.UNCLEAR,
    Blame.UNSAID,
)


def blame_in(text: str, situation: Situation) -> Blame:
    if situation.has_only_invoices and not situation.config.minds_the_cause("invoice"):
        return Blame.UNSAID
    parts = (part for clause in clauses(text) for part in split_at("because", clause))
    found = [_blame_in_clause(part, situation) for part in parts]
    blame = min(found, key=_MOST_TELLING_FIRST.index, default=Blame.UNSAID)
    # A long story about themselves often has one clause that could be taken either way.
    if blame is Blame.PERHAPS_OURS and found.count(Blame.LIKELY_OWN) > found.count(blame):
        return Blame.UNCLEAR
    if blame is Blame.LIKELY_OURS and Blame.OWN in found:
        return Blame.PERHAPS_OURS
    if blame in (Blame.OURS, Blame.LIKELY_OURS) and matches("supposing", text):
        return Blame.PERHAPS_OURS
    is_contradicted = Blame.OWN in found or matches("no_fault", text)
    return Blame.LIKELY_OURS if blame is Blame.OURS and is_contradicted else blame


def _blame_in_clause(clause: str, situation: Situation) -> Blame:
    said = without_ids_and_dates(clause, situation)
    if matches("own_reason", said):
        return Blame.OWN
    if matches("no_fault", said):
        return Blame.LIKELY_OWN
    if matches("our_fault", said):
        return Blame.OURS
    if only_points(clause, situation):
        return Blame.UNSAID
    chances = classifier_of_reasons().classify(without("politeness", said))
    if chances.of("our_fault") >= (LIKELY if matches("blames_us", said) else ALMOST_SURE):
        return Blame.LIKELY_OURS
    if chances.of("our_fault") >= LIKELY:
        return Blame.PERHAPS_OURS
    if chances.of("our_fault") >= POSSIBLE:
        return Blame.UNCLEAR
    return Blame.LIKELY_OWN if chances.likeliest == "own_reason" else Blame.UNSAID
