"""Tries a skill at the real desk, with its real checks, and no database, platform or model."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from agent.language.text import language_of, normalise
from agent.sections.skills import SkillSettings
from agent.skills import running
from agent.skills.desk import GuardedDesk
from agent.skills.loading import configured
from agent.skills.running import Broken
from agent.understanding import abilities
from db.actions.skill_memory import Memory
from supportpilot.skills import Asker, Customer, File, Language, Reply, Skill

__all__ = ["Broken", "NotRecognised", "Trial"]


class NotRecognised(Exception):
    """Without a model, the message would not reach the skill from someone with these roles."""


@dataclass(kw_only=True)
class Trial:
    """One conversation with a skill. Its fields may be changed between messages."""

    skill: Skill
    settings: Mapping[str, Any] = field(default_factory=dict)
    tools: Mapping[str, Sequence[str]] | None = None  # as a configuration would narrow them
    folder: Path = Path()  # where the configuration would be
    secrets: Mapping[str, str] = field(default_factory=dict)
    roles: Sequence[str] = ("support",)
    customer: Customer | None = None
    language: Language | None = None  # by default, that of the latest message
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    model: Callable[[str, str], str | None] | None = None  # from instructions and data to JSON
    memory: dict[str, JsonValue] = field(default_factory=dict)
    audit: list[tuple[str, Mapping[str, Any]]] = field(default_factory=list)  # event and details
    _has_just_answered: bool = False
    _language: Language = "en"

    async def ask(
        self, text: str, *files: File, quoted: str = "", intent: str | None = None
    ) -> Reply:
        """Name the `intent` to skip recognising it. Raises NotRecognised or Broken."""
        self._language = language_of(text) or self._language
        desk = self._desk(text=text, quoted=quoted, files=files)
        allowed = desk.skill.intents_for(self.roles)
        name = intent or await self._recognise(desk)
        self._has_just_answered = any(each.name == name for each in allowed)
        for each in allowed:
            if each.name == name:
                return await running.answer(desk, each)
        raise NotRecognised(text)

    async def approve(self, reply: Reply, signed_by: Sequence[str] = ("Approver",)) -> Reply:
        """Runs the reply's proposal as if all had signed it. Raises Declined or Broken."""
        if reply.proposal is None:
            raise ValueError("The reply proposes nothing.")
        desk = self._desk(files=reply.files, signed_by=signed_by)
        desk.memory = {}
        action = running.action_named(desk, reply.proposal.action)
        arguments = reply.proposal.arguments.model_dump(mode="json", by_alias=True)
        return await running.run_action(desk, action, arguments)

    async def check(self) -> Sequence[str]:
        """The problems that `doctor` would name."""
        desk = self._desk()
        if desk.skill.problem:
            return [desk.skill.problem]
        return await self.skill.check(desk) if self.skill.check else []

    async def _recognise(self, desk: GuardedDesk) -> str:
        intents = abilities.intents_of(desk.skill, self.roles)
        memory = Memory(desk.skill.name, "", None, json.dumps(self.memory), self._has_just_answered)
        name = (
            abilities.recognised(desk.text, intents, [memory])
            or await abilities.skill_for(normalise(desk.text), intents)
            or abilities.taking(intents, [each.name for each in desk.files])
        )
        return (name or "").partition(".")[2]

    def _desk(self, **given: Any) -> GuardedDesk:
        async def record(event: str, detail: Mapping[str, object]) -> None:
            self.audit.append((event, detail))

        async def model(instructions: str, data: str) -> str | None:
            return self.model(instructions, data) if self.model else None

        written = {"settings": self.settings, "tools": self.tools}
        section = SkillSettings.model_validate(written, context=self.folder)
        return GuardedDesk(
            skill=configured("trial", self.skill, section),
            asker=Asker("Tester", tuple(self.roles)),
            language=self.language or self._language,
            now=self.now,
            record=record,
            model=model if self.model else None,
            env=self.secrets,
            customer=self.customer,
            memory=self.memory,
            is_follow_up=self._has_just_answered,
            **given,
        )
