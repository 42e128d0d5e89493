"""Where a reader finds an article."""

from urllib.parse import quote, urljoin, urlsplit

from agent.settings import Knowledge
from db.knowledge.help_centre import FOLDER, Passage


def link_to(passage: Passage, settings: Knowledge) -> str | None:
    """A file that gives no address of its own is taken to be published under its path."""
    link = passage.url or ""
    if passage.source == FOLDER and settings.base_url:
        base = f"{str(settings.base_url).rstrip('/')}/"
        # A path may begin at the host's root, as a link does, or at the base, as a slug does.
        path = link.removeprefix(urlsplit(base).path) or _path_of(passage.article)
        link = urljoin(base, path.lstrip("/"))
    return link if link.startswith(("https://", "http://")) else None


def _path_of(article: str) -> str:
    """Site builders publish `billing/index.md` as its folder."""
    is_index = article.rpartition("/")[2] == "index"
    return quote(article.removesuffix("index") if is_index else article)
