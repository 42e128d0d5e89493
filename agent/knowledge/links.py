"""Where a reader finds an article."""

from urllib.parse import quote, urljoin

from agent.settings import Knowledge
from db.knowledge.help_centre import FOLDER, Passage


def link_to(passage: Passage, settings: Knowledge) -> str | None:
    """A file that gives no address of its own is taken to be published under its path."""
    link = passage.url or ""
    if passage.source == FOLDER and settings.base_url:
        base = f"{str(settings.base_url).rstrip('/')}/"
        # A site's own paths begin at its documentation's root, and not at the host's.
        link = urljoin(base, (link or quote(passage.article)).lstrip("/"))
    return link if link.startswith(("https://", "http://")) else None
