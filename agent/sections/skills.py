"""`[skills.NAME]`, which switches a skill on. The skill itself checks its `settings`."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, PrivateAttr, ValidationInfo, model_validator

from agent.sections import Name, Section


class SkillSettings(Section):
    # Each that is given lists all that stay on, with the roles that keep them.
    intents: dict[str, tuple[Name, ...]] | None = None
    tools: dict[str, tuple[Name, ...]] | None = None
    settings: dict[str, Any] = Field(default_factory=dict)

    _folder: Path = PrivateAttr(Path())

    @model_validator(mode="after")
    def _note_the_folder(self, info: ValidationInfo) -> Self:
        self._folder = info.context or Path()
        return self

    @property
    def folder(self) -> Path:
        """That of the configuration, where a relative path starts."""
        return self._folder
