"""Triage: rules, then the classifier, then the model. The main intent comes first."""

from dataclasses import replace
from typing import get_args

from agent.language.text import clauses
from agent.run import Run
from agent.situation import Situation
from agent.triage import rules
from agent.triage.by_model import ask_model
from agent.triage.classifier import Classifier, classifier_for
from agent.triage.intent import Intent, Want
from agent.triage.parts import parts_of, without_courtesies
from agent.triage.refund_intent import refund_intent
from agent.triage.refund_wording import mentions_refund, refund_want, without_denials
from agent.triage.wording import says
from db.records import Category

_MOST_INTENTS = 4
# How much more likely a category becomes when one of its own words is there.
_TOPIC_ODDS = 8


async def triage(run: Run) -> list[Intent]:
    situation = run.situation
    classifier = await classifier_for(situation.config.triage.examples)
    refund = rules.follows_up_a_refund(situation) or _about_a_refund(classifier, situation)
    if person := rules.needs_a_person(situation):
        acts = refund and refund.want in ("refund", "choice", "withdrawal")
        return [refund, person] if refund and acts else [person]

    parts = parts_of(without_courtesies(without_denials(situation.text))) or [("", False)]
    intents = _beside(refund, classifier, parts) if refund else _classify_parts(classifier, parts)
    main = intents[0]
    half_heard_demand = main.layer == "classifier" and main.want == "refund_hint"
    if run.has_model and main.text and (not main.is_sure or half_heard_demand):
        intents[0] = await ask_model(run, main)
    return intents


def _about_a_refund(classifier: Classifier, situation: Situation) -> Intent | None:
    """Judged on the whole message, since a later sentence can take back an earlier one."""
    text = situation.text
    by_rule, rest = refund_want(text), without_denials(text)
    if by_rule is None and rest != text and says("asks", rest) and not says("supposing", rest):
        text = rest  # "not a refund, but ..."
    chances = classifier.classify(without_courtesies(text))
    if by_rule == "refund":  # which other subjects in the message must not drown
        parts = clauses(text)
        alone = classifier.classify(" ".join(filter(mentions_refund, parts)))
        chances = max(chances, alone, key=lambda each: each["refund_demand"])
    intent = refund_intent(text, by_rule, chances)
    if intent and intent.layer == "classifier" and intent.want == "withdrawal":
        if rules.topics_of(rest) and says("asks", rest):
            return None
        if any(refund.is_open for refund in situation.refunds):
            return replace(intent, want="person")  # nothing is withdrawn on a guess
    return intent


def _beside(refund: Intent, classifier: Classifier, parts: list[tuple[str, bool]]) -> list[Intent]:
    """The refund, then whatever else is asked. Reasons for wanting it are not requests."""
    apart = [
        (part, marked)
        for part, marked in parts
        if len(parts) > 1
        and not mentions_refund(part)
        and (marked or says("asks", part))
        and rules.topics_of(part)
    ]
    rest = refund.text
    for part, _ in apart:  # their dates and amounts say nothing about which invoice
        for line in part.split("\n"):
            rest = rest.replace(line, "")
    return [replace(refund, text=rest), *_classify_parts(classifier, apart)]


def _classify_parts(classifier: Classifier, parts: list[tuple[str, bool]]) -> list[Intent]:
    """A part with no subject of its own, like "can you help?", belongs to its neighbour."""
    texts: list[str] = []
    for part, marked in parts:
        stands_alone = marked or bool(rules.topics_of(part))
        if texts and not (
            stands_alone and rules.topics_of(texts[-1]) and len(texts) < _MOST_INTENTS
        ):
            texts[-1] += f"\n{part}"
        else:
            texts.append(part)
    return [_classify(classifier, text) for text in texts]


def _classify(classifier: Classifier, text: str) -> Intent:
    """Among the categories other than refunds, which have been ruled on already."""
    if says("small_talk", text):
        return Intent("chitchat", "help", text)
    if says("says_nothing", text) or not any(map(str.isalpha, text)):
        return Intent("other", "help", text, confidence=0)
    topics, chances = rules.topics_of(text), classifier.classify(text)
    odds: dict[Category, float] = {
        category: chances[category] * (_TOPIC_ODDS if category in topics else 1)
        for category in get_args(Category)
        if category != "refund"
    }
    best = max(odds, key=odds.__getitem__)
    confidence = odds[best] / sum(odds.values())
    if best == "chitchat":  # taking a real question for small talk would drop it unanswered
        confidence **= 3 if says("asks", text) else 1.5
    elif best == "complaint":  # and handing one over is safe even if it is not one
        confidence **= 0.7
    want: Want = "person" if best == "complaint" else "help"
    return Intent(best, want, text, confidence, "rules" if topics == [best] else "classifier")
