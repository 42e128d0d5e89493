"""Tells a demand for a refund from the many other ways of mentioning one.

Each clause is read by itself, and only an outright demand can lead to a proposal.
"""

from typing import Literal

from agent.language.text import clauses, sentences
from agent.triage.intent import Want
from agent.triage.wording import before, says, without

Reading = Literal["demand", "label", "question", "status", "withdrawal", "negation"]

_LONGEST_LABEL = 40


def claims_duplicate(text: str) -> bool:
    return says("duplicate", text)


def mentions_money_back(text: str) -> bool:
    return says("refund", without("not_money", text))


def mentions_refund(text: str) -> bool:
    return mentions_money_back(text) or claims_duplicate(text)


def without_denials(text: str) -> str:
    """What is left of "I don't want a refund, only a receipt" is about a receipt."""
    for clause in clauses(text):
        if says("negation", clause) and len(clause) < 40:
            text = text.replace(clause, "")
    return text


def rules_out_a_demand(text: str) -> bool:
    """The grammar of a denial, a supposition or a question, which a bag of words cannot see."""
    text = without("if_possible", text)
    if any(says(name, text) for name in ("negation", "withdrawal", "only_asking", "supposing")):
        return True
    parts = clauses(text)
    about_it = [part for part in parts if mentions_money_back(part)] or parts
    return all(says("open_question", part) or says("once_meant", part) for part in about_it)


def refund_want(text: str) -> Want | None:
    """What normalised text wants where refunds are concerned, if anything."""
    text = without("if_possible", without("no_request", without("not_money", text)))
    readings = [reading for sentence in sentences(text) for reading in _read_sentence(sentence)]
    # People change their minds in mid-message, so the last word on it counts.
    decisive = [reading for reading in readings if reading in ("demand", "withdrawal")]
    if decisive and decisive[-1] == "withdrawal":
        return "withdrawal"
    if decisive:
        return "refund_question" if says("only_asking", text) else "refund"
    if "status" in readings:
        return "refund_status"
    if claims_duplicate(text):
        asks = "label" in readings or (says("put_it_right", text) and not rules_out_a_demand(text))
        return "refund" if asks and "negation" not in readings else "refund_hint"
    if "question" in readings:
        return "refund_question"
    if "label" in readings and "negation" not in readings:
        return "refund_question" if says("only_asking", text) else "refund"
    return None


def _read_sentence(sentence: str) -> list[Reading]:
    readings: list[Reading] = []
    supposing = False
    for clause in clauses(sentence):
        # In "refund it if you must", the request has been made before the condition comes.
        supposing |= says("supposing", clause) and not says("outright", before("supposing", clause))
        if says("refund", clause) and not says("thanks", clause):
            reading = _read_clause(clause)
            readings.append("question" if supposing and reading in ("demand", "label") else reading)
    return readings


def _read_clause(clause: str) -> Reading:
    if says("withdrawal", clause):
        return "question" if says("about_the_rules", clause) else "withdrawal"
    if says("once_meant", clause):
        return "question"
    if says("outright", before("about_the_rules", clause)):
        return "demand"
    if says("status", clause) or says("in_the_past", clause):
        return "status"
    if says("negation", clause):
        return "negation"
    if says("about_the_rules", clause):
        return "question"
    if says("known_refund", clause):
        return "status"
    if says("polite_request", clause):
        return "demand"
    if says("question", clause):
        return "question"
    if says("demand", clause):
        return "demand"
    # A label is a demand only if nothing else in the message says otherwise.
    return "label" if len(clause) <= _LONGEST_LABEL and says("label", clause) else "question"
