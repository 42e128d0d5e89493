"""Reads a folder of articles into the database: all of it, or none."""

from dataclasses import dataclass, field
from pathlib import Path

from agent.knowledge.articles import READERS, passages_of
from bot.config.text_files import read_text
from db.core.connection import Database
from db.core.errors import SetupError
from db.knowledge import help_centre
from db.knowledge.help_centre import Passage


@dataclass(slots=True)
class Loaded:
    passages: list[Passage] = field(default_factory=list)
    articles: dict[str, Path] = field(default_factory=dict)
    skipped: list[Path] = field(default_factory=list)  # drafts, and files without text


async def load_help_centre(db: Database, folder: Path) -> Loaded:
    loaded = _read(folder)
    async with db.transaction() as conn:
        await help_centre.replace(conn, help_centre.FOLDER, loaded.passages)
    return loaded


def _read(folder: Path) -> Loaded:
    loaded = Loaded()
    for path in sorted(folder.rglob("*")):
        inside = path.relative_to(folder)
        hidden = any(part.startswith(".") or part == "node_modules" for part in inside.parts)
        if hidden or path.suffix.lower() not in READERS or not path.is_file():
            continue
        article = inside.with_suffix("").as_posix()
        if article in loaded.articles:
            raise SetupError(
                f"{loaded.articles[article]} and {path} would both be {article}. Rename one."
            )
        try:
            document = READERS[path.suffix.lower()](read_text(path, most_megabytes=5))
        except RecursionError:
            raise SetupError(
                f"{path} is nested too deeply to read. Check for unclosed tags."
            ) from None
        if document.is_draft or not (passages := passages_of(article, document)):
            loaded.skipped.append(path)
        else:
            loaded.articles[article] = path
            loaded.passages += passages
    if not loaded.passages:
        raise SetupError(
            f"{folder} is not a folder with Markdown or HTML articles. Nothing was changed."
        )
    return loaded
