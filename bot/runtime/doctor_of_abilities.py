"""What `doctor` says of the company's actions and skills."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence

from agent import signers
from agent.context import Context
from agent.sections.actions import ActionSettings
from agent.settings import AgentConfig
from agent.skills.loading import SwitchedOn, switched_on
from bot.runtime.findings import Finding
from supportpilot.skills import Asker

_SECONDS_TO_CHECK = 30


async def examine_abilities(context: Context) -> AsyncIterator[Finding]:
    config = context.config()
    for action in config.actions:
        problems = [*_unsignable(config, action.roles, action.group), *_unrunnable(context, action)]
        for finding in _findings(f"action {action.name}", problems, "It can be signed and run."):
            yield finding
    for skill in switched_on(config).values():
        topic, problems = f"skill {skill.name}", await _problems_of(context, skill)
        for each in skill.skill.actions:
            problems += _unsignable(config, each.roles, each.group)
            if not config.has_group_for(each.group):
                text = f'No group has purpose = "{each.group}", so its cards go to finance.'
                yield Finding("note", topic, text)
        for finding in _findings(topic, problems, "It is ready."):
            yield finding


def _findings(topic: str, problems: Sequence[str], if_none: str) -> list[Finding]:
    found = [Finding("problem", topic, each) for each in dict.fromkeys(problems)]
    return found or [Finding("ok", topic, if_none)]


def _unsignable(config: AgentConfig, roles: Sequence[str], purpose: str) -> Iterator[str]:
    purpose = purpose if config.has_group_for(purpose) else "finance"
    for group in [each for each in config.groups if each.purpose == purpose][:1]:
        reachable = [person for person in config.people if group.platform in person.ids]
        if not signers.candidates(roles, reachable, []):
            need = f"a different person for each of {', '.join(roles)}"
            yield f"[[people]] needs {need}, each with a {group.platform} id."


def _unrunnable(context: Context, action: ActionSettings) -> Iterator[str]:
    if action.url and "OUTBOUND_WEBHOOK_SECRET" not in context.env:
        yield "Its url needs OUTBOUND_WEBHOOK_SECRET, which signs the calls."
    name, _, tool = (action.tool or "").partition(".")
    for server in (each for each in context.servers if each.settings.name == name):
        if server.error or not server.has(tool):
            yield f"{name} is out of reach, or has no tool {tool}."


async def _problems_of(context: Context, skill: SwitchedOn) -> list[str]:
    if skill.problem:
        return [skill.problem]
    if skill.skill.check is None:
        return []
    desk = context.skill_host.desk(skill, Asker("doctor", ()), "en", ticket_id=0)
    try:
        async with asyncio.timeout(_SECONDS_TO_CHECK):
            return list(await skill.skill.check(desk))
    except Exception as error:
        return [f"Its check failed: {error!r}"]
