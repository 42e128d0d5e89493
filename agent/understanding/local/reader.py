"""Reads a message: first as an answer to our question, then for refunds, then part by part."""

from dataclasses import replace

from agent.conversation.situation import Situation
from agent.language.patterns import matches, mentions_refund, without
from agent.language.text import clauses, normalise
from agent.understanding.local.classifier import LIKELY, Classifier
from agent.understanding.local.others import (
    about_a_purchase,
    is_another_matter,
    is_denial,
    questions_beside,
    read_others,
    with_the_named_purchase,
)
from agent.understanding.local.parts import parts_of
from agent.understanding.local.refunds import RefundTalk
from agent.understanding.local.replies import reply_to
from agent.understanding.meaning import Blame, Certainty, Kind, Request, Understanding

_ASKING = (Kind.QUESTION, Kind.ACCOUNT, Kind.REFUND_QUOTE, Kind.STATUS, Kind.WHY)


def read(situation: Situation, classifier: Classifier) -> Understanding:
    classifier = classifier if situation.has_only_invoices else classifier.for_a_shop()
    written = normalise(situation.words)
    text = without("courtesy", written).strip(" ,.。!~\n")
    if not any(map(str.isalnum, text)):
        return Understanding(situation.language, (_without_words(written, classifier),), "local")

    talk = RefundTalk(_without_other_matters(text), situation, classifier)
    question = situation.open_question
    answer = reply_to(question, talk) if question and question.is_about_money else None
    if answer and answer.kind is Kind.NO:
        requests = _no_and_the_rest(answer, text, situation, classifier)
    elif answer:
        requests = _with_its_question(answer, talk) + questions_beside(text, situation, classifier)
    else:
        requests = _afresh(text, talk)
    if matches("person", text):
        about_money = [each for each in requests if each.kind in (Kind.REFUND, Kind.WITHDRAW)]
        requests = [*about_money, Request(Kind.PERSON, "complaint", text)]
    return Understanding(situation.language, tuple(requests), "local")


def _without_words(written: str, classifier: Classifier) -> Request:
    if not any(map(str.isalpha, written)):
        return Request(Kind.UNSURE, "other", written)
    chances = classifier.classify(written)
    is_thanks = chances.of("thanks", "acknowledgement") > chances.of("greeting")
    return Request(Kind.THANKS if is_thanks else Kind.GREETING, "chitchat", written)


def _without_other_matters(text: str) -> str:
    """The dates and amounts of another question say nothing about which charge."""
    parts = parts_of(text)
    own = [part for part in parts if not (part.is_announced and is_another_matter(part.text))]
    return ". ".join(part.text for part in own) if 0 < len(own) < len(parts) else text


def _afresh(text: str, talk: RefundTalk) -> list[Request]:
    situation, classifier, refund = talk.situation, talk.classifier, talk.request
    is_a_claim = refund and refund.kind is Kind.POSSIBLE_REFUND and refund.blame is Blame.OURS
    if not (talk.demands or is_a_claim) and (own := about_a_purchase(text, situation)):
        return [own]
    if refund is None:
        requests = _about_a_waiting_refund(read_others(text, situation, classifier), talk)
        requests = with_the_named_purchase(requests, text, situation)
        return _with_its_question(requests[0], talk) + requests[1:]
    beside = questions_beside(text, situation, classifier)
    if beside and _is_only_story(refund, talk):
        return [replace(beside[0], is_aside=False), *beside[1:]]
    return _with_its_question(refund, talk) + beside


def _is_only_story(refund: Request, talk: RefundTalk) -> bool:
    """Beside a question on something else, a refund that is only mentioned is not the point."""
    is_asked_about = any(matches("question", c) and mentions_refund(c) for c in clauses(talk.text))
    is_live = any(each.is_open for each in talk.situation.refunds)
    if refund.kind in (Kind.WITHDRAW, Kind.STATUS):
        return not is_live and not is_asked_about
    return not (talk.demands or refund.charge.is_duplicate or is_asked_about)


def _about_a_waiting_refund(requests: list[Request], talk: RefundTalk) -> list[Request]:
    """What we cannot follow about a waiting refund may be its withdrawal, in unusual words."""
    text, situation = talk.text, talk.situation
    is_waiting = any(each.is_open for each in situation.refunds_here)
    is_about_it = mentions_refund(text) or matches("our_request", text)
    kind = requests[0].kind
    if not (is_waiting and kind in (Kind.QUESTION, Kind.UNSURE, Kind.NEVER_MIND)):
        return requests
    if matches("lets_it_stand", text) and not matches("question", text):
        return [Request(Kind.WAITING, "refund", text)]
    if kind is Kind.NEVER_MIND:
        return requests
    if is_about_it and not (matches("question", text) or talk.is_about_others):
        return [talk.as_request(Kind.WITHDRAW, Certainty.DOUBTFUL)]
    return requests


def _no_and_the_rest(
    no: Request, text: str, situation: Situation, classifier: Classifier
) -> list[Request]:
    """After "no" they often say what they wanted all along."""
    rest = ", ".join(each for each in clauses(text) if not (matches("no", each) or is_denial(each)))
    if not (matches("question", rest) or matches("need", rest)):
        return [no]
    requests = _afresh(rest, RefundTalk(rest, situation, classifier))
    asked = [replace(each, is_aside=True) for each in requests if each.kind in _ASKING]
    return asked if asked and asked[0].kind is Kind.REFUND_QUOTE else [no, *asked]


def _with_its_question(refund: Request, talk: RefundTalk) -> list[Request]:
    """The help centre says how long a refund takes, and what the rules are."""
    text, situation = refund.words, talk.situation
    rules = Request(Kind.QUESTION, "refund", text, question=text)
    aside = replace(rules, is_aside=True)
    arrival = replace(aside, question=situation.voice.say("search.refund_arrival"))
    questions = [each for each in clauses(text) if matches("question", each)]
    asks_when = any(_asks_how_long_it_takes(each, talk.classifier) for each in questions)
    has_one = bool(situation.refunds_here or any(each.is_open for each in situation.refunds))

    match refund.kind:
        case Kind.QUESTION | Kind.STATUS | Kind.NEWS if asks_when and has_one:
            return [replace(refund, kind=Kind.STATUS), arrival]
        case Kind.QUESTION if not refund.question:
            return [rules]
        case Kind.STATUS if has_one:
            return [refund, aside] if questions else [refund]
        case Kind.REFUND_QUOTE:
            return [refund, aside]
        case Kind.STATUS | Kind.REFUND | Kind.POSSIBLE_REFUND if asks_when:
            return [refund, arrival]
    return [refund]


def _asks_how_long_it_takes(question: str, classifier: Classifier) -> bool:
    """And not, say, how long their data is kept after a refund."""
    is_chasing = classifier.classify(question).of("refund_status", "news") >= LIKELY
    return matches("timing", question) and (
        is_chasing or classifier.has_only_words_of(question, "refund_status")
    )
