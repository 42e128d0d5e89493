"""A Word file's text as it would be with tracked changes accepted, and the run behind each part."""

from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO

import docx
from docx.document import Document
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.oxml.parser import parse_xml

from supportpilot.desks.contracts.files.numbering import Numbering
from supportpilot.desks.contracts.files.xml import Element, find, is_on, setting, text_of
from supportpilot.desks.contracts.text import CELL_BREAK, Contract, Line, Note, Span, Unreadable

MOST_CHARACTERS, MOST_PARAGRAPHS = 200_000, 20_000
_LARGEST_LOGO = 60 * 360_000**2  # 60 cm², in Word's units. A seal has 18

_PARAGRAPH, _RUN, _ROW, _CELL = qn("w:p"), qn("w:r"), qn("w:tr"), qn("w:tc")
_TEXT_BOX = qn("w:txbxContent")
_COPY_FOR_OLD_READERS = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_DELETED = (qn("w:del"), qn("w:moveFrom"))
_NOT_READ = (*_DELETED, _COPY_FOR_OLD_READERS)


@dataclass(frozen=True, slots=True)
class Piece:
    span: Span
    run: Element | None  # where a comment on it goes. A page header can have none
    is_own_run: bool  # or else the run only refers to it, as to a footnote


def read(content: bytes) -> Contract:
    document = docx.Document(BytesIO(content))
    reader = Reader(document)
    body = document.element.body
    pictures = sum(
        int(each.get("cx", 0)) * int(each.get("cy", 0)) > _LARGEST_LOGO
        for each in body.iter(qn("wp:extent"))
        if next(each.getparent().iter(qn("a:blip")), None) is not None
    )
    embedded = sum(1 for _ in body.iter(qn("w:altChunk"), qn("w:object")))
    if not any(reader.text[each.span.start : each.span.end].strip() for each in reader.body):
        raise Unreadable("scan" if pictures or embedded else "empty")
    is_tracked = next(body.iter(qn("w:ins"), *_DELETED), None) is not None
    is_changed = is_tracked or any(map(_is_struck, body.iter(_RUN)))
    notes = [Note("tracked_changes")] if is_changed else []
    unread = [Note("unread_objects", {"count": pictures + embedded})] if pictures + embedded else []
    # A hidden 不得 or decimal point makes us read something else than people will sign.
    if reader.has_hidden_text:
        unread.append(Note("hidden_text"))
    return Contract(reader.text, reader.lines, content, notes, unread)


class Reader:
    """The body in order, and after it the text boxes, footnotes, page headers and footers."""

    def __init__(self, document: Document) -> None:
        self.lines: list[Line] = []
        self.pieces: list[Piece] = []
        self.has_hidden_text = False
        self._document = document
        self._texts: list[str] = []
        self._length = self._paragraphs = 0
        self._numbering = Numbering(
            next(self._parts(RELATIONSHIP_TYPE.STYLES), None),
            next(self._parts(RELATIONSHIP_TYPE.NUMBERING), None),
        )
        self._is_aside, self._anchor = False, None
        self._read(document.element.body)
        self.body = list(self.lines)
        self._is_aside = True
        for aside, anchor in self._asides():
            self._anchor = anchor
            self._read(aside)
        self.text = "".join(self._texts)

    def _asides(self) -> Iterator[tuple[Element, Element | None]]:
        body = self._document.element.body
        for run in _within(body, _RUN):
            yield from ((box, run) for box in _boxes(run))
        kinds = {"footnote": RELATIONSHIP_TYPE.FOOTNOTES, "endnote": RELATIONSHIP_TYPE.ENDNOTES}
        for name, kind in kinds.items():
            notes = {each.get(qn("w:id")): each for part in self._parts(kind) for each in part}
            for mark in _within(body, qn(f"w:{name}Reference")):
                if (note := notes.pop(mark.get(qn("w:id")), None)) is not None:
                    yield note, mark.getparent()
        for part in self._parts(RELATIONSHIP_TYPE.HEADER, RELATIONSHIP_TYPE.FOOTER):
            yield from ((each, None) for each in (part, *_boxes(part)))

    def _parts(self, *kinds: str) -> Iterator[Element]:
        for each in self._document.part.rels.values():
            if each.reltype in kinds and not each.is_external:
                yield parse_xml(each.target_part.blob)

    def _read(self, container: Element) -> None:
        for block in _within(container, _PARAGRAPH, _ROW):
            if block.tag == _PARAGRAPH:
                self._add_line([block])
            elif find(block, "w:trPr", "w:del") is None:
                self._read_row(block)

    def _read_row(self, row: Element) -> None:
        cells = [list(_within(cell, _PARAGRAPH)) for cell in _within(row, _CELL)]
        # Some contracts are laid out in a table, with whole articles in one cell.
        if any(len(paragraphs) > 2 for paragraphs in cells):
            self._read(row)
        elif paragraphs := [each for cell in cells for each in cell]:
            self._add_line(paragraphs)

    def _add_line(self, paragraphs: list[Element]) -> None:
        self._paragraphs += len(paragraphs)
        if self._paragraphs > MOST_PARAGRAPHS:
            raise Unreadable("too_long", characters=MOST_CHARACTERS)
        start = self._length
        kept = [each for each in paragraphs if not _is_deleted(each)]
        numbers = [self._numbering.count(each) for each in kept]
        for paragraph in kept:
            runs = [(run, text) for run in _within(paragraph, _RUN) if (text := _text(run))]
            if runs and self._length > start:
                self._add(CELL_BREAK)
            for run, text in runs:
                span = Span(self._length, self._length + len(text))
                anchor = self._anchor if self._is_aside else run
                self.pieces.append(Piece(span, anchor, not self._is_aside))
                self.has_hidden_text |= _is_hidden(run) and bool(text.strip())
                self._add(text)
        if self._length > start:
            is_heading = self._numbering.is_heading(kept[0])
            self.lines.append(
                Line(Span(start, self._length), numbers[0], is_heading, self._is_aside)
            )
            self._add("\n")

    def _add(self, text: str) -> None:
        self._texts.append(text)
        self._length += len(text)
        if self._length > MOST_CHARACTERS:
            raise Unreadable("too_long", characters=MOST_CHARACTERS)


def _within(parent: Element, *tags: str) -> Iterator[Element]:
    """The outermost of these, through whatever wraps them: links, insertions, form fields."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _NOT_READ and child.tag != _TEXT_BOX:
            yield from _within(child, *tags)


def _boxes(parent: Element) -> Iterator[Element]:
    for box in _within(parent, _TEXT_BOX):
        yield box
        yield from _boxes(box)


def _text(run: Element) -> str:
    return "" if _is_struck(run) else "".join(map(text_of, run))


def _is_struck(run: Element) -> bool:
    return is_on(run, "w:rPr", "w:strike") or is_on(run, "w:rPr", "w:dstrike")


def _is_hidden(run: Element) -> bool:
    is_tiny = setting(run, "w:rPr", "w:sz") in ("1", "2", "3", "4")  # in half points
    return is_tiny or is_on(run, "w:rPr", "w:vanish")


def _is_deleted(paragraph: Element) -> bool:
    is_marked = any(
        find(paragraph, "w:pPr", "w:rPr", x) is not None for x in ("w:del", "w:moveFrom")
    )
    return is_marked and not any(map(_text, _within(paragraph, _RUN)))
