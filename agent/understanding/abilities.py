"""What a company has added to the bot, its actions and its skills' intents, and which is meant."""

import asyncio
import tomllib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from agent.conversation.situation import Situation
from agent.knowledge.terms import is_chinese, is_everyday, is_guessed, read, words
from agent.language.patterns import matches, without
from agent.language.text import normalise
from agent.sections.actions import ActionSettings
from agent.settings import AgentConfig
from agent.skills.loading import SwitchedOn, switched_on
from agent.understanding.local.classifier import LIKELY, Classifier
from db.actions.skill_memory import Memory
from supportpilot.skills import CUSTOMER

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
    skill: SwitchedOn | None = field(default=None, compare=False)
    files: tuple[str, ...] = ()

    @property
    def goes_by_examples(self) -> bool:
        return self.skill is not None and self.skill.skill.recognise is None

    @property
    def vocabulary(self) -> set[str]:
        return {word for phrase in self.phrases for word in naming_words(phrase)}

    @property
    def subjects(self) -> set[str]:
        """The words that it keeps coming back to, or that its title has."""
        titles = self.action.title.values() if self.action else ()
        uses = Counter(w for each in (*self.phrases, *titles) for w in set(naming_words(each)))
        repeated = {word for word, count in uses.items() if count > 1 and not is_everyday(word)}
        # A skill answers without asking back, so its word has to be one that is its alone.
        return repeated if self.action else {w for w in repeated if not _is_talked_of(w)}

    @property
    def for_a_model(self) -> dict[str, Any]:
        shown: dict[str, Any] = {"name": self.name, "description": self.description}
        if self.action and self.action.arguments:
            shown["arguments"] = self.action.arguments
        return shown


@dataclass(frozen=True, slots=True)
class Match:
    ability: Ability
    phrase: str  # the one of the ability's that is most like the text
    is_spelt_out: bool = False  # the text has every word of that phrase
    is_only_named: bool = False  # the text has no more than one of the ability's subjects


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
    return actions + [each for skill in skills for each in intents_of(skill, roles)]


def open_in(situation: Situation) -> list[Ability]:
    """To a ticket's message. A colleague who passes one on gets its actions, and no skill."""
    abilities = open_to(situation.config, [CUSTOMER])
    return [each for each in abilities if each.action or not situation.message.staff]


async def closest(text: str, abilities: Sequence[Ability]) -> Match | None:
    """The one that the text speaks of, whether or not it asks for it."""
    if not (abilities and text.strip()):
        return None
    return await asyncio.to_thread(_closest, text[:_LONGEST_READ], tuple(abilities))


async def prepare(config: AgentConfig) -> None:
    """Imports the skills and trains on the actions, so that the first ticket waits for neither."""
    abilities = await asyncio.to_thread(open_to, config, [CUSTOMER])
    await closest("?", [each for each in abilities if each.action])


async def skill_for(text: str, abilities: Sequence[Ability]) -> str | None:
    """By the examples of the skills that go by them. "Don't write it off" asks for nothing."""
    match = await closest(text, [each for each in abilities if each.goes_by_examples])
    is_meant = match and (forbids(match.phrase) or matches("question", text) or not forbids(text))
    return match.ability.name if match and is_meant else None


def recognised(text: str, abilities: Sequence[Ability], memories: Sequence[Memory]) -> str | None:
    """By a skill that reads messages for itself."""
    names = {each.name for each in abilities}
    for skill in {each.skill.name: each.skill for each in abilities if each.skill}.values():
        latest = (each.values for each in memories if each.skill == skill.name and each.is_latest)
        if (name := f"{skill.name}.{skill.recognise(text, next(latest, {}))}") in names:
            return name
    return None


def taking(abilities: Sequence[Ability], file_names: Sequence[str]) -> str | None:
    """The intent for such files. Not every platform says what a file is called."""
    for each in abilities:
        if each.files and any(not name or name.lower().endswith(each.files) for name in file_names):
            return each.name
    return None


def intents_of(skill: SwitchedOn, roles: Collection[str]) -> list[Ability]:
    return [
        Ability(
            f"{skill.name}.{each.name}",
            tuple(each.examples),
            each.description,
            skill=skill,
            files=tuple(ending.lower() for ending in each.files),
        )
        for each in skill.intents_for(roles)
    ]


def _closest(text: str, abilities: tuple[Ability, ...]) -> Match | None:
    """By the strongest sign that there is."""
    heard, said = read(text), naming_words(text)
    phrases = [Match(each, phrase) for each in abilities for phrase in each.phrases]

    def is_said(word: str) -> bool:
        # In speech a Chinese word is often cut to its first character: 扣 for 扣款.
        return heard.has(word) or (is_chinese(word) and not is_guessed(word) and word[0] in said)

    def has_its_words(match: Match) -> bool:
        named = naming_words(match.phrase)
        # One word, as in "replace it", says little about a longer message.
        is_enough = len(named) > 1 or (len(said) <= 2 and not all(map(is_everyday, named)))
        return is_enough and all(map(is_said, named))

    def has_its_characters(match: Match) -> bool:
        """As 把卡冻上 has those of 冻卡."""
        characters = set("".join(naming_words(match.phrase)))
        is_enough = len(characters) > 1 and all(map(is_chinese, characters))
        return is_enough and characters <= heard.tokens

    def likeness(match: Match) -> float:
        return heard.likeness(read(match.phrase))

    spelt_out = [replace(each, is_spelt_out=True) for each in phrases if has_its_words(each)]
    if found := spelt_out or list(filter(has_its_characters, phrases)):
        # "Don't cancel the renewal" is about "cancel the renewal", and not "don't renew".
        return max(found, key=lambda match: (not forbids(match.phrase), likeness(match)))
    chances = _classifier_for(abilities).classify(text)
    # Text that is unlike anything comes out even, so it also has to share a word.
    likely = [
        each
        for each in phrases
        if chances.of(each.ability.name) > LIKELY and any(map(is_said, naming_words(each.phrase)))
    ]
    if likely:
        return max(likely, key=likeness)
    subjects = {each.name: set(filter(heard.has, each.subjects)) for each in abilities}
    named = [
        replace(each, is_only_named=True)
        for each in phrases
        if subjects[each.ability.name].intersection(naming_words(each.phrase))
    ]
    return max(named, key=likeness, default=None)


@lru_cache(maxsize=1024)
def naming_words(phrase: str) -> list[str]:
    """Without its numbers, and without a "don't", which is compared apart."""
    return [word for word in words(without("forbids", normalise(phrase))) if not word[0].isdigit()]


def forbids(text: str) -> bool:
    return matches("forbids", normalise(text))


@lru_cache(maxsize=256)  # two for each company
def _classifier_for(abilities: tuple[Ability, ...]) -> Classifier:
    examples = [(each, _SOMETHING_ELSE) for each in _other_messages()]
    for ability in abilities:
        times = max(_WEIGHT // len(ability.phrases), 1)
        examples += [(each, ability.name) for each in ability.phrases] * times
    return Classifier(examples, [_SOMETHING_ELSE, *(each.name for each in abilities)])


@lru_cache(maxsize=1024)
def _is_talked_of(word: str) -> bool:
    return sum(word in each.lower() for each in _other_messages()) > 1


@cache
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
