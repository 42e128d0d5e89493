"""How plainly some words ask for an action, or answer our question about one, with no model."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from agent.conversation.situation import Situation
from agent.knowledge.terms import is_everyday
from agent.language.patterns import matches, speaks_of_returning, without
from agent.language.text import clauses, normalise
from agent.sections.actions import ActionSettings
from agent.understanding.abilities import Match, forbids, naming_words
from agent.understanding.arguments import converted, dictated_in, heard_in
from agent.understanding.meaning import Certainty, Kind, Request
from db.tickets.conversation import About, OpenQuestion

_HEDGES = ("supposing", "hearsay", "not_yet", "quotation")
_SECOND_THOUGHTS = ("correction", "not_yet", "tells_of_it")


def certainty_of(clause: str, match: Match) -> Certainty | None:
    """How plainly a clause that speaks of an action asks for it. None if it does not."""
    clause = without("can_or_cannot", clause)
    is_an_order = matches("asks_us_to", clause) or clause.startswith("do not ")
    if matches("how_to", clause) or (matches("question", clause) and not is_an_order):
        return None
    if match.is_only_named and not matches("wants_it_done", clause):
        return None
    if matches("tells_of_it", clause) and not matches("tells_of_it", normalise(match.phrase)):
        return None
    if forbids(clause) != forbids(match.phrase):
        return None
    # One more word can turn a "don't" round, and two can make a story of an order.
    spare = 0 if forbids(clause) else 4 if is_an_order else 1
    says_more = len(naming_words(clause)) > len(naming_words(match.phrase)) + spare
    is_doubtful = says_more or _is_hedged(clause) or other_subjects(clause, match)
    return Certainty.PLAIN if match.is_spelt_out and not is_doubtful else Certainty.DOUBTFUL


def other_subjects(clause: str, match: Match) -> list[str]:
    """What it names that the action's own phrases do not."""
    known = match.ability.vocabulary
    return [each for each in naming_words(clause) if each not in known and not is_everyday(each)]


def asked_in(said: Sequence[str], place: int, match: Match, situation: Situation) -> Request | None:
    """A customer's request, in the clause at this place."""
    clause, later, action = said[place], said[place + 1 :], match.ability.action
    is_supposed = matches("supposing", clause) and any(matches("question", each) for each in later)
    # In "don't renew next month. Where do I turn it off?", they mean to do it themselves.
    same_matter = takewhile(lambda each: not matches("new_subject", each), later)
    asks_how = any(
        matches("how_to", each) and len(other_subjects(each, match)) <= 1 for each in same_matter
    )
    certainty = certainty_of(clause, match)
    if not (action and certainty) or is_supposed or asks_how or matches("somebody_elses", clause):
        return None

    arguments, is_sure = heard_in(", ".join(said[place:]), action)
    if dictated := dictated_in(situation.words, action):
        arguments, is_sure = dictated, False
    elif not match.is_spelt_out and other_subjects(clause, match):
        return None  # such as the address for returns
    # After another clause, a mere statement may be the second half of a threat.
    before = [each for each in said[:place] if not matches("okay", each)]
    may_be_a_threat = before and (_is_hedged(before[-1]) or not matches("asks_us_to", clause))
    takes_it_back = any(matches(name, each) for each in later for name in _SECOND_THOUGHTS)
    if may_be_a_threat or takes_it_back or not (is_sure and situation.mail.is_edge_clear):
        certainty = Certainty.DOUBTFUL
    return Request(
        Kind.ACTION, "account", clause, certainty, ability=action.name, arguments=arguments
    )


def bare_answer(question: OpenQuestion, text: str, situation: Situation) -> Request | None:
    """A yes or a no that is all of the message needs no model to read it."""
    if question.about not in (About.ACTION, About.ACTION_WITHDRAWAL):
        return None
    withdraws, said = question.about is About.ACTION_WITHDRAWAL, clauses(text)
    kind = Kind.ACTION_WITHDRAW if withdraws else Kind.ACTION
    answer = Request(kind, "account", text, Certainty.AGREED, ability=question.ability)
    if not (said and situation.mail.is_edge_clear) or matches("question", text):
        return None
    agreeing = ("yes", "okay", "takes_back") if withdraws else ("yes", "okay")
    is_a_yes = all(any(matches(name, each) for name in agreeing) for each in said)
    if is_a_yes and not question.expects and not speaks_of_returning(text):
        return answer
    return replace(answer, kind=Kind.ACTION_NO) if matches("bare_no", text) else None


def longer_answer(
    question: OpenQuestion, action: ActionSettings, text: str, situation: Situation
) -> Request | None:
    """Whatever is doubtful in it is read back to them."""
    answer = Request(Kind.ACTION, "account", text, Certainty.DOUBTFUL, ability=action.name)
    wanted = question.expects if question.expects in action.arguments else None
    if matches("question", text):
        return None
    if wanted and not action.is_a_number(wanted) and "enum" not in action.arguments[wanted]:
        whole = {wanted: converted(action, wanted, situation.words)}
        return replace(answer, arguments=dictated_in(situation.words, action) or whole)
    heard, is_sure = heard_in(text, action)
    if heard:
        is_only_that = (is_sure or text.isdigit()) and len(naming_words(text)) <= 2
        is_plain = wanted and is_only_that and not forbids(text)
        certainty = Certainty.PLAIN if is_plain else Certainty.DOUBTFUL
        return replace(answer, arguments=heard, certainty=certainty)
    opening = next(iter(clauses(text)), "")
    if matches("bare_no", opening):
        return replace(answer, kind=Kind.ACTION_NO)
    is_an_attempt = (
        any(map(str.isdigit, text)) or matches("yes", opening) or matches("okay", opening)
    )
    return answer if is_an_attempt else None


def _is_hedged(clause: str) -> bool:
    stated = without("politeness", clause).removeprefix("以后")  # which there means "from now on"
    return any(matches(hedge, stated) for hedge in _HEDGES)
