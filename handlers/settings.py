"""The settings that the handlers add to the agent's."""

from collections.abc import Iterable
from datetime import datetime, time, timedelta
from typing import Annotated, Literal

from pydantic import Field, field_validator

from agent.sections import Name, Section
from agent.settings import AgentConfig
from db.refunds.payouts import Controls

Purpose = Literal["support", "finance"]


class Group(Section):
    purpose: Purpose
    platform: str
    chat_id: Name


class Replies(Section):
    mode: Literal["send", "draft"] = "send"
    # Whether a mail's From proves its address. Only if the mail server refuses forged mail.
    trust_mail: bool = False


class WorkingHours(Section):
    days: tuple[Annotated[int, Field(ge=1, le=7)], ...] = (1, 2, 3, 4, 5)  # Monday is 1
    start: time = time(9)
    end: time = time(18)

    def include(self, moment: datetime) -> bool:
        """An end that is not after the start is on the next day."""
        now = moment.time()
        if self.start < self.end:
            return moment.isoweekday() in self.days and self.start <= now < self.end
        began = moment if now >= self.start else moment - timedelta(days=1)
        return began.isoweekday() in self.days and not self.end <= now < self.start


class Retention(Section):
    event_days: int = Field(30, ge=7)  # senders retry for three days
    text_days: int | None = Field(None, ge=1)  # by default, what people wrote is kept


class Config(AgentConfig):
    """The whole of `supportpilot.toml`."""

    groups: tuple[Group, ...] = ()
    replies: Replies = Replies()
    retention: Retention = Retention()
    working_hours: WorkingHours = WorkingHours()

    @field_validator("groups")
    @classmethod
    def _one_finance_group(cls, groups: tuple[Group, ...]) -> tuple[Group, ...]:
        if sum(group.purpose == "finance" for group in groups) > 1:
            raise ValueError("a refund has one card, so there can be only one finance group")
        return groups

    def group_for(self, purpose: Purpose) -> Group | None:
        """Where we post. Further support groups can mention the bot, and are answered there."""
        return next((group for group in self.groups if group.purpose == purpose), None)

    def controls(self, gateways: Iterable[str]) -> Controls:
        now, limits = datetime.now(self.timezone), self.limits
        return Controls(
            gateways=frozenset(gateways),
            day_began=now.replace(hour=0, minute=0, second=0, microsecond=0),
            daily_caps=self.approval.by_currency(limits.daily_cap),
            recent_since=now - timedelta(days=limits.recent_days),
            customer_caps=self.approval.by_currency(limits.customer_cap),
        )

    def has_group(self, platform: str, chat_id: str) -> bool:
        return any((group.platform, group.chat_id) == (platform, chat_id) for group in self.groups)
