"""The settings that the handlers add to the agent's."""

from typing import Literal

from pydantic import field_validator

from agent.settings import AgentConfig, Name, Section
from db.records import Platform

Purpose = Literal["support", "finance"]


class Group(Section):
    purpose: Purpose
    platform: Platform
    chat_id: Name


class Config(AgentConfig):
    """The whole of `supportpilot.toml`."""

    groups: tuple[Group, ...] = ()

    @field_validator("groups")
    @classmethod
    def _one_finance_group(cls, groups: tuple[Group, ...]) -> tuple[Group, ...]:
        if sum(group.purpose == "finance" for group in groups) > 1:
            raise ValueError("a refund has one card, so there can be only one finance group")
        return groups

    def group_for(self, purpose: Purpose) -> Group | None:
        """Where we post. Further support groups can mention the bot, and are answered there."""
        return next((group for group in self.groups if group.purpose == purpose), None)

    def has_group(self, platform: Platform, chat_id: str) -> bool:
        return any((group.platform, group.chat_id) == (platform, chat_id) for group in self.groups)
