"""A customer's words about an action. As for money, anything less than plain gets a question.

| Step     | Needs                                                                    |
| Propose  | A plain request with its values in their words, or a yes that names them |
| Withdraw | Plain words, or a yes                                                    |
| Run      | Its signatures, always                                                   |
"""

import json
from dataclasses import replace

from agent.actions.proposal import Unsignable, in_words, of_declared, signers_for
from agent.conversation.answer import ActionEffect, Answer, hand_over
from agent.conversation.discretion import discreetly, without_a_customer
from agent.conversation.situation import Situation
from agent.sections.actions import ActionSettings
from agent.understanding.arguments import Arguments, first_unfit, wanted
from agent.understanding.meaning import Certainty, Kind, Request
from cards.wording import excerpt
from db.actions.records import Action, ActionRequest
from db.approvals.approvals import Signers
from db.tickets.conversation import About, OpenQuestion


def answer(situation: Situation, request: Request) -> Answer:
    if refusal := for_a_stranger(situation):
        return refusal
    theirs = [each for each in situation.actions if each.name == request.ability]
    latest = next((each for each in theirs if each.is_open), theirs[-1] if theirs else None)
    declared = situation.config.action_named(request.ability)
    match request.kind:
        case Kind.ACTION if declared:
            return _asked_for(situation, request, declared, latest)
        case Kind.ACTION_NO if not (latest and latest.is_open):
            return Answer("answered", situation.voice.say("action_reply.not_submitted"))
        case _ if latest is None:
            return hand_over(situation, "action_not_found")
        case Kind.ACTION_WITHDRAW:
            return _withdrawal(situation, request, latest)
    return status(situation, latest)


def left_out(situation: Situation, name: str) -> Answer | None:
    """For a request that this turn has no room for."""
    if situation.customer is None or not situation.message.verified:
        return None
    if (action := situation.config.action_named(name)) is None:
        return hand_over(situation, "further_request", name=name)
    return Answer("answered", situation.voice.say("action_reply.left_out", action=action.title))


def for_a_stranger(situation: Situation) -> Answer | None:
    """Money can go back only to its payer. An action could serve whoever typed the address."""
    if situation.customer is None:
        return discreetly(situation, without_a_customer(situation))
    if situation.message.staff or (situation.message.verified and not situation.is_unproven):
        return None
    return hand_over(situation, "action_unproven", saying="noted")


def status(situation: Situation, action: Action) -> Answer:
    say = situation.voice.say
    text = say(f"action_reply.is_{action.state}", action=in_words(say, action))
    return Answer(
        "answered", text, on_actions=ActionEffect(follows=action) if action.is_open else None
    )


def on_this_ticket(
    situation: Situation, request: ActionRequest, roles: list[str]
) -> tuple[ActionRequest, Signers]:
    """Raises Unsignable."""
    placed = replace(
        request,
        ticket_id=situation.ticket.id,
        message_id=situation.message.id,
        warnings=[*situation.warnings, *request.warnings],
    )
    return placed, signers_for(situation.config, roles, situation.requesters)


def nobody_can_sign(situation: Situation, request: ActionRequest, why: Unsignable) -> Answer:
    roles = situation.tell_staff.in_each_language(why.roles_in)
    return hand_over(situation, "action_unsignable", action=request.title, roles=roles)


def _asked_for(
    situation: Situation, request: Request, action: ActionSettings, latest: Action | None
) -> Answer:
    say, question = situation.voice.say, _our_question(situation, About.ACTION, action.name)
    given = {**(json.loads(question.arguments) if question else {}), **request.arguments}
    given = {name: each for name, each in given.items() if name in action.arguments}
    waiting = latest if latest and latest.is_open else None
    for each in situation.actions:
        if each.is_open and each.name == action.name and given.items() <= each.values.items():
            return status(situation, each)
    if waiting and not _may_change(situation, waiting):
        return status(situation, waiting)
    if latest and latest.state == "rejected" and not situation.message.staff:
        return hand_over(situation, "action_was_rejected", action=action.title, id=latest.id)

    words = f"{question.words}\n{situation.words}" if question else situation.words
    if unfit := first_unfit(action, given):
        text = say(
            "action_reply.does_not_fit" if unfit in given else "action_reply.which_value",
            action=action.title,
            label=action.label(unfit),
            wanted=wanted(say, action, unfit),
        )
        given.pop(unfit, None)
        return _ask(situation, text, action.name, words, given, expects=unfit)

    assert situation.customer
    earlier = [each for each in situation.actions if each != waiting]
    proposal = of_declared(
        action,
        situation.customer.id,
        given,
        words=words,
        language=situation.language,
        earlier=earlier,
    )
    has_agreed = request.certainty is Certainty.AGREED and question and not question.expects
    # Values that were given one by one, or that replace a waiting request, are read back first.
    is_pieced_together = question is not None and len(given) > len(request.arguments)
    is_plain = request.certainty is Certainty.PLAIN and not (
        waiting or is_pieced_together or situation.names_another_address
    )
    if not (has_agreed or is_plain):
        asks = "action_reply.replace_it" if waiting else "action_reply.confirm"
        return _ask(situation, say(asks, action=in_words(say, proposal)), action.name, words, given)
    try:
        effect = ActionEffect(on_this_ticket(situation, proposal, list(action.roles)), waiting)
    except Unsignable as why:
        return nobody_can_sign(situation, proposal, why)
    text = say("action_reply.proposed", action=in_words(say, proposal))
    return Answer("proposed", text, on_actions=effect)


def _withdrawal(situation: Situation, request: Request, action: Action) -> Answer:
    say, terms = situation.voice.say, in_words(situation.voice.say, action)
    if not action.is_open and action.state != "done":
        return status(situation, action)
    if not _may_change(situation, action):
        return hand_over(situation, "action_too_late", action=action.title, id=action.id)
    if request.certainty is Certainty.DOUBTFUL:
        question = OpenQuestion(About.ACTION_WITHDRAWAL, situation.today, ability=action.name)
        return Answer("asked", say("action_reply.withdraw_it", action=terms), question=question)
    text = say("action_reply.is_withdrawn", action=terms)
    return Answer("answered", text, on_actions=ActionEffect(withdraws=action))


def _may_change(situation: Situation, action: Action) -> bool:
    """What a colleague asked for is not the customer's to take back."""
    is_theirs = action.asked_in is None or situation.message.staff is not None
    return (
        action.state == "pending"
        and is_theirs
        and not action.came_from_a_backup(situation.restored_at)
    )


def _our_question(situation: Situation, about: About, name: str) -> OpenQuestion | None:
    question = situation.open_question
    return question if question and (question.about, question.ability) == (about, name) else None


def _ask(
    situation: Situation, text: str, name: str, words: str, given: Arguments, expects: str = ""
) -> Answer:
    question = OpenQuestion(
        About.ACTION,
        situation.today,
        excerpt(words),
        ability=name,
        arguments=json.dumps(given, ensure_ascii=False),
        expects=expects,
    )
    return Answer("asked", text, question=question)
