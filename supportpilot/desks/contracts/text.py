"""A contract as text. All that is found in it is a span of that text, so it can be quoted."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache

from opencc import OpenCC

CELL_BREAK = " | "
_CHINESE = re.compile("[\u3400-\u9fff]")
_SIGNS = str.maketrans("‘’“”‐‑–—−。", "''\"\"-----;")
_SENTENCE_END = re.compile(r"[。；;！!？?]|(?<=[a-z)\"”%\d])\.(?=\s+[A-Z(\"“])|\n")
_ABBREVIATION = re.compile(r"(?i)\b(?:no|co|ltd|inc|corp|mr|ms|approx|art|sec)$")
_WRAPPED_LINE = re.compile(r"[^\n|]{24}[^\n|.:：。；;]$")
_ITEM = re.compile(r"\s*[(（]?\w{1,4}[)）]")
_LONGEST_SENTENCE = 1500


@dataclass(frozen=True, slots=True, order=True)
class Span:
    start: int
    end: int

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


@dataclass(frozen=True, slots=True)
class Note:
    """Something that people are told about the file: an entry of the wording, and its values."""

    name: str
    values: Mapping[str, object] = field(default_factory=dict)


class Unreadable(Exception):
    def __init__(self, cause: str, **values: object) -> None:
        super().__init__(cause)
        self.note = Note(cause, values)


@dataclass(frozen=True, slots=True)
class Line:
    """A paragraph, or a row of a table."""

    span: Span
    number: str = ""  # what Word's automatic numbering puts before it
    is_heading: bool = False
    is_aside: bool = False  # in a page header, a footnote or a text box


@dataclass(frozen=True, slots=True)
class Contract:
    text: str
    lines: Sequence[Line]
    word_file: bytes = field(repr=False)  # the original, or the one made from a PDF
    notes: Sequence[Note] = ()
    unread: Sequence[Note] = ()  # parts that we may not have read as people will

    def at(self, span: Span) -> str:
        return self.text[span.start : span.end]

    def plain(self, span: Span) -> "Plain":
        return plain(self.at(span), span.start)

    def sentences(self, within: Span) -> Iterator[Span]:
        start = within.start
        for stop in _SENTENCE_END.finditer(self.text, within.start, within.end):
            before = self.text[max(start, stop.start() - 25) : stop.start()]
            # Text pasted from a PDF or a mail has line ends in the middle of its sentences.
            is_before_item = _ITEM.match(self.text, stop.end())
            if stop[0] == "\n" and _WRAPPED_LINE.search(before) and not is_before_item:
                continue
            if stop[0] == "." and _ABBREVIATION.search(before):
                continue
            yield from self._trimmed(start, stop.end())
            start = stop.end()
        yield from self._trimmed(start, within.end)

    def _trimmed(self, start: int, end: int) -> Iterator[Span]:
        """A sentence with no end comes in pieces, which overlap so that no phrase is cut."""
        text = self.text[start:end]
        start, end = end - len(text.lstrip()), start + len(text.rstrip())
        while end - start > _LONGEST_SENTENCE:
            yield Span(start, start + _LONGEST_SENTENCE)
            start += _LONGEST_SENTENCE - 300
        if start < end:
            yield Span(start, end)


@dataclass(frozen=True, slots=True)
class Plain:
    """Text in the one spelling that patterns are written for, with the way back to the file."""

    text: str
    places: Sequence[int]  # of each character, in the contract's text

    def span(self, start: int, end: int) -> Span:
        return Span(self.places[start], self.places[end - 1] + 1)


def plain(text: str, offset: int = 0) -> Plain:
    """Lower case, half width and simplified, with no invisible signs and no spaces in Chinese."""
    letters: list[str] = []
    places: list[int] = []
    for place, written in enumerate(text, offset):
        for letter in plain_letter(written):
            if letter == " " and (not letters or letters[-1] == " " or is_chinese(letters[-1])):
                continue
            if letters and letters[-1] == " " and is_chinese(letter):
                del letters[-1], places[-1]
            letters.append(letter)
            places.append(place)
    return Plain("".join(letters), places)


@lru_cache(maxsize=20_000)
def plain_letter(letter: str) -> str:
    if letter.isspace():
        return " "
    if unicodedata.category(letter).startswith("C"):
        return ""
    usual = unicodedata.normalize("NFKC", letter).lower().translate(_SIGNS)
    return str(_simplifier().convert(usual)) if is_chinese(usual) else usual


def is_chinese(text: str) -> bool:
    return _CHINESE.search(text) is not None


@cache
def _simplifier() -> OpenCC:
    return OpenCC("t2s")
