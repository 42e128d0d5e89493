"""Weighs the rules against the classifier on the one question where money is at stake.

The rules are exact but know only the wordings that were thought of. The classifier is broad but
cannot read grammar. So each may veto the other's demand.
"""

from collections.abc import Mapping
from dataclasses import replace

from agent.triage.examples import Label
from agent.triage.intent import Intent, Want
from agent.triage.refund_wording import rules_out_a_demand
from agent.triage.wording import says

WANTS: dict[Label, Want] = {
    "refund_demand": "refund",
    "refund": "refund_question",
    "refund_status": "refund_status",
    "refund_withdrawal": "withdrawal",
    "refund_denial": "withdrawal",
    "double_charge": "refund_hint",
}

_LIKELY, _SURE = 0.45, 0.7
_UNLIKELY = 0.25


def refund_intent(text: str, by_rule: Want | None, chances: Mapping[Label, float]) -> Intent | None:
    label = max(WANTS, key=chances.__getitem__)
    guess = Intent("refund", WANTS[label], text, sum(chances[each] for each in WANTS), "classifier")
    demand = 0 if rules_out_a_demand(text) else chances["refund_demand"]
    wonders = says("supposing", text) or says("only_asking", text)
    needed = _LIKELY if wonders else _SURE

    match by_rule:
        case "refund":
            is_firm = says("outright", text) or says("firm", text)
            seconded = chances["refund_demand"] + chances["double_charge"]
            if not is_firm and seconded < (_LIKELY if rules_out_a_demand(text) else _UNLIKELY):
                # Nothing is done on a guess, so a demand or a withdrawal is put to the customer.
                acts = guess.want in ("refund", "withdrawal")
                doubt = replace(guess, want="refund_hint") if acts else guess
                return doubt if guess.is_sure else None
        case "refund_question" if demand >= _LIKELY and guess.is_sure:
            return replace(guess, want="refund")
        case "refund_question" if label == "refund_status" and chances[label] >= _SURE:
            return guess
        case "refund_hint" if demand >= _SURE:
            return replace(guess, want="refund")
        case None if guess.confidence < needed or not says("about_money", text):
            return None
        case None if label == "refund_demand":
            if demand >= _SURE and says("giving_back", text):
                return replace(guess, want="refund")
            return replace(guess, want="refund_hint" if demand else "refund_question")
        case None if label == "refund_status" and not says("giving_back", text):
            return None
        case None:
            return guess
    return Intent("refund", by_rule, text)
