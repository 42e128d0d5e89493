"""Reads what is not about a refund: questions, small talk and calls for a person."""

from dataclasses import replace

from agent.conversation.situation import Situation
from agent.knowledge.choosing.question import tells_of_trouble
from agent.knowledge.terms import words
from agent.language.dates import period_in
from agent.language.patterns import matches, mentions_refund, without
from agent.language.text import clauses, normalise
from agent.understanding.local.classifier import (
    ALMOST_SURE,
    CONCEIVABLE,
    LIKELY,
    POSSIBLE,
    Chances,
    Classifier,
)
from agent.understanding.local.clues import clues_in, only_points, without_ids_and_dates
from agent.understanding.local.parts import parts_of
from agent.understanding.meaning import Clues, Kind, LookUp, Request
from db.tickets.turns import Category

_TOPICS: tuple[Category, ...] = ("billing", "invoice", "bug", "account", "other")
_LOOK_UPS = {
    "my_total": LookUp.TOTAL,
    "my_renewal": LookUp.SUBSCRIPTIONS,
    "my_plan": LookUp.SUBSCRIPTIONS,
    "my_invoices": LookUp.INVOICES,
    "my_failed_payment": LookUp.FAILED_PAYMENT,
}
_OPEN_TO_A_LOOK_UP = (Kind.QUESTION, Kind.ACCOUNT, Kind.NEWS, Kind.UNSURE)
# What is said with nothing asked.
_REMARKS = {
    "greeting": Kind.GREETING,
    "thanks": Kind.THANKS,
    "goodbye": Kind.GOODBYE,
    "acknowledgement": Kind.GOODBYE,
    "yes": Kind.GOODBYE,
    "no": Kind.GOODBYE,
    "refund_denial": Kind.GOODBYE,
    "waiting": Kind.WAITING,
    "never_mind": Kind.NEVER_MIND,
}


def read_others(text: str, situation: Situation, classifier: Classifier) -> list[Request]:
    # What is left of "I don't want a refund, only a receipt" is about a receipt.
    rest = text
    for denial in filter(is_denial, clauses(text)):
        rest = rest.replace(denial, "")
    if not any(map(str.isalnum, rest)):
        return [Request(Kind.NEVER_MIND, "chitchat", text)]
    if whole := _as_a_whole(rest, situation, classifier):
        return [whole]
    requests: list[Request] = []
    for part in parts_of(rest):
        earlier = requests[-1].question if requests else situation.subject.question
        request = _question(part.text, classifier.classify(part.text), situation, earlier)
        stands_alone = part.is_announced or (part.text.endswith("?") and len(words(part.text)) > 2)
        requests.append(replace(request, is_aside=bool(requests) and not stands_alone))
    # Before "anyway" there may be only a story.
    if len(requests) > 1 and not matches("question", requests[0].words):
        requests[0] = replace(requests[0], is_aside=True)
    return requests


def questions_beside(text: str, situation: Situation, classifier: Classifier) -> list[Request]:
    """Those in a message about a refund. Reasons for wanting one are not questions."""
    asked = []
    for part in parts_of(text):
        rest = [each for each in clauses(part.text) if is_another_matter(each)]
        questions = [each for each in rest if matches("question", each)]
        asking = ", ".join(rest if part.is_announced else questions)
        if len(words(asking)) < 2 or not (questions or is_another_matter(part.text)):
            continue
        chances = classifier.classify(asking)
        if chances.of(*_TOPICS, *_LOOK_UPS) >= LIKELY:
            request = _question(asking, chances, situation, situation.subject.question)
            asked.append(replace(request, is_aside=not part.is_announced))
    return asked


def about_a_purchase(text: str, situation: Situation) -> Request | None:
    """Where their parcel is, or what is left of their package."""
    kinds = {charge.kind for charge in situation.charges}
    if situation.has_only_invoices:
        return None
    clues = clues_in(text, situation)
    is_parcel = matches("my_parcel", text) or _asks_after_shipping(text, clues)
    is_general = matches("supposing", text) or (matches("how_to", text) and not is_parcel)
    is_chasing = mentions_refund(text) and any(each.is_open for each in situation.refunds)
    is_only_an_id = clues.ids and not any(map(str.isalpha, without_ids_and_dates(text, situation)))
    asks = matches("question", text) or matches("need", text) or tells_of_trouble(text)
    if is_general or is_chasing or not (asks or clues.ids):
        return None
    asking = Request(Kind.ACCOUNT, "order", text, question=text, charge=clues)
    if "order" in kinds and (is_parcel or (is_only_an_id and not situation.last_turn)):
        return replace(asking, look_up=LookUp.ORDERS)
    if "package" in kinds and matches("my_balance", text):
        return replace(asking, look_up=LookUp.PACKAGES, category="billing")
    return None


def _asks_after_shipping(text: str, clues: Clues) -> bool:
    """In "It arrived broken, what now?" the arrival is only the story."""
    asking = (each for each in clauses(text) if clues.ids or matches("question", each))
    is_more = mentions_refund(text) or matches("our_fault", text)
    is_named = bool(clues.ids or clues.items)
    return is_named and not is_more and any(matches("shipping", each) for each in asking)


def with_the_named_purchase(
    requests: list[Request], text: str, situation: Situation
) -> list[Request]:
    """Whoever gives an id is told what the books say of it. What else they want still stands."""
    if situation.has_only_invoices or requests[0].kind not in _OPEN_TO_A_LOOK_UP:
        return requests
    ids = clues_in(text, situation).ids
    kinds = {each.kind for each in situation.charges if each.id in ids}
    if not kinds - {"invoice"}:
        return requests
    look_up = LookUp.ORDERS if "order" in kinds else LookUp.PACKAGES
    own = Request(Kind.ACCOUNT, "order", text, question=text, charge=Clues(ids), look_up=look_up)
    wants_no_more = only_points(without("just_asking", text), situation)
    return [own] if wants_no_more else [own, *(r for r in requests if r.kind is Kind.QUESTION)]


def is_another_matter(text: str) -> bool:
    return not mentions_refund(text) and not matches("duplicate", text)


def is_denial(clause: str) -> bool:
    return (
        matches("denial", clause)
        or matches("withdrawal", clause)
        or matches("lets_it_stand", clause)
    )


def _as_a_whole(text: str, situation: Situation, classifier: Classifier) -> Request | None:
    """A message that is no question for the help centre."""
    chances, last = classifier.classify(text), situation.last_turn
    label, asks = chances.likeliest, matches("question", text)
    if chances.of("complaint", "person") >= LIKELY:
        return Request(Kind.PERSON, "complaint", text)
    if last and last.outcome == "declined" and matches("why", text):
        return Request(Kind.WHY, "refund", text)
    least = POSSIBLE if tells_of_trouble(text) and not asks else LIKELY
    if last and last.outcome == "answered" and chances.of("not_helped") >= least:
        return Request(Kind.NOT_HELPED, last.category, text)
    if _asks_for_news(chances, situation):
        return Request(Kind.NEWS, "refund" if situation.refunds_here else "other", text)
    is_only_a_statement = not asks and chances.of(*_TOPICS, *_LOOK_UPS) < ALMOST_SURE
    if (
        is_only_a_statement
        and _awaits_an_answer(situation)
        and chances.of("thanks", "goodbye") < POSSIBLE
    ):
        return Request(Kind.UNSURE, "other", text)
    if chances.of("greeting", "chitchat") >= LIKELY and label in ("greeting", "chitchat"):
        return Request(_REMARKS.get(label, Kind.CHAT), "chitchat", text)
    if not asks and (remark := _remark(text, chances, situation, classifier)):
        return Request(remark, "chitchat", text)
    is_follow_up = bool(situation.subject.question) and (asks or tells_of_trouble(text))
    if not is_follow_up and (not words(text) or chances.of("vague", "not_helped") >= LIKELY):
        return Request(Kind.UNSURE, "other", text)
    return None


def _awaits_an_answer(situation: Situation) -> bool:
    question = situation.open_question
    return bool(question and question.is_about_money) and situation.has_just_asked


def _asks_for_news(chances: Chances, situation: Situation) -> bool:
    """It is likelier when there is something to wait for, and unlikely after a plain answer."""
    chance, last = chances.of("news", "refund_status"), situation.last_turn
    if situation.refunds_here or (last and last.outcome == "escalated"):
        return chance >= max(POSSIBLE, chances.of(*_TOPICS))
    return chance >= LIKELY and not situation.subject.question


def _remark(
    text: str, chances: Chances, situation: Situation, classifier: Classifier
) -> Kind | None:
    if chances.of(*_REMARKS) >= LIKELY and chances.of("never_mind") >= POSSIBLE:
        return _REMARKS[max(_REMARKS, key=chances.of)]
    with_courtesies = classifier.classify(normalise(situation.words))
    if matches("need", text) and chances.of(*_TOPICS, *_LOOK_UPS) >= CONCEIVABLE:
        return None
    if max(each.of(*_REMARKS) for each in (chances, with_courtesies)) >= LIKELY:
        return _REMARKS[max(_REMARKS, key=with_courtesies.of)]
    # "OK, I'll ask my partner" needs no answer, whatever it goes on to say.
    is_acknowledging = situation.last_turn and matches("okay", clauses(text)[0])
    is_content = not tells_of_trouble(text) and chances.of(*_TOPICS) < ALMOST_SURE
    return Kind.GOODBYE if is_acknowledging and is_content else None


def _question(text: str, chances: Chances, situation: Situation, earlier: str) -> Request:
    request = Request(
        Kind.QUESTION,
        chances.likeliest_category(*_TOPICS),
        text,
        question=text,
        follows=earlier,
        is_on_topic=chances.of("off_topic", "chitchat") < POSSIBLE,
    )
    if chances.of(*_LOOK_UPS) < LIKELY or matches("how_to", text):
        return request
    return replace(
        request,
        kind=Kind.ACCOUNT,
        category="billing",
        look_up=_LOOK_UPS[max(_LOOK_UPS, key=chances.of)],
        charge=Clues(period=period_in(text, situation.today)),
    )
