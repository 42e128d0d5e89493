"""`[skills.funds.settings]`."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, HttpUrl, PrivateAttr, ValidationInfo, model_validator

from supportpilot.skills import ConfigPath, Desk, Settings

TOKEN = "FUND_QUOTES_TOKEN"
SOURCE_SECONDS = 15

Level = Annotated[int, Field(ge=1, le=5, strict=True)]
DateOrder = Literal["dmy", "mdy"]


class FundSettings(Settings, frozen=True):
    quotes_url: HttpUrl | None = None
    timeout_seconds: float = Field(SOURCE_SECONDS, gt=0, le=SOURCE_SECONDS)
    cache_seconds: int = Field(60, ge=0, le=3600)
    degraded_hours: int = Field(72, ge=0, le=720)

    assessments: ConfigPath | None = None
    products: ConfigPath | None = None
    valid_months: int | None = Field(None, ge=1, le=60)
    date_order: DateOrder | None = None

    disclosure_from_level: Level = 1
    confirmation_from_level: Level = 3
    recording_from_level: Level = 4

    _folder: Path | None = PrivateAttr(None)

    @property
    def folder(self) -> Path | None:
        """That of the configuration, which tells one company from another in a process."""
        return self._folder

    @model_validator(mode="after")
    def _note_the_folder(self, info: ValidationInfo) -> Self:
        self._folder = info.context
        return self

    @model_validator(mode="after")
    def _has_something_to_do(self) -> Self:
        if self.assessments and not self.products:
            raise ValueError("with assessments, give products too")
        if not (self.quotes_url or self.assessments):
            raise ValueError("give quotes_url, or assessments and products, or all three")
        return self


FundDesk = Desk[FundSettings]
