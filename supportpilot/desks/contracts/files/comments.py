"""Adds comments to a Word file, each on its own words, and changes nothing else that shows."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from io import BytesIO

import docx
from docx.oxml.ns import qn
from docx.text.run import Run

from supportpilot.desks.contracts.files.word import Piece, Reader
from supportpilot.desks.contracts.files.xml import Element, text_of
from supportpilot.desks.contracts.text import Span

_AUTHOR = "SupportPilot"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True, slots=True)
class Comment:
    text: str
    span: Span | None = None  # None for one about the whole contract


def writable(text: str) -> str:
    return _NOT_IN_XML.sub("", text)


def with_comments(word_file: bytes, comments: Sequence[Comment]) -> bytes:
    document = docx.Document(BytesIO(word_file))
    # A comment covers whole runs, so runs are first cut where a comment starts or ends.
    edges = {edge for each in comments if each.span for edge in (each.span.start, each.span.end)}
    pieces = Reader(document).pieces
    for edge in sorted(edges, reverse=True):
        piece = pieces[_index_at(pieces, edge)]
        if piece.is_own_run and piece.span.start < edge < piece.span.end:
            _cut(piece.run, edge - piece.span.start)
    pieces = Reader(document).pieces
    for comment in comments:
        covered = _covered(pieces, comment.span) or [pieces[0].run]
        runs = [Run(each, document) for each in (covered[0], covered[-1])]
        document.add_comment(runs, writable(comment.text), author=_AUTHOR, initials="SP")
    result = BytesIO()
    document.save(result)
    return result.getvalue()


def _index_at(pieces: Sequence[Piece], place: int) -> int:
    return max(bisect_right(pieces, place, key=lambda each: each.span.start) - 1, 0)


def _covered(pieces: Sequence[Piece], span: Span | None) -> list[Element]:
    if span is None:
        return []
    near = pieces[_index_at(pieces, span.start) : _index_at(pieces, span.end) + 1]
    runs = [each for each in near if each.span.overlaps(span) and each.run is not None]
    return [each.run for each in runs if each.is_own_run] or [each.run for each in runs[:1]]


def _cut(run: Element, at: int) -> None:
    """Moves all from this character on into a new run with the same formatting."""
    rest = run.makeelement(run.tag, run.attrib)
    seen = 0
    for child in list(run):
        text = text_of(child)
        if child.tag == qn("w:rPr"):
            rest.append(deepcopy(child))
        elif seen >= at:
            rest.append(child)
        elif seen + len(text) > at:
            child.set(qn("xml:space"), "preserve")
            tail = deepcopy(child)
            child.text, tail.text = text[: at - seen], text[at - seen :]
            rest.append(tail)
        seen += len(text)
    run.addnext(rest)
