"""The skills that the configuration switches on. One that is at fault affects no other."""

import logging
import tomllib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from pydantic import JsonValue, ValidationError

from agent.sections.skills import SkillSettings
from agent.settings import AgentConfig
from supportpilot.skills import CUSTOMER, STAFF, Intent, Settings, Skill

log = logging.getLogger(__name__)

ENTRY_POINTS = "supportpilot.skills"

Roles = Mapping[str, Sequence[str]]  # by the name of an intent or a tool
_NOTHING = Skill(intents=())


@dataclass(frozen=True, slots=True)
class SwitchedOn:
    name: str
    skill: Skill
    section: SkillSettings
    settings: Settings | None = None  # None if there is a problem, and then nothing of it runs
    problem: str = ""  # for the operator

    def intents_for(self, roles: Collection[str]) -> list[Intent]:
        return [
            each
            for each in self.skill.intents
            if _admits(each.name, each.roles, self.section.intents, roles)
        ]

    def recognise(self, text: str, memory: Mapping[str, JsonValue]) -> str | None:
        try:
            return self.skill.recognise(text, memory) if self.skill.recognise else None
        except Exception:
            log.exception("The skill %s failed to read a message", self.name)
            return None

    def may_use(self, tool: object, roles: Collection[str]) -> bool:
        """A tool that the skill has not declared is nobody's."""
        declared = (each for each in self.skill.tools if each is tool)
        return any(_admits(each.name, each.roles, self.section.tools, roles) for each in declared)


def switched_on(config: AgentConfig) -> dict[str, SwitchedOn]:
    found = {}
    for name, section in config.skills.items():
        skill, problem = _load(name)
        found[name] = (
            SwitchedOn(name, skill, section, problem=problem)
            if problem
            else configured(name, skill, section)
        )
    return found


def intent_named(
    config: AgentConfig, name: str, roles: Collection[str]
) -> tuple[SwitchedOn, Intent] | None:
    """`name` is SKILL.INTENT. None unless it is open to these roles now."""
    skill_name, _, intent_name = name.partition(".")
    skill = switched_on(config).get(skill_name)
    intents = skill.intents_for(roles) if skill else []
    return next(((skill, each) for each in intents if skill and each.name == intent_name), None)


def configured(name: str, skill: Skill, section: SkillSettings) -> SwitchedOn:
    faults = [
        *_widenings("intents", section.intents, {each.name: each.roles for each in skill.intents}),
        *_widenings("tools", section.tools, {each.name: each.roles for each in skill.tools}),
    ]
    try:
        settings = skill.settings.model_validate(section.settings, context=section.folder)
    except ValidationError as error:
        for each in error.errors():
            place = ".".join(map(str, ["settings", *each["loc"]]))
            faults.append(f"{place}: {each['msg'].removeprefix('Value error, ')}")
    except Exception as error:  # in a validator of the skill's own
        faults.append(f"settings: {error!r}")
    if faults:
        return SwitchedOn(
            name, skill, section, problem=f"Check [skills.{name}]. {'; '.join(faults)}."
        )
    return SwitchedOn(name, skill, section, settings)


@cache
def wording_in(path: Path | None) -> dict[str, dict[str, str]]:
    """Raises ValueError or OSError."""
    entries = tomllib.loads(path.read_text("utf-8-sig")) if path else {}
    for name, texts in entries.items():
        if not isinstance(texts, dict) or set(texts) != {"zh", "en"}:
            raise ValueError(f"{name} in its wording needs zh and en")
    return entries


@cache
def _load(name: str) -> tuple[Skill, str]:
    """The skill, or what is wrong with it. No package is imported until it is switched on."""
    installed = entry_points(group=ENTRY_POINTS)
    if name not in installed.names:
        names = ", ".join(sorted(installed.names)) or "none"
        return _NOTHING, f"No installed package has it. Installed: {names}."
    try:
        skill = installed[name].load()
        if not isinstance(skill, Skill):
            raise TypeError(f"{installed[name].value} is not a Skill")
        wording_in(skill.wording)
    except (Exception, SystemExit) as error:
        log.exception("The skill %s failed to load", name)
        return _NOTHING, f"It failed to load: {type(error).__name__}: {error}"
    return skill, ""


def _admits(
    name: str, declared: Sequence[str], narrowed: Roles | None, roles: Collection[str]
) -> bool:
    kept = declared if narrowed is None else narrowed.get(name, ())
    return _holds_one_of(declared, roles) and _holds_one_of(kept, roles)


def _holds_one_of(wanted: Sequence[str], roles: Collection[str]) -> bool:
    return any(role in wanted or (role != CUSTOMER and STAFF in wanted) for role in roles)


def _widenings(key: str, narrowed: Roles | None, declared: Roles) -> Iterator[str]:
    for name, roles in (narrowed or {}).items():
        if name not in declared:
            yield f"{key}.{name}: the skill has only {', '.join(declared) or 'none'}"
        elif extra := [role for role in roles if not _holds_one_of(declared[name], [role])]:
            yield f"{key}.{name}: it is for {', '.join(declared[name])}, and not for {extra[0]}"
