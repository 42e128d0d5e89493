"""Which reader a file gets, and what is said of a file that has none."""

import re
from collections.abc import Callable
from pathlib import Path

from agent.knowledge.markup import read_html, read_markdown
from bot.imports.documents.pdf import read_pdf
from bot.imports.documents.plain import read_plain
from bot.imports.documents.questions import read_csv, read_workbook
from bot.imports.documents.reading import Reading, Unreadable, text_in
from bot.imports.documents.word import read_word


def _markdown(path: Path) -> Reading:
    return Reading(read_markdown(text_in(path)))


def _html(path: Path) -> Reading:
    raw = path.read_bytes()
    # With a zero byte it is UTF-16 or no text at all, whatever it declares.
    return Reading(read_html(text_in(path) if b"\x00" in raw else raw))


# Each with its limit in megabytes. Among files of one name, the earlier kind gets the plain id.
READERS: dict[str, tuple[Callable[[Path], Reading], int]] = {
    ".md": (_markdown, 5),
    ".markdown": (_markdown, 5),
    ".mdx": (_markdown, 5),
    ".html": (_html, 5),
    ".htm": (_html, 5),
    ".docx": (read_word, 50),
    ".xlsx": (read_workbook, 50),
    ".csv": (read_csv, 20),
    ".txt": (read_plain, 5),
    ".pdf": (read_pdf, 50),
}
_SAVE_AS = {
    **dict.fromkeys([".doc", ".wps", ".rtf", ".odt", ".pages"], ".docx"),
    **dict.fromkeys([".xls", ".et", ".ods", ".numbers"], ".xlsx"),
    **dict.fromkeys([".ppt", ".pptx", ".key"], ".pdf"),
}
_ASSETS = re.compile(
    "png|jpg|jpeg|gif|webp|avif|svg|ico|bmp|mp4|webm|mov"
    "|mp3|css|scss|js|mjs|jsx|ts|tsx|vue|map|woff|woff2|ttf|otf|eot"
)
_SITE_FILES = ("robots.txt", "sitemap.xml", "_category_.json", "_category_.yml", "Thumbs.db")


def is_asset(path: Path) -> bool:
    return bool(_ASSETS.fullmatch(path.suffix.lower()[1:])) or path.name in _SITE_FILES


def why_unsupported(path: Path) -> str:
    if path.is_dir():
        return "is a link to a folder. Copy the folder in."
    better = _SAVE_AS.get(path.suffix.lower())
    return "is not a kind of file that we read." + (f" Save it as {better}." if better else "")


def read_file(path: Path) -> Reading:
    suffix = path.suffix.lower()
    if not path.is_file():
        raise Unreadable("damaged", "is a broken link, or is not an ordinary file.")
    reader, most_megabytes = READERS[suffix]
    if path.stat().st_size > most_megabytes << 20:
        raise Unreadable("too_large", f"is over {most_megabytes} MB. Split it.")
    try:
        return reader(path)
    except (Unreadable, ImportError):
        raise
    except PermissionError:
        raise Unreadable("damaged", "cannot be opened: permission denied.") from None
    except RecursionError:
        raise Unreadable("damaged", "is nested too deeply. Check for unclosed tags.") from None
    except Exception as error:  # given a broken file, the libraries raise errors of every type
        reason = f"is damaged, or is not a {suffix} file ({type(error).__name__}). Save it again."
        raise Unreadable("damaged", reason) from error
