"""Triage: rules, then the classifier, then the model. The main intent comes first."""

import asyncio
from dataclasses import replace

from agent.run import Run
from agent.triage import rules
from agent.triage.by_model import ask_model
from agent.triage.classifier import Classifier, classifier_for
from agent.triage.intent import Intent, Want
from agent.triage.parts import parts_of, without_courtesies
from agent.triage.refund_wording import mentions_refund, without_denials
from agent.triage.wording import says
from db.records import Category

_MOST_INTENTS = 4
_WANTS: dict[Category, Want] = {"refund": "refund_question", "complaint": "person"}
# How much more likely a category becomes when one of its own words is there.
_TOPIC_ODDS = 8


async def triage(run: Run) -> list[Intent]:
    situation = run.situation
    refund, person = rules.about_a_refund(situation), rules.needs_a_person(situation)
    if person:
        acts = refund and refund.want in ("refund", "choice", "withdrawal")
        return [refund, person] if refund and acts else [person]

    text = situation.text if refund else without_denials(situation.text)
    parts = parts_of(without_courtesies(text)) or [("", False)]
    if refund:
        # Reasons for wanting a refund are not requests of their own.
        parts = [
            (part, marked)
            for part, marked in parts
            if not mentions_refund(part)
            and (marked or says("asks", part))
            and rules.topics_of(part)
        ]
        if not parts:
            return [refund]

    classifier = await asyncio.to_thread(classifier_for, situation.config.triage.examples)
    intents = _classify_parts(classifier, parts)
    if refund:
        rest = refund.text
        for part, _ in parts:  # their dates and amounts say nothing about which invoice
            for line in part.split("\n"):
                rest = rest.replace(line, "")
        others = [each for each in intents if each.category != "refund"]
        return [replace(refund, text=rest), *others]

    main = intents[0]
    # The classifier cannot tell a demand from a question, so a refund that it finds is in doubt.
    if run.has_model and main.text and (not main.is_sure or main.category == "refund"):
        intents[0] = await ask_model(run, main)
    return intents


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
    if says("small_talk", text):
        return Intent("chitchat", "help", text)
    topics = rules.topics_of(text)
    odds = {
        category: chance * (_TOPIC_ODDS if category in topics else 1)
        for category, chance in classifier.classify(text).items()
    }
    best = max(odds, key=odds.__getitem__)
    if says("says_nothing", text) or not any(map(str.isalpha, text)):
        return Intent("other", "help", text, confidence=0)
    want, confidence = _WANTS.get(best, "help"), odds[best] / sum(odds.values())
    if best == "chitchat":  # taking a real question for small talk would drop it unanswered
        confidence **= 3
    return Intent(best, want, text, confidence, "rules" if topics == [best] else "classifier")
