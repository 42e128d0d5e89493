"""The local reader's view of the company's actions and skills. It is sure only of plain words."""

from collections.abc import Sequence
from dataclasses import replace

from agent.conversation.situation import Situation
from agent.knowledge.terms import is_everyday
from agent.language.patterns import matches, speaks_of_returning, without
from agent.language.text import clauses, normalise
from agent.sections.actions import ActionSettings
from agent.understanding.abilities import (
    Ability,
    Match,
    closest,
    forbids,
    naming_words,
    open_in,
    recognised,
)
from agent.understanding.arguments import converted, dictated_in, heard_in
from agent.understanding.meaning import ABOUT_ABILITIES, Certainty, Kind, Request, Understanding
from db.tickets.conversation import About, OpenQuestion

_MOST_CLAUSES = 12
_HEDGES = ("supposing", "hearsay", "not_yet", "quotation")


async def with_abilities(situation: Situation, read: Understanding) -> Understanding:
    """What the readers made of a message, once the company's own abilities are counted in."""
    abilities = open_in(situation)
    settled = situation.message.request
    if not abilities or situation.reissues or (settled and settled.demands_refund):
        return read
    text = without("courtesy", normalise(situation.words)).strip(" ,.。!~\n")
    question = situation.open_question
    if question and (answer := _bare_answer(question, text, situation)):
        return replace(read, requests=(answer,))
    if name := _claimed_by_a_skill(situation, text, abilities, read):
        return replace(read, requests=(Request(Kind.SKILL, "other", text, ability=name),))
    if read.reader == "local" and (found := await _read(situation, text, abilities, read)):
        return replace(read, requests=_beside(found, read, text, situation))
    requests = [_about_their_action(each, situation) for each in read.requests]
    further = [each for each in requests if each.kind in ABOUT_ABILITIES][1:]
    if further:  # one is dealt with, and a person gets the rest
        rest = Request(Kind.PERSON, "other", further[0].words)
        requests = [*(each for each in requests if each not in further), rest]
    return replace(read, requests=tuple(requests))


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
    is_plain = match.is_spelt_out and not (says_more or _is_hedged(clause))
    return Certainty.PLAIN if is_plain else Certainty.DOUBTFUL


def _is_hedged(clause: str) -> bool:
    stated = without("politeness", clause).removeprefix("以后")  # which there means "from now on"
    return any(matches(hedge, stated) for hedge in _HEDGES)


def _bare_answer(question: OpenQuestion, text: str, situation: Situation) -> Request | None:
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
    # 不续了 begins like a no, and is a yes to cancelling.
    is_a_no = matches("bare_no", said[0]) and not any(map(str.isdigit, text))
    if is_a_no and len(said) == 1:
        return replace(answer, kind=Kind.ACTION_NO)
    return None


def _claimed_by_a_skill(
    situation: Situation, text: str, abilities: Sequence[Ability], read: Understanding
) -> str | None:
    """No skill can take a message that is about a refund, or that calls for a person."""
    # Without a refund's words, the local reader has only guessed at one, as from a sum.
    is_read_as_one = read.reader == "model" and read.of_kind(Kind.REFUND, Kind.WITHDRAW)
    if speaks_of_returning(text) or is_read_as_one or read.of_kind(Kind.PERSON):
        return None
    return recognised(situation.words, abilities, situation.skill_memory)


async def _read(
    situation: Situation, text: str, abilities: Sequence[Ability], read: Understanding
) -> Request | None:
    said = clauses(text)[:_MOST_CLAUSES]
    question = situation.open_question
    skills = [each for each in abilities if each.goes_by_examples]
    is_about_money = speaks_of_returning(text) or matches("duplicate", text)
    if not is_about_money and (match := await closest(text, skills)):
        return Request(Kind.SKILL, "other", text, ability=match.ability.name)
    actions = [each for each in abilities if each.action]
    for place, clause in enumerate(said):
        match = await closest(clause, actions)
        request = match and _asked_in(said, place, match, situation)
        # Beside a refund, only what is plain is worth a second card or a second question.
        if request and (request.certainty is Certainty.PLAIN or not is_about_money):
            return request
    if is_about_money or read.of_kind(Kind.PERSON):
        return None
    if question and question.about is About.ACTION:
        action = situation.config.action_named(question.ability)
        return _answer_to(question, action, text, situation) if action else None
    return _change_of_mind(text, actions, situation)


def _asked_in(
    said: Sequence[str], place: int, match: Match, situation: Situation
) -> Request | None:
    """In the clause at this place."""
    clause, later, action = said[place], said[place + 1 :], match.ability.action
    is_supposed = matches("supposing", clause) and any(matches("question", each) for each in later)
    if is_supposed or matches("somebody_elses", clause):
        return None
    certainty = certainty_of(clause, match)
    # In "don't renew next month. Where do I turn it off?", they mean to do it themselves.
    if action is None or certainty is None or any(_asks_how(each, match) for each in later):
        return None
    is_waiting = any(each.name == action.name and each.is_open for each in situation.actions)
    if is_waiting and certainty is Certainty.DOUBTFUL:
        return None
    takes_it_back = any(
        matches(name, each) for each in later for name in ("correction", "not_yet", "tells_of_it")
    )
    arguments = heard_in(", ".join(said), action)
    if dictated := dictated_in(situation.words, action):  # which we read back to them
        arguments, certainty = dictated, Certainty.DOUBTFUL
    is_in_other_units = not dictated and bool(arguments) and matches("longer_unit", ", ".join(said))
    # After another clause, a mere statement may be the second half of a threat.
    before = [each for each in said[:place] if not matches("okay", each)]
    may_be_a_threat = before and (_is_hedged(before[-1]) or not matches("asks_us_to", clause))
    if (
        may_be_a_threat
        or takes_it_back
        or _subjects(clause, match)
        or not situation.mail.is_edge_clear
    ):
        certainty = Certainty.DOUBTFUL
    return Request(
        Kind.ACTION,
        "account",
        clause,
        certainty,
        ability=action.name,
        arguments={} if is_in_other_units else arguments,
    )


def _subjects(clause: str, match: Match) -> list[str]:
    """What it names that the action's own phrases do not."""
    known = match.ability.vocabulary
    return [each for each in naming_words(clause) if each not in known and not is_everyday(each)]


def _asks_how(clause: str, match: Match) -> bool:
    return matches("how_to", clause) and len(_subjects(clause, match)) <= 1


def _answer_to(
    question: OpenQuestion, action: ActionSettings, text: str, situation: Situation
) -> Request | None:
    answer = Request(Kind.ACTION, "account", text, Certainty.DOUBTFUL, ability=action.name)
    if matches("question", text):
        return None
    is_free_text = (
        question.expects in action.arguments
        and action.type_of(question.expects) in ("string", "boolean")
        and "enum" not in action.arguments[question.expects]
    )
    if is_free_text:  # which we read back to them
        value = converted(action, question.expects, situation.words)
        given = dictated_in(situation.words, action) or {question.expects: value}
        return replace(answer, arguments=given)
    if heard := heard_in(text, action):
        if matches(
            "longer_unit", text
        ):  # read back, since "2 weeks" may not be the 2 that it needs
            return replace(answer, arguments=heard)
        is_only_that = bool(question.expects) and len(naming_words(text)) <= 2
        is_sure = is_only_that and not matches("forbids", text)
        return replace(
            answer, arguments=heard, certainty=Certainty.PLAIN if is_sure else answer.certainty
        )
    opening = next(iter(clauses(text)), "")
    if matches("bare_no", opening):
        return replace(answer, kind=Kind.ACTION_NO)
    return answer if matches("yes", opening) or matches("okay", opening) else None


def _change_of_mind(text: str, actions: Sequence[Ability], situation: Situation) -> Request | None:
    """Words that turn against a waiting action get a question."""
    waiting = {each.name for each in situation.actions_here if each.state == "pending"}
    turns_against = matches("calls_it_off", text) or matches("forbids", text)
    for each in actions if turns_against and not matches("question", text) else ():
        if each.name in waiting and each.vocabulary & set(naming_words(text)):
            return Request(
                Kind.ACTION_WITHDRAW, "account", text, Certainty.DOUBTFUL, ability=each.name
            )
    return None


def _beside(
    found: Request, read: Understanding, text: str, situation: Situation
) -> tuple[Request, ...]:
    """The other requests that stand. The rest were the reader's guesses at these same words."""
    rest = text.replace(found.words, " ")
    question = situation.open_question
    is_about_money = speaks_of_returning(rest) or matches("duplicate", rest)
    is_about_money |= bool(question and question.is_about_money and len(clauses(text)) > 1)

    def stands(request: Request) -> bool:
        if request.kind in (Kind.QUESTION, Kind.ACCOUNT):
            return matches("question", rest)
        return request.kind is Kind.PERSON or (
            is_about_money and request.kind not in (Kind.UNSURE, Kind.CHAT)
        )

    return (*filter(stands, read.requests), found)


def _about_their_action(request: Request, situation: Situation) -> Request:
    """With no refund to speak of, "any news?" and "never mind" are about the ticket's action."""
    here = situation.actions_here
    if not here or any(each.is_open for each in situation.refunds_here):
        return request
    is_about_a_refund = speaks_of_returning(normalise(situation.words))
    latest = replace(request, category="account", ability=here[-1].name)
    match request.kind:
        case Kind.STATUS | Kind.NEWS | Kind.WAITING if not is_about_a_refund:
            return replace(latest, kind=Kind.ACTION_STATUS)
        case Kind.WITHDRAW if not is_about_a_refund:
            return replace(latest, kind=Kind.ACTION_WITHDRAW)
        case Kind.NEVER_MIND if here[-1].state == "pending":
            return replace(latest, kind=Kind.ACTION_WITHDRAW, certainty=Certainty.DOUBTFUL)
    return request
