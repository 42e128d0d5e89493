"""Has a colleague's message read: by the model if it can be, or else by the local reader."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent.llm.session import ModelSession
from agent.staff import abilities, local_reader, model_reader
from agent.staff.meaning import Kind, Reading
from agent.staff.names import LONGEST_READ, Named
from agent.staff.patterns import has, is_company_wide, is_hedged
from agent.understanding.abilities import Ability, recognised, taking
from db.actions.skill_memory import Memory
from db.tickets.tickets import Ticket

_LONGEST_FOR_A_MODEL = 2500  # characters, which holds the longest reply that a card can show


@dataclass(frozen=True, slots=True)
class Setting:
    """Where a message was written."""

    ticket: Ticket | None = None  # whose thread it is
    customer_id: str | None = None  # whom the thread is about
    our_question: str = ""  # to this colleague, if one is open
    quoted: str = ""
    abilities: Sequence[Ability] = ()  # that are open to them
    skill_memory: Sequence[Memory] = ()
    file_names: Sequence[str] = ()


async def read(written: str, named: Named, setting: Setting, model: ModelSession) -> Reading:
    if setting.our_question and local_reader.is_short_answer(named):
        return Reading(Kind.ANSWER)
    has_context = bool(setting.ticket or setting.customer_id)
    local = await asyncio.to_thread(
        local_reader.read, written, named, has_context=has_context, has_quote=bool(setting.quoted)
    )
    if local.kind is Kind.STOP_PAYOUTS and setting.ticket and not is_company_wide(named.text):
        local = Reading(Kind.NOTHING)
    if local.kind is not Kind.STOP_PAYOUTS and setting.abilities:
        if claimed := _claimed_by_a_skill(written, local, setting):
            return Reading(Kind.SKILL, ability=claimed)
        local = await abilities.read(named, setting.abilities, local) or local
    if not model.is_available or not written or len(written) > _LONGEST_FOR_A_MODEL:
        return local
    if local.kind is Kind.STOP_PAYOUTS and _is_urgent(named):
        return local  # its button must not wait for a model
    by_model = await model_reader.read(written, named, _as_shown(setting), setting.abilities, model)
    if by_model is None or not _is_possible(by_model, local, setting):
        return local
    # Nothing is done without a button on one reader's word.
    is_plain = by_model.is_plain and local.kind is by_model.kind and local.is_plain
    is_plain &= (local.ability, local.arguments) == (by_model.ability, by_model.arguments)
    return replace(by_model, is_plain=is_plain)


def _claimed_by_a_skill(written: str, local: Reading, setting: Setting) -> str | None:
    """A skill can take no words that are for a customer, or that ask for a refund."""
    if abilities.is_ours(local, written):
        return None
    by_its_words = recognised(written, setting.abilities, setting.skill_memory)
    return by_its_words or taking(setting.abilities, setting.file_names)


def _is_urgent(named: Named) -> bool:
    text = named.text
    is_doubtful = is_hedged(text) or has("narrows", text) or has("negation", text)
    return named.is_empty and has("halt", text) and not is_doubtful


def _is_possible(by_model: Reading, local: Reading, setting: Setting) -> bool:
    """These two go to the agent without a button, so there has to be something to pass on."""
    if by_model.kind is Kind.ANSWER:
        return bool(setting.our_question)
    return by_model.kind is not Kind.PASS_ON or bool(setting.quoted) or local.kind is Kind.PASS_ON


def _as_shown(setting: Setting) -> dict[str, str]:
    about = "a customer" if setting.customer_id else ""
    return {
        "thread": f"ticket {setting.ticket.label}" if setting.ticket else about,
        "our_question": setting.our_question,
        "quoted": setting.quoted[:LONGEST_READ],
    }
