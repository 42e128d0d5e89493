"""A mail's HTML as lines of text, sorted by what its markup says that they are."""

import re
from dataclasses import dataclass
from html import unescape
from typing import Literal

Kind = Literal["new", "quoted", "signature"]

# Not html.parser, which takes minutes over a few hundred kilobytes of tags that never close.
_TOKEN = re.compile(
    r"<!--.*?(?:-->|\Z) | <[!?][^<>]*+>"
    r"| <(?P<closes>/)?(?P<tag>[a-zA-Z][\w:-]*+)(?=[\s/>])(?P<attributes>[^<>]*+)>"
    r"| (?P<text>.[^<]*+)",
    re.VERBOSE | re.DOTALL,
)
_NO_CHARACTER = re.compile(r"&#\d{10,};?")  # too long a number for `unescape`
_BLOCKS = {"blockquote", "br", "div", "p", "li", "tr", "hr", "pre", *(f"h{n}" for n in range(1, 7))}
_HIDDEN = {"style", "script", "title"}
# Where Zammad, Outlook, Yahoo, QQ and NetEase begin the history, which runs to the end.
_HISTORY = re.compile(
    r"js-signatureMarker|divRplyFwdMsg|appendonsend|yahoo_quoted|mailContentContainer|isReplyContent"
)
_SIGNATURE = re.compile(r"gmail_signature|moz-signature")
# "On Monday, Amy wrote:", over a quote that is marked, and may have answers between its parts.
_ATTRIBUTION = re.compile(r"gmail_attr|moz-cite-prefix")

_OPENS_AS_HTML = re.compile(
    r"(?i)[\s\ufeff]*+<(?:!doctype|!--|\?xml|html|head|meta|body|style|div|p|table|pre)[\s>]"
)
_LINE_BREAK = re.compile(r"(?i)<br ?/?>|</(?:div|p|tr|li|span|font)>")


def is_html(body: str) -> bool:
    """Plain text that mentions a tag, or has an address in angle brackets, is not HTML."""
    breaks = len(_LINE_BREAK.findall(body))
    if _OPENS_AS_HTML.match(body):
        return breaks > 0 or "</" in body
    return "</blockquote>" in body.lower() or breaks > max(1, body.strip().count("\n"))


def text_of(html: str) -> str:
    """The text without what the markup shows to be a signature or quoted history."""
    return "\n".join(text for kind, text in lines_of(html) if kind == "new")


def lines_of(html: str) -> list[tuple[Kind, str]]:
    reader = _Reader()
    for token in _TOKEN.finditer(html):
        if token["text"]:
            reader.add_text(token["text"])
        elif token["closes"]:
            reader.close_tag(token["tag"].lower())
        elif token["tag"]:
            reader.open_tag(token["tag"].lower(), token["attributes"])
    reader.end_line()
    return reader.lines


@dataclass(slots=True)
class _Region:
    """One element with all that is inside it."""

    tag: str = ""
    depth: int = 0

    def begin(self, tag: str) -> None:
        if not self.depth:
            self.tag, self.depth = tag, 1

    def follow(self, tag: str, step: int) -> None:
        if self.depth and tag == self.tag:
            self.depth += step


class _Reader:
    def __init__(self) -> None:
        self.lines: list[tuple[Kind, str]] = []
        self._pieces: list[str] = []
        self._line_kind: Kind = "new"
        self._hidden, self._quote, self._pre = _Region(), _Region(), _Region()
        self._signature, self._attribution = _Region(), _Region()
        self._has_words = self._is_in_history = self._ends_in_attribution = False

    def add_text(self, raw: str) -> None:
        if self._hidden.depth:
            return
        text = unescape(_NO_CHARACTER.sub("", raw))
        for number, piece in enumerate(text.split("\n") if self._pre.depth else [text]):
            if number:
                self.end_line()
            self._pieces.append(piece)
            if piece.strip():
                self._line_kind = self._kind()
                self._has_words |= self._line_kind == "new"
                self._ends_in_attribution = self._attribution.depth > 0

    def open_tag(self, tag: str, attributes: str) -> None:
        self._follow(tag, 1)
        if tag in _HIDDEN:
            self._hidden.begin(tag)
        elif tag == "pre":
            self._pre.begin(tag)
        elif tag == "blockquote":
            # Only now is it sure: Gmail puts the header of a forward in the same element.
            if self._ends_in_attribution:
                self.lines[-1] = ("quoted", self.lines[-1][1])
            self._quote.begin(tag)
        if _ATTRIBUTION.search(attributes):
            self._attribution.begin(tag)
        # With no words above, the answer is underneath.
        if self._has_words and not self._quote.depth:
            if _HISTORY.search(attributes):
                self.end_line()
                self._is_in_history = True
            elif _SIGNATURE.search(attributes):
                self.end_line()
                self._signature.begin(tag)

    def close_tag(self, tag: str) -> None:
        if self._signature.depth == 1 and tag == self._signature.tag:
            self.end_line()
        self._follow(tag, -1)

    def end_line(self) -> None:
        if text := " ".join("".join(self._pieces).split()):
            self.lines.append((self._line_kind, text))
        self._pieces.clear()

    def _follow(self, tag: str, step: int) -> None:
        if tag in _BLOCKS:
            self.end_line()
        elif tag in ("td", "th"):
            self._pieces.append(" ")
        for region in (self._hidden, self._quote, self._pre, self._signature, self._attribution):
            region.follow(tag, step)

    def _kind(self) -> Kind:
        if self._quote.depth or self._is_in_history:
            return "quoted"
        return "signature" if self._signature.depth else "new"
