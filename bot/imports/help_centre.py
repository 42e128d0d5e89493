"""Reads a folder of articles into the database in one transaction, and says what it left out."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from agent.knowledge import preparing
from agent.knowledge.articles import passages_of
from bot.imports.documents.kinds import READERS, is_asset, read_file, why_unsupported
from bot.imports.documents.reading import Cause, Unreadable
from db.core.connection import Database
from db.core.errors import SetupError
from db.knowledge import help_centre
from db.knowledge.help_centre import Passage


@dataclass(slots=True)
class LeftOut:
    file: str
    cause: Cause
    reason: str
    kept: bool = False  # its article stays as it was last loaded


@dataclass(slots=True)
class Loaded:
    passages: list[Passage] = field(default_factory=list)
    articles: set[str] = field(default_factory=set)
    left_out: list[LeftOut] = field(default_factory=list)
    unread: dict[str, LeftOut] = field(default_factory=dict)  # by the article that it would be

    def leave_out(self, file: str, cause: Cause, reason: str) -> LeftOut:
        self.left_out.append(LeftOut(file, cause, f"{file} {reason}"))
        return self.left_out[-1]

    def report(self) -> Iterator[str]:
        for each in self.left_out:
            if each.cause != "asset":
                label = "Skipped in part" if each.cause == "part" else "Skipped"
                kept = " The version that was loaded before stays." if each.kept else ""
                yield f"{label}: {each.reason}{kept}"
        if assets := sum(each.cause == "asset" for each in self.left_out):
            yield f"Skipped pictures and other site assets: {assets}."


async def load_help_centre(db: Database, folder: Path) -> Loaded:
    loaded = _read(folder)
    if not loaded.passages:
        problem = f"{folder} has no article that can be read. Nothing was changed."
        raise SetupError("\n".join([problem, *loaded.report()]))
    async with db.transaction() as conn:
        for passage in await help_centre.passages(conn) if loaded.unread else []:
            if passage.source == help_centre.FOLDER and passage.article in loaded.unread:
                loaded.unread[passage.article].kept = True
                loaded.articles.add(passage.article)
                loaded.passages.append(passage)
        await help_centre.replace(conn, help_centre.FOLDER, loaded.passages)
        await preparing.cut_missing(conn, help_centre.FOLDER)
        await help_centre.touch(conn)
    return loaded


def _read(folder: Path) -> Loaded:
    loaded = Loaded()
    taken: set[str] = set()
    for path in sorted(_files(folder), key=_by_kind):
        file = "/".join(map(_legible, path.relative_to(folder).parts))
        stem = file.rpartition(".")[0]
        article = file if stem in taken else stem
        if is_asset(path):
            loaded.leave_out(file, "asset", "is a picture or another site asset.")
        elif path.suffix.lower() not in READERS:
            loaded.leave_out(file, "unsupported", why_unsupported(path))
        elif article in taken:
            loaded.leave_out(file, "name", f"would be a second article {article}. Rename it.")
        else:
            taken.add(article)
            _add(loaded, path, file, article)
    loaded.left_out.sort(key=lambda each: each.file)
    return loaded


def _add(loaded: Loaded, path: Path, file: str, article: str) -> None:
    try:
        reading = read_file(path)
    except Unreadable as why:
        loaded.unread[article] = loaded.leave_out(file, why.cause, why.reason)
        return
    if reading.document.is_draft:
        loaded.leave_out(file, "draft", "is a draft.")
    elif passages := passages_of(article, reading.document):
        loaded.articles.add(article)
        loaded.passages += passages
        for gap in reading.gaps:
            loaded.leave_out(file, "part", gap)
    else:
        loaded.leave_out(file, "empty", "has no text.")


def _files(folder: Path) -> Iterator[Path]:
    def stop(error: OSError) -> NoReturn:
        raise SetupError(f"Cannot read {error.filename}: {error.strerror}. Nothing was changed.")

    for parent, folders, files in os.walk(folder, onerror=stop):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        links = [name for name in folders if Path(parent, name).is_symlink()]
        yield from (Path(parent, name) for name in [*files, *links] if not _is_hidden(name))


def _is_hidden(name: str) -> bool:
    # Office keeps a ~$ file beside each document that is open.
    return name.startswith((".", "~$")) or name in ("node_modules", "__MACOSX")


def _by_kind(path: Path) -> tuple[int, str]:
    suffix = path.suffix.lower()
    return list(READERS).index(suffix) if suffix in READERS else -1, str(path)


def _legible(name: str) -> str:
    """A zip that was made on Chinese Windows unpacks with its names in GBK."""
    try:
        return os.fsencode(name).decode()
    except UnicodeDecodeError:
        return os.fsencode(name).decode("gb18030", "replace")
