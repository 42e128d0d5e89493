"""Creating a platform's app by a QR scan, and what else set-up has to know of a platform.

Each platform has an `AppRegistration` in `registration.py`, beside its adapter.
"""

import asyncio
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from bot.clients.errors import OutcomeUnknown, Refused, TryLater, WaitYourTurn
from bot.clients.http import Http
from bot.config.environment import Environment

# Other programs send their own names. We never send one of those, though it might work better.
OUR_NAME = "supportpilot"

_MOST_FAILURES_IN_A_ROW = 10
_SLOW_DOWN_SECONDS = 5

Answer = TypeVar("Answer", bound=BaseModel)


@dataclass(frozen=True, slots=True)
class Scan:
    url: str = field(repr=False)  # for the QR code
    code: str = field(repr=False)  # whoever holds it gets the app's secret
    seconds: float
    interval: float


@dataclass(frozen=True, slots=True)
class NewApp:
    settings: dict[str, str] = field(repr=False)  # for .env
    owner_id: str = ""  # who scanned, if the platform says


class Registration(ABC):
    title: ClassVar[str]
    id_setting: ClassVar[str]
    secret_setting: ClassVar[str]
    organisation_setting: ClassVar[str | None] = None  # learnt from the first message
    # What a message tells of the other people whom it mentions.
    mentions: ClassVar[Literal["names", "ids", "nothing"]]

    @abstractmethod
    def __init__(self, env: Environment, http: Http) -> None: ...

    @abstractmethod
    async def begin(self) -> Scan:
        """Raises CallFailed."""

    @abstractmethod
    async def poll(self, scan: Scan) -> NewApp | None:
        """None while nobody has scanned. Raises Refused if the scan is over."""

    async def wait(self, scan: Scan) -> NewApp:
        """Raises CallFailed."""
        deadline, interval, failures = time.monotonic() + scan.seconds, max(scan.interval, 0.1), 0
        while time.monotonic() < deadline:
            await asyncio.sleep(interval)
            try:
                if app := await self.poll(scan):
                    return app
                failures = 0
            except WaitYourTurn:
                interval += _SLOW_DOWN_SECONDS
            except (TryLater, OutcomeUnknown):
                failures += 1
                if failures == _MOST_FAILURES_IN_A_ROW:
                    raise
        raise Refused("the QR code has expired")

    def read(self, shape: type[Answer], answer: Any) -> Answer:
        try:
            return shape.model_validate(answer)
        except ValidationError:  # its message would repeat the code or the secret
            raise Refused(f"{self.title} gave an answer that we do not know") from None


def scan_address(base_url: str, makers_base_url: str, makers_scan_url: str) -> str:
    """Whoever has pointed a platform elsewhere does not expect a call to its maker."""
    if base_url.rstrip("/") == makers_base_url:
        return makers_scan_url
    base = httpx.URL(base_url)
    return f"{'http' if base.scheme in ('http', 'ws') else 'https'}://{base.netloc.decode()}"


def their_words(said: object, scan: Scan | None = None) -> str:
    """A platform's reason, fit to be shown."""
    return (str(said).replace(scan.code, "[code]") if scan else str(said))[:200]
