"""Runs a skill's code within its time, and checks what comes back."""

import asyncio
import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agent.skills.desk import GuardedDesk
from cards.wording import Phrasebook, mask_numbers
from db.core import telemetry
from db.core.text import storable
from supportpilot.skills import Action, Declined, Fact, File, Intent, Proposal, Reply

log = logging.getLogger(__name__)

LARGEST_FILE = 20 << 20
_MOST_FILES, _MOST_FACTS = 5, 8
_LONGEST_REPLY, _LONGEST_FACT, _LARGEST_JSON = 4000, 600, 64_000  # characters


class Broken(Exception):
    """The skill failed, took too long, or gave back what it may not. The log has the details."""


async def answer(desk: GuardedDesk, intent: Intent) -> Reply:
    """Raises Broken. A skill that declines has answered."""
    if desk.skill.problem:
        raise Broken(desk.skill.problem)
    desk.model_calls_left = intent.model_calls
    try:
        async with asyncio.timeout(intent.seconds):
            with telemetry.span(f"skill {desk.skill.name}.{intent.name}"):
                if callable(intent.answer):
                    reply = await intent.answer(desk)
                else:
                    # Run apart, or it would take the checkpointer of the ticket's graph.
                    graph = intent.answer.copy({"checkpointer": False})
                    reply = (await graph.ainvoke({}, context=desk))["reply"]
        _check_storable("its memory", json.dumps(desk.memory, ensure_ascii=False, allow_nan=False))
        return _checked(reply, desk)
    except Declined as declined:
        return _checked(Reply(str(declined)), desk)
    except (Exception, SystemExit) as error:
        log.exception("The skill %s failed on %s", desk.skill.name, intent.name)
        raise Broken(f"{type(error).__name__}: {error}") from error


async def run_action(desk: GuardedDesk, action: Action[Any], arguments: object) -> Reply:
    """Raises Declined if nothing was done, and Broken if it may have been."""
    desk.model_calls_left = 3
    try:
        checked = action.arguments.model_validate_json(json.dumps(arguments))
    except ValueError:  # the skill has been upgraded since it was proposed
        raise Declined(Phrasebook(desk.language)("action_failure.arguments")) from None
    try:
        async with asyncio.timeout(action.seconds):
            reply = await action.run(desk, checked)
        return _checked(replace(reply, proposal=None), desk)
    except Declined:
        raise
    except (Exception, SystemExit) as error:
        log.exception("The skill %s failed on %s", desk.skill.name, action.name)
        raise Broken(f"{type(error).__name__}: {error}") from error


def action_named(desk: GuardedDesk, name: str) -> Action[Any]:
    for action in desk.skill.skill.actions:
        if action.name == name:
            return action
    raise ValueError(f"it declares no action {name}")


def _checked(reply: Reply, desk: GuardedDesk) -> Reply:
    if not (reply.text.strip() or reply.proposal or reply.hand_over):
        raise ValueError("its reply is empty")
    return Reply(
        text=_shown(reply.text, _LONGEST_REPLY),
        files=_checked_files(reply.files),
        proposal=reply.proposal and _checked_proposal(reply.proposal, desk),
        hand_over=_shown(reply.hand_over, _LONGEST_FACT),
    )


def _checked_files(files: Sequence[File]) -> list[File]:
    if len(files) > _MOST_FILES or any(len(each.content) > LARGEST_FILE for each in files):
        raise ValueError(f"a reply has up to {_MOST_FILES} files of {LARGEST_FILE >> 20} MiB")
    return [File(storable(each.name)[-120:], bytes(each.content)) for each in files]


def _checked_proposal(proposal: Proposal, desk: GuardedDesk) -> Proposal:
    wanted = action_named(desk, proposal.action).arguments
    if type(proposal.arguments) is not wanted:
        raise TypeError(f"the arguments of {proposal.action} have to be a {wanted.__name__}")
    _check_storable("its arguments", proposal.arguments.model_dump_json())
    given = proposal.arguments.model_dump(mode="json")
    facts = proposal.facts or [Fact(name, str(each)) for name, each in given.items()]
    if len(facts) > _MOST_FACTS:
        raise ValueError(f"a card shows up to {_MOST_FACTS} facts")
    shown = [Fact(_shown(each.label, 40), _shown(each.text, _LONGEST_FACT)) for each in facts]
    return replace(proposal, facts=shown)


def _check_storable(what: str, as_json: str) -> None:
    if len(as_json) > _LARGEST_JSON:
        raise ValueError(f"{what} may have up to {_LARGEST_JSON} characters as JSON")
    if "\\u0000" in as_json or storable(as_json) != as_json:
        raise ValueError(f"{what} has a character that cannot be stored")


def _shown(text: str, limit: int) -> str:
    masked = mask_numbers(storable(text.strip()))
    return masked if len(masked) <= limit else masked[: limit - 1] + "…"
