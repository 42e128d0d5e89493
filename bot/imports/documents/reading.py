"""What the readers share: their result, their refusal, and opening text and Office files."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from zipfile import ZipFile

from agent.knowledge.markup import Document
from bot.config.text_files import decoded

Cause = Literal[
    "asset",
    "damaged",
    "draft",
    "empty",
    "encrypted",
    "name",
    "no_questions",
    "part",
    "scan",
    "too_large",
    "unsupported",
]

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_MOST_XML_MEGABYTES = 30


class Unreadable(Exception):
    def __init__(self, cause: Cause, reason: str) -> None:
        self.cause = cause
        self.reason = reason  # the rest of a sentence that starts with the file's name


@dataclass(frozen=True, slots=True)
class Reading:
    document: Document
    gaps: list[str] = field(default_factory=list)  # what was passed over, worded like a reason


def text_in(path: Path) -> str:
    text = decoded(path.read_bytes())
    if text is None or "\x00" in text.rstrip("\x00"):
        raise Unreadable("damaged", "is not text that we can read. Save it as UTF-8.")
    return text


def check_office_file(path: Path) -> None:
    with path.open("rb") as file:
        if file.read(4) == _OLD_OFFICE:  # which is also the wrapping of an encrypted file
            raise Unreadable(
                "encrypted",
                f"has a password, or is in an old format. Save it as {path.suffix} without one.",
            )
    with ZipFile(path) as packed:
        size = sum(part.file_size for part in packed.infolist() if not is_media(part.filename))
    if size > _MOST_XML_MEGABYTES << 20:
        raise Unreadable("too_large", f"unpacks to over {_MOST_XML_MEGABYTES} MB. Split it.")


def is_media(part: str) -> bool:
    return not part.endswith((".xml", ".rels"))
