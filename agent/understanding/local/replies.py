"""How a message answers our open question: yes, no, or one of its choices.

It agrees only if all of it is an answer. "Yes, that worked" says yes to something else.
"""

from dataclasses import replace

from agent.language.patterns import matches
from agent.language.text import clauses, pattern
from agent.understanding.local.blame import blame_in
from agent.understanding.local.classifier import LIKELY
from agent.understanding.local.clues import only_points
from agent.understanding.local.refunds import RefundTalk
from agent.understanding.meaning import Blame, Certainty, Clues, Kind, Request
from db.tickets.conversation import About, OpenQuestion

_PLACES = [
    pattern(
        rf"""第[{han}{digit}](?!次)
           | (?:^|[退选要就\#]|no\.?_?|number_|option_){digit}(?:[.。号,_]|$|吧)
           | (?<!one_)(?<!\ba_)\b(?:{english})\b"""
    )
    for digit, (han, english) in enumerate(
        [
            ("一", "first|1st|former|top_one"),
            ("二", "second|2nd|latter"),
            ("三", "third|3rd"),
            ("四", "fourth|4th"),
            ("五", "fifth|5th"),
        ],
        start=1,
    )
]
_FIRST, _LAST = pattern("[上前]面|前者"), pattern(r"[下后]面|后者|最后|(?:last|bottom)_one")
_NOT_SO = pattern(r"^(?:不是的?|不算是?|也不是|no|nope|not_really)\W*$")


def reply_to(question: OpenQuestion, talk: RefundTalk) -> Request | None:
    """None if it is no answer."""
    if not talk.situation.mail.is_edge_clear:
        return None
    if question.about is About.WITHDRAWAL:
        return _to_a_withdrawal(talk)
    if question.offers_it_as_our_fault and (denial := _not_our_fault(talk)):
        return denial
    return _to_an_offer(question, talk)


def _not_our_fault(talk: RefundTalk) -> Request | None:
    """That is no "no" to the refund."""
    if any(matches(name, talk.text) for name in ("denial", "withdrawal", "not_yet", "correction")):
        return None
    request, stated = talk.as_request(Kind.REFUND, Certainty.DOUBTFUL), _statements(talk)
    says_no = bool(stated and _NOT_SO.search(stated[0]))
    if talk.blame is Blame.OWN and _is_all_an_answer(talk, stated[says_no:]):
        return talk.as_request(Kind.REFUND, Certainty.AGREED)
    if says_no and talk.blame not in (Blame.OURS, Blame.LIKELY_OURS):
        return replace(request, blame=Blame.OWN)
    if talk.blame is Blame.LIKELY_OWN and stated and not _says_yes(talk):
        return replace(request, blame=Blame.OWN)
    return None


def _to_a_withdrawal(talk: RefundTalk) -> Request | None:
    text, heard, stated = talk.text, talk.request, _statements(talk)
    kind = heard and heard.kind
    if heard and kind is Kind.REFUND and (heard.amount or heard.share or heard.replaces):
        return heard
    if matches("lets_it_stand", text) or talk.demands:
        return Request(Kind.NO, "refund", text)
    is_plain = heard and (heard.certainty is Certainty.PLAIN or _opens_with_yes(talk))
    if heard and kind is Kind.WITHDRAW and is_plain:
        return replace(heard, certainty=Certainty.AGREED)
    if _says_no(talk) and not matches("denial", text):
        return Request(Kind.NO, "refund", text)
    if not stated or matches("not_yet", text) or matches("supposing", text):
        return None
    says_so = any(matches("takes_back", each) for each in stated[:2])
    is_all_yes = all(_is_yes_or_okay(each) for each in stated) and _says_yes(talk)
    if is_all_yes or (says_so and talk.situation.has_just_asked):
        return talk.as_request(Kind.WITHDRAW, Certainty.AGREED)
    return talk.as_request(Kind.WITHDRAW, Certainty.DOUBTFUL) if _opens_with_yes(talk) else None


def _to_an_offer(question: OpenQuestion, talk: RefundTalk) -> Request | None:
    text, stated = talk.text, _statements(talk)
    if not (stated or talk.demands):
        return None
    agreed = _what_they_pick(question, talk)
    doubtful = replace(agreed, certainty=Certainty.DOUBTFUL)
    says_which = bool(agreed.charge or agreed.kept or agreed.amount or agreed.share)
    # What they take back may be just the refund that this one replaces, or another charge's.
    about_this = [each for each in stated if not talk.spares_another(each)]
    backs_off = any(matches("denial", each) or matches("withdrawal", each) for each in about_this)
    if question.replaces and _opens_with_yes(talk) and (agreed.amount or agreed.charge):
        return agreed
    if talk.demands_last and not (backs_off or talk.is_about_others):
        return agreed
    if backs_off or matches("not_yet", text) or _says_no(talk):
        if talk.demands or (says_which and _is_all_an_answer(talk, stated[1:]) and not backs_off):
            return doubtful
        is_digressing = matches("question", text) and not (backs_off or _says_no(talk))
        return None if is_digressing else Request(Kind.NO, "refund", text)
    if _is_all_an_answer(talk, stated):
        if any(matches("go_ahead", each) for each in stated):
            return agreed
        if says_which or _says_yes(talk) or _settles_the_cause(question, talk):
            return doubtful if question.about is About.OFFER else agreed
    is_an_attempt = talk.situation.has_just_asked and not matches("question", text)
    is_an_attempt |= any(only_points(each, talk.situation) for each in stated) and says_which
    return doubtful if is_an_attempt and (says_which or _opens_with_yes(talk)) else None


def _what_they_pick(question: OpenQuestion, talk: RefundTalk) -> Request:
    """Words that point at a place in our list come before any other clue."""
    agreed = talk.as_request(Kind.REFUND, Certainty.AGREED)
    ids = [choice.invoice_id for choice in question.choices]
    pointing = ", ".join(each for each in _statements(talk) if only_points(each, talk.situation))
    if len(ids) < 2:
        return agreed
    if _LAST.search(pointing):
        picked = [ids[-1]]
    elif _FIRST.search(pointing):
        picked = [ids[0]]
    else:
        picked = [each for each, place in zip(ids, _PLACES, strict=False) if place.search(pointing)]
    return replace(agreed, charge=Clues(ids=tuple(picked))) if picked else agreed


def _statements(talk: RefundTalk) -> list[str]:
    return [clause for clause in clauses(talk.text) if not matches("question", clause)]


def _is_all_an_answer(talk: RefundTalk, stated: list[str]) -> bool:
    return all(
        _is_yes_or_okay(each)
        or only_points(each, talk.situation)
        or talk.spares_another(each)
        or _gives_the_cause(each, talk)
        or _gives_it_up(each, talk)
        for each in stated
    )


def _gives_the_cause(clause: str, talk: RefundTalk) -> bool:
    situation, question = talk.situation, talk.situation.open_question
    if situation.has_only_invoices and not situation.config.minds_the_cause("invoice"):
        return False
    if any(matches(name, clause) for name in ("our_fault", "own_reason", "no_fault")):
        return True
    if not (question and question.names_both_causes):
        return False
    blame = blame_in(clause, situation)
    if blame is Blame.LIKELY_OWN:  # which is at odds with a yes to "Is the fault ours?"
        return talk.blame is Blame.OWN or not question.offers_it_as_our_fault
    return blame in (Blame.LIKELY_OURS, Blame.PERHAPS_OURS)


def _settles_the_cause(question: OpenQuestion, talk: RefundTalk) -> bool:
    return question.names_both_causes and talk.blame in (Blame.OURS, Blame.LIKELY_OURS, Blame.OWN)


def _gives_it_up(clause: str, talk: RefundTalk) -> bool:
    """After a mere "OK", 不要了 could be said of the refund."""
    is_after_yes = matches("yes", clauses(talk.text)[0])
    return is_after_yes and matches("gives_it_up", clause) and not talk.situation.has_only_invoices


def _is_yes_or_okay(clause: str) -> bool:
    return matches("yes", clause) or matches("okay", clause)


def _says_yes(talk: RefundTalk) -> bool:
    """After a digression, "OK" only acknowledges our last answer."""
    if any(matches("yes", each) for each in _statements(talk)):
        return True
    return _opens_with_yes(talk) and not matches("question", talk.text)


def _opens_with_yes(talk: RefundTalk) -> bool:
    return talk.situation.has_just_asked and _is_yes_or_okay(clauses(talk.text)[0])


def _says_no(talk: RefundTalk) -> bool:
    opening = clauses(talk.text)[0]
    if matches("no", opening) and not matches("question", opening):
        return True
    if any(_gives_it_up(each, talk) for each in _statements(talk)):
        return False
    return talk.classifier.classify(talk.text).of("no", "never_mind") >= LIKELY
