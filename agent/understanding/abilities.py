"""What a company has added to the bot, its actions and its skills' intents, and which is meant."""

import asyncio
import tomllib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from agent.knowledge.terms import read, words
from agent.sections.actions import ActionSettings
from agent.settings import AgentConfig
from agent.skills.loading import SwitchedOn, switched_on
from agent.understanding.local.classifier import LIKELY, Classifier
from supportpilot.skills import CUSTOMER, File

_AGENT = Path(__file__).parents[1]
_SOMETHING_ELSE = ""
_OTHER_MESSAGES = 1500  # a sample of ours, from which it learns what none of them looks like
_WEIGHT = 60  # each ability counts as this many examples, however few it has
_LONGEST_READ = 300


@dataclass(frozen=True, slots=True)
class Ability:
    name: str  # an action's, or SKILL.INTENT
    phrases: tuple[str, ...]
    description: str = field(compare=False)
    action: ActionSettings | None = field(default=None, compare=False)
    files: tuple[str, ...] = ()

    @property
    def for_a_model(self) -> dict[str, Any]:
        shown: dict[str, Any] = {"name": self.name, "description": self.description}
        if self.action and self.action.arguments:
            shown["arguments"] = self.action.arguments
        return shown


@dataclass(frozen=True, slots=True)
class Match:
    ability: Ability
    phrase: str = ""  # of the ability's, if the text has every word of it


def open_to(config: AgentConfig, roles: Collection[str]) -> list[Ability]:
    actions = [
        Ability(
            each.name,
            (*dict.fromkeys(each.title.values()), *each.examples),
            ". ".join(filter(None, [each.title["en"], each.description])),
            each,
        )
        for each in config.actions
        if roles and (each.customers_may_ask or CUSTOMER not in roles)
    ]
    skills = switched_on(config).values()
    return actions + [each for skill in skills for each in _intents_of(skill, roles)]


async def closest(text: str, abilities: Sequence[Ability]) -> Match | None:
    """The one that the text speaks of, whether or not it asks for it."""
    if not (abilities and text.strip()):
        return None
    return await asyncio.to_thread(_closest, text[:_LONGEST_READ], tuple(abilities))


def taking(abilities: Iterable[Ability], file_names: Iterable[str]) -> Ability | None:
    names = [each.lower() for each in file_names]
    return next((a for a in abilities if any(name.endswith(a.files) for name in names)), None)


async def intent_for(
    skill: SwitchedOn, roles: Collection[str], text: str, files: Sequence[File]
) -> str | None:
    """Of one skill alone, for its author's tests."""
    abilities = _intents_of(skill, roles)
    match = await closest(text, abilities)
    found = match.ability if match else taking(abilities, (each.name for each in files))
    return found.name.partition(".")[2] if found else None


def _intents_of(skill: SwitchedOn, roles: Collection[str]) -> list[Ability]:
    return [
        Ability(
            f"{skill.name}.{each.name}",
            tuple(each.examples),
            each.description,
            files=tuple(ending.lower() for ending in each.files),
        )
        for each in skill.intents_for(roles)
    ]


def _closest(text: str, abilities: tuple[Ability, ...]) -> Match | None:
    heard = read(text)
    spelt_out = [
        Match(ability, phrase)
        for ability in abilities
        for phrase in ability.phrases
        if len(named := _naming_words(phrase)) > 1 and all(map(heard.has, named))
    ]
    if spelt_out:
        return max(spelt_out, key=lambda match: heard.likeness(read(match.phrase)))
    chances = _classifier_for(abilities).classify(text)
    likely = (each for each in abilities if chances.of(each.name) >= LIKELY)
    return next(map(Match, likely), None)


def _naming_words(phrase: str) -> list[str]:
    return [word for word in words(phrase) if not word[0].isdigit()]


@lru_cache(maxsize=8)
def _classifier_for(abilities: tuple[Ability, ...]) -> Classifier:
    examples = [(each, _SOMETHING_ELSE) for each in _other_messages()]
    for ability in abilities:
        times = max(_WEIGHT // len(ability.phrases), 1)
        examples += [(each, ability.name) for each in ability.phrases] * times
    return Classifier(examples, [_SOMETHING_ELSE, *(each.name for each in abilities)])


def _other_messages() -> list[str]:
    files = [*sorted(_AGENT.glob("understanding/examples/*.toml")), _AGENT / "staff/examples.toml"]
    lines = [
        line
        for file in files
        for messages in tomllib.loads(file.read_text("utf-8")).values()
        for line in messages.splitlines()
        if line.strip()
    ]
    return lines[:: len(lines) // _OTHER_MESSAGES]
