"""Adds to a situation what is known of its customer's actions, and what skills remember."""

from dataclasses import replace

from agent.actions.proposal import RECENTLY
from agent.conversation.situation import QUESTION_LIFE, Situation
from db.actions import actions, skill_memory
from db.core.connection import Connection


async def with_actions(conn: Connection, situation: Situation) -> Situation:
    config, customer = situation.config, situation.customer
    if not (customer and situation.message.verified and (config.actions or config.skills)):
        return situation
    theirs = await actions.of_customer(conn, customer.id, RECENTLY)
    restored_at = await actions.restored_at(conn) if theirs else None
    situation = replace(situation, actions=theirs, restored_at=restored_at)
    if not config.skills:
        return situation
    kept = await skill_memory.recall(conn, situation.conversation, QUESTION_LIFE)
    return replace(situation, skill_memory=[e for e in kept if e.customer_id == customer.id])
