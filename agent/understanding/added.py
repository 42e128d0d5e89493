"""Counts a company's own actions and skills into what the readers made of a message.

One of them is dealt with in a turn. Any other is set aside, and the reply says so.
"""

from collections.abc import Sequence
from dataclasses import replace

from agent.conversation.situation import Situation
from agent.language.patterns import matches, speaks_of_returning, without
from agent.language.text import clauses, normalise
from agent.understanding import actions
from agent.understanding.abilities import Ability, closest, forbids, open_in, recognised, skill_for
from agent.understanding.local import reader as local_reader
from agent.understanding.local.classifier import classifier_for
from agent.understanding.meaning import ABOUT_ABILITIES, Certainty, Kind, Request, Understanding
from db.tickets.conversation import About

_MOST_CLAUSES = 12
_ABOUT_MONEY = (Kind.REFUND, Kind.POSSIBLE_REFUND, Kind.REFUND_QUOTE, Kind.WITHDRAW)
# A mere likeness to an action does not outweigh one of these readings.
_WELL_KNOWN = (*_ABOUT_MONEY, Kind.THANKS, Kind.GOODBYE, Kind.NO, Kind.WAITING, Kind.NEVER_MIND)


async def with_abilities(situation: Situation, read: Understanding) -> Understanding:
    abilities, settled = open_in(situation), situation.message.request
    if not abilities or situation.reissues or (settled and settled.demands_refund):
        return read
    text = without("courtesy", normalise(situation.words)).strip(" ,.。!~\n")
    question = situation.open_question
    if question and (answer := actions.bare_answer(question, text, situation)):
        return replace(read, requests=(answer,))

    declared = [each for each in abilities if each.action]
    found = await _requests_in(text, declared, read, situation) if read.reader == "local" else []
    if skill := await _skill_meant(text, abilities, read, situation):
        requests = [Request(Kind.SKILL, "other", text, ability=skill), *found]
    elif read.reader == "local" and (against := await _against(text, declared, situation)):
        requests = [against]
    elif found:
        requests = await _with_the_rest(found, read, text, situation)
    elif read.reader == "local" and (answer := _answer_to_ours(text, read, situation)):
        requests = [answer]
    else:
        requests = [_about_their_action(each, situation) for each in read.requests]
    further = [each for each in requests if each.kind in ABOUT_ABILITIES][1:]
    requests = [replace(each, is_aside=True) if each in further else each for each in requests]
    return replace(read, requests=tuple(requests))


def _speaks_of_money(text: str) -> bool:
    return speaks_of_returning(text) or matches("duplicate", text)


async def _skill_meant(
    text: str, abilities: Sequence[Ability], read: Understanding, situation: Situation
) -> str | None:
    """No skill can take a message that is about a refund, or that calls for a person."""
    # Without a refund's words, the local reader has only guessed at one, as from a sum.
    is_read_as_one = read.reader == "model" and read.of_kind(Kind.REFUND, Kind.WITHDRAW)
    if _speaks_of_money(text) or is_read_as_one or read.of_kind(Kind.PERSON):
        return None
    name = recognised(situation.words, abilities, situation.skill_memory)
    return name or (await skill_for(text, abilities) if read.reader == "local" else None)


async def _requests_in(
    text: str, declared: Sequence[Ability], read: Understanding, situation: Situation
) -> list[Request]:
    said, found = clauses(text)[:_MOST_CLAUSES], dict[str, Request]()
    for place, clause in enumerate(said):
        match = await closest(clause, declared)
        is_meant = match and (match.is_spelt_out or not read.of_kind(*_WELL_KNOWN))
        if match and is_meant and (request := actions.asked_in(said, place, match, situation)):
            found.setdefault(request.ability, request)
    return list(found.values())


async def _against(text: str, declared: Sequence[Ability], situation: Situation) -> Request | None:
    """Words that turn against an action of theirs, which is open or has been done."""
    if matches("question", text.removesuffix("吧")) or _speaks_of_money(text):
        return None
    theirs = {each.name for each in situation.actions if each.is_open or each.state == "done"}
    doubt = Request(Kind.ACTION_WITHDRAW, "account", text, Certainty.DOUBTFUL)
    for clause in clauses(text)[:_MOST_CLAUSES] if theirs else ():
        if match := await closest(clause, declared):
            is_against = forbids(clause) != forbids(match.phrase) or matches("undoes", clause)
            is_theirs = is_against and match.ability.name in theirs
            if is_theirs or match.is_spelt_out:
                return replace(doubt, ability=match.ability.name) if is_theirs else None
    waiting = [each for each in situation.actions_here if each.state == "pending"]
    has_no_refund = not any(each.is_open for each in situation.refunds_here)
    if waiting and has_no_refund and matches("second_thoughts", text):
        return replace(doubt, ability=waiting[-1].name)
    return None


def _answer_to_ours(text: str, read: Understanding, situation: Situation) -> Request | None:
    question = situation.open_question
    if not (question and question.about is About.ACTION):
        return None
    action = situation.config.action_named(question.ability)
    if action is None or _speaks_of_money(text) or read.of_kind(Kind.PERSON):
        return None
    return actions.longer_answer(question, action, text, situation)


async def _with_the_rest(
    found: list[Request], read: Understanding, text: str, situation: Situation
) -> list[Request]:
    """And whatever else the message asks for."""
    question, rest = situation.open_question, text
    for each in found:
        rest = rest.replace(each.words, " ")
    has_a_sum = any(each.amount or each.charge.paid for each in read.of_kind(*_ABOUT_MONEY))
    is_our_business = question is not None and question.is_about_money and len(clauses(text)) > 1
    if _speaks_of_money(text) or is_our_business or (has_a_sum and not found[0].arguments):
        # The refund's reading stands whole. Beside it, only an order of its own is enough.
        return [*read.requests, *(replace(e, is_aside=not _is_an_order(e)) for e in found)]
    if not (matches("question", rest) or matches("new_subject", rest)):
        return [*read.of_kind(Kind.PERSON), *found]
    alone = replace(situation, subject_line="", mail=replace(situation.mail, new=rest))
    others = local_reader.read(alone, await classifier_for(situation.config.triage.examples))
    return [*found, *others.of_kind(Kind.QUESTION, Kind.ACCOUNT, Kind.PERSON)]


def _is_an_order(request: Request) -> bool:
    is_put_to_us = matches("asks_us_to", request.words) and not _speaks_of_money(request.words)
    return request.certainty is Certainty.PLAIN and is_put_to_us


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
