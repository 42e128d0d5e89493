"""HTML as a tree, from text or from bytes."""

import warnings
from typing import Any

from bs4 import BeautifulSoup, UnusualUsageWarning
from bs4.dammit import EncodingDetector, UnicodeDammit
from bs4.element import Tag

# HTML lets these go unclosed, and html.parser would put the next one inside.
_ENDS = {
    "p": {"p"},
    "li": {"li"},
    "td": {"td", "th"},
    "th": {"td", "th"},
    "tr": {"tr", "td", "th"},
}
# Browsers read these as the larger sets that Windows saves under their names.
_READ_AS = {"iso-8859-1": "cp1252", "latin1": "cp1252", "big5": "cp950", "shift_jis": "cp932"}


class _Page(BeautifulSoup):
    def handle_starttag(self, name: str, *args: Any, **kwargs: Any) -> Tag | None:
        while self.currentTag and self.currentTag.name in _ENDS.get(name, ()):
            self.handle_endtag(self.currentTag.name)
        return super().handle_starttag(name, *args, **kwargs)


def parse_page(html: str) -> BeautifulSoup:
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        return _Page(html, "html.parser")


def decode_page(raw: bytes) -> str:
    """UTF-8 goes first, since an editor that saves a page in it leaves the old declaration."""
    declared = EncodingDetector.find_declared_encoding(raw, is_html=True) or "utf-8"
    encodings = ["utf-8", _READ_AS.get(declared, declared), "gb18030"]
    return UnicodeDammit(raw, user_encodings=encodings, is_html=True).unicode_markup or ""
