"""A customer's message that is for a skill."""

from agent.actions import requests
from agent.actions.proposal import Unsignable, of_a_skill
from agent.conversation.answer import ActionEffect, Answer, hand_over
from agent.conversation.situation import Situation
from agent.skills import running
from agent.skills.hosting import Host
from agent.skills.loading import intent_named
from agent.trace import Trace
from agent.understanding.meaning import Request
from supportpilot.skills import CUSTOMER, Asker


async def answer(host: Host, situation: Situation, trace: Trace, request: Request) -> Answer:
    if refusal := requests.for_a_stranger(situation):
        return refusal
    customer, ticket = situation.customer, situation.ticket
    found = intent_named(situation.config, request.ability, [CUSTOMER])
    if found is None or customer is None:
        return hand_over(situation, "skill_failed", skill=request.ability)
    skill, intent = found
    desk = host.desk(
        skill,
        Asker(customer.name or customer.id, (CUSTOMER,)),
        situation.language,
        customer=customer,
        ticket_id=ticket.id,
        trace=trace,
    )
    desk.text, conversation = situation.words, situation.conversation
    if situation.is_suspect:
        desk.model = None
    desk.remember(situation.skill_memory)
    try:
        reply = await running.answer(desk, intent)
    except running.Broken:
        return hand_over(situation, "skill_failed", skill=skill.name)

    proposal = None
    if reply.proposal:
        wish, roles = of_a_skill(situation.config, desk, reply.proposal)
        for each in situation.actions:
            if each.is_open and (each.name, each.values) == (wish.name, wish.values):
                return requests.status(situation, each)
        try:
            proposal = requests.on_this_ticket(situation, wish, roles)
        except Unsignable as why:
            return requests.nobody_can_sign(situation, wish, why)
    return Answer(
        "proposed" if proposal else "escalated" if reply.hand_over else "answered",
        reply.text or situation.voice("noted"),
        on_actions=ActionEffect(
            proposal, files=reply.files, memory=host.memory_of(desk, conversation)
        ),
        handover=reply.hand_over or None,
    )
