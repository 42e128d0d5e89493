"""The settings that the handlers add to the agent's."""

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from agent.sections import Section
from agent.settings import AgentConfig
from agent.settings import Group as Group
from db.refunds.payouts import Controls

Purpose = str  # of a group


class Replies(Section):
    mode: Literal["send", "draft"] = "send"
    # Whether a mail's From proves its address. Only if the mail server refuses forged mail.
    trust_mail: bool = False


_MAINLAND = ("Asia/Shanghai", "Asia/Chongqing", "Asia/Harbin", "Asia/Urumqi", "PRC")
_MONDAY_TO_FRIDAY = (1, 2, 3, 4, 5)


@cache
def _chinas_calendar(year: int) -> dict[date, bool]:
    """Whether people work, on each public holiday and each make-up working day.

    For a year whose arrangement the library does not have, these are the statutory holidays alone.
    """
    import holidays

    known = holidays.country_holidays("CN", years=year)
    return dict.fromkeys(known, False) | dict.fromkeys(known.weekend_workdays, True)


class WorkingHours(Section):
    days: tuple[Annotated[int, Field(ge=1, le=7)], ...] = _MONDAY_TO_FRIDAY  # Monday is 1
    start: time = time(9)
    end: time = time(18)
    holidays: Literal["CN", "none"] | None = None  # by default, Config decides

    def is_working_day(self, day: date) -> bool:
        calendar = _chinas_calendar(day.year) if self.holidays == "CN" else {}
        return calendar.get(day, day.isoweekday() in self.days)

    def lacks_calendar_for(self, year: int) -> bool:
        """Every year's arrangement has had make-up days, so one without them is not known yet."""
        if self.holidays != "CN":
            return False
        return not any(works for day, works in _chinas_calendar(year).items() if day.year == year)

    def include(self, moment: datetime) -> bool:
        """An end that is not after the start is on the next day."""
        now = moment.time()
        if self.start < self.end:
            return self.is_working_day(moment.date()) and self.start <= now < self.end
        began = moment if now >= self.start else moment - timedelta(days=1)
        return self.is_working_day(began.date()) and not self.end <= now < self.start


class Retention(Section):
    event_days: int = Field(30, ge=7)  # senders retry for three days
    text_days: int | None = Field(None, ge=1)  # by default, what people wrote is kept


class Config(AgentConfig):
    """The whole of `supportpilot.toml`."""

    replies: Replies = Replies()
    retention: Retention = Retention()
    working_hours: WorkingHours = Field(WorkingHours(), validate_default=True)

    @field_validator("working_hours")
    @classmethod
    def _default_holidays(cls, hours: WorkingHours, info: ValidationInfo) -> WorkingHours:
        """China's calendar rearranges an office week in China, and is assumed for no other."""
        is_in_china = str(info.data.get("timezone")) in _MAINLAND
        is_an_office = set(hours.days) == set(_MONDAY_TO_FRIDAY)
        default = "CN" if is_in_china and is_an_office else "none"
        return hours.model_copy(update={"holidays": hours.holidays or default})

    @field_validator("groups")
    @classmethod
    def _one_finance_group(cls, groups: tuple[Group, ...]) -> tuple[Group, ...]:
        if sum(group.purpose == "finance" for group in groups) > 1:
            raise ValueError("a refund has one card, so there can be only one finance group")
        return groups

    @model_validator(mode="after")
    def _actions_have_their_groups(self) -> Self:
        for action in self.actions:
            if action.group not in ("support", "finance") and not self.group_for(action.group):
                raise ValueError(f'{action.name} needs [[groups]] with purpose = "{action.group}"')
        return self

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
