"""All that the rest of the program knows of a source of help articles."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Annotated, ClassVar

from pydantic import BeforeValidator, ConfigDict, Field, field_validator

from agent.knowledge.reading.document import Document
from agent.sections import Section
from bot.clients.chat.rate_limit import RateLimiter
from bot.clients.errors import QuotaSpent, Refused, WaitYourTurn
from bot.clients.http import Http
from bot.config.environment import Environment
from db.knowledge.help_centre import FOLDER
from db.knowledge.sources import Place

LARGEST_ARTICLE = 5 << 20

_UNITS = {"m": timedelta(minutes=1), "h": timedelta(hours=1), "d": timedelta(days=1)}
_MONTH = timedelta(days=31)


def _interval(written: object) -> timedelta:
    found = re.fullmatch(r"([1-9]\d{0,3}) ?([mhd])", str(written))
    if not found:
        raise ValueError('write it in minutes, hours or days, as "30m", "6h" or "1d"')
    return int(found[1]) * _UNITS[found[2]]


Interval = Annotated[timedelta, BeforeValidator(_interval)]
CallsAMonth = Annotated[int, Field(ge=0, le=20_000)]  # 0 lifts the limit


class SourceSettings(Section):
    """One of `[[knowledge.sources]]`. Each kind adds its own keys."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    kind: str
    given_name: str | None = Field(None, alias="name")
    staff_only: bool = False
    every: Interval

    @field_validator("given_name")
    @classmethod
    def _is_usable(cls, name: str) -> str:
        if not re.fullmatch(r"[\w.-]{1,60}", name):
            raise ValueError("use up to 60 letters, digits, dots, hyphens and underscores")
        if name in (FOLDER, "learned"):
            raise ValueError(f"{name} is the name of other articles")
        return name

    @property
    def name(self) -> str:
        where = re.sub(r"[^\w.]+", "-", self.where)[:60]
        return self.given_name or f"{self.kind}-{where}".strip("-")

    @property
    def where(self) -> str:
        """What tells it from others of its kind, if it is given no name."""
        return ""

    @property
    def scope(self) -> str:
        return self.model_dump_json(exclude={"given_name", "staff_only", "every"})


def _read_html(text: str) -> Document:
    from agent.knowledge.markup import read_html  # which is large, and most have no source

    return read_html(text)


@dataclass(frozen=True, slots=True)
class Content:
    text: str = ""
    reader: Callable[[str], Document] = _read_html
    validators: Mapping[str, str] = field(default_factory=dict)  # for the next `read`
    note: str = ""  # what is left out of it, and why


@dataclass(frozen=True, slots=True)
class Entry:
    key: str  # stays the same when the article is edited
    title: str  # empty if only its content tells
    url: str
    version: str = ""  # changes when the article does; empty if only reading it tells
    is_restricted: bool = False
    left_out: str = ""  # why it is not to be read
    body: str = ""  # if the listing brings it along


@dataclass(frozen=True, slots=True)
class Listing:
    entries: Sequence[Entry] = ()
    further: Sequence[Place] = ()


class Source(ABC):
    """`Refused` and `OutcomeUnknown` fail one place or article. `TryLater` ends the walk."""

    settings_type: ClassVar[type[SourceSettings]]
    if_empty: ClassVar[str]  # what to check when it lists nothing

    @abstractmethod
    def __init__(
        self, settings: SourceSettings, env: Environment, http: Http, limiter: RateLimiter
    ) -> None: ...

    @abstractmethod
    async def list(self, place: Place) -> Listing: ...

    @abstractmethod
    async def read(self, entry: Entry, validators: Mapping[str, str]) -> Content | None:
        """None if the validators of the last reading show that it has not changed."""


def next_page(place: Place, token: str | None) -> Place:
    # If this passed for the end of the list, the articles on later pages would be deleted.
    if not token or token == place.page:
        raise Refused("the list has more pages, but gives no way to the next one")
    return replace(place, page=token)


async def spend_a_call(limiter: RateLimiter, platform: str, calls_a_month: int) -> None:
    """Cards need the platform's monthly quota too, so all its sources keep to one share of it."""
    if not calls_a_month:
        return
    try:
        await limiter.wait(f"{platform}:sources", calls_a_month, _MONTH.total_seconds())
    except WaitYourTurn:
        raise QuotaSpent(
            f"Sources have made {calls_a_month} calls to {platform} within 31 days."
            " Raise calls_a_month if your plan has room, or lengthen every"
        ) from None
