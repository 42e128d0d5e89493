"""Pictures and files that come with a message. We keep how to fetch one, and never its bytes."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["picture", "file"]
Failure = Literal["too_large", "too_many", "foreign_address", "refused", "unavailable"]

_PICTURE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".heic")


@dataclass(frozen=True, slots=True)
class Attachment:
    """It is part of a job's argument, and so a stored format: a new field needs a default."""

    kind: Kind  # as its sender calls it; only its first bytes say what it is
    # Whatever its own adapter needs to fetch it. It may open the file, so it is never logged.
    handle: dict[str, str] = field(repr=False)
    name: str = ""
    is_quoted: bool = False


@dataclass(frozen=True, slots=True)
class Downloaded:
    name: str  # as its sender wrote it, so never a path to trust; empty if it has none
    content: bytes = field(repr=False)


@dataclass(frozen=True, slots=True)
class NotDownloaded:
    name: str
    why: Failure  # only "unavailable" may pass with time
    detail: str = ""  # fit to show to staff


def kind_of(file_name: str) -> Kind:
    """A screenshot is often sent as a file."""
    return "picture" if file_name.lower().endswith(_PICTURE_ENDINGS) else "file"
