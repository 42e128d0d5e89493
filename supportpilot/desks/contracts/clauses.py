"""Splits a contract into clauses by its own numbering. Every line belongs to exactly one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from supportpilot.desks.contracts.text import (
    CELL_BREAK,
    Contract,
    Line,
    Span,
    is_chinese,
    plain_letter,
)

_LONGEST_CLAUSE, _LONGEST_HEADING = 3000, 60  # characters
_COUNT = r"[一二三四五六七八九十百零〇\d]{1,7}"
_ENGLISH_COUNT = r"(?:\d+(?:\.\d+)*|[ivxl]+|[a-z])\b"
# "第三条约定的…" and "Section 3 applies" refer to a clause, and "1.5 万元" is a quantity.
_NO_REFERENCE = r"(?!约定|规定|所[述列称规约]|的|第|中(?!止)|之|项下|和|及|至|、第)"
_NO_QUANTITY = r"(?![\d.,]|\s*(?:[%‰万亿倍元]|个(?!人)|[天日月年][内后前的,]|million|times|days))"
_NUMBERS = {
    kind: re.compile(pattern)
    for kind, pattern in {
        "annex": rf"(?:附件|附录|附表) ?(?:{_COUNT}|[a-z]\b){_NO_REFERENCE}"
        rf"|(?:annex|appendix|schedule|exhibit) {_ENGLISH_COUNT}",
        "chapter": rf"第 *{_COUNT} *(?:章|部分){_NO_REFERENCE}|(?:part|chapter) {_ENGLISH_COUNT}",
        "section": rf"第 *{_COUNT} *节{_NO_REFERENCE}",
        "article": rf"第 *{_COUNT} *条{_NO_REFERENCE}"
        rf"|(?:article|section|clause) {_ENGLISH_COUNT}",
        "dotted": rf"\d{{1,3}}(?:\.\d{{1,2}})+(?:\.(?!\d))?{_NO_QUANTITY}",
        "chinese": r"[一二三四五六七八九十]{1,3} ?[、.,]",
        "arabic": r"\d{1,3} ?(?:、|\.(?!\d))",
        "roman": r"[ivx]{1,5}\.(?= )",
        "item": rf"\(?(?:{_COUNT}|[a-z]|[ivx]{{1,5}})\)|[a-z]\.(?= )",
    }.items()
}
_CONTENTS_ENTRY = re.compile(r"(?:\t|[.·…]{3})[ |]*\d{1,3}\s*$")
_SIGNATURES = re.compile(r"(?i)[(（]?(?:以下|本页)无正文|in witness whereof|\[?signature page")


class Place(Enum):
    NUMBERED = auto()  # or under a heading
    OPENING = auto()  # the title, the parties and the recitals
    PARAGRAPH = auto()  # in a contract with no numbers
    SIGNATURES = auto()
    ASIDE = auto()


@dataclass(frozen=True, slots=True)
class Clause:
    span: Span
    place: Place
    label: str = ""  # as the contract has it, such as "第三条 2", or the paragraph's count


@dataclass(frozen=True, slots=True)
class _Number:
    kind: str
    text: str


def starts_with_number(text: str) -> bool:
    return _number_in(text) is not None


def split(contract: Contract) -> list[Clause]:
    lines = [each for line in contract.lines for each in _broken_at_line_ends(contract, line)]
    body = [each for each in lines if not each.is_aside]
    starts = list(_numbered_starts(contract, body))
    if sum(each.place is Place.NUMBERED for each in starts) < 2:
        starts = [Clause(x.span, Place.PARAGRAPH, str(n)) for n, x in enumerate(body, 1)]
    elif starts[0].span.start > body[0].span.start:
        starts.insert(0, Clause(body[0].span, Place.OPENING))
    starts += [Clause(each.span, Place.ASIDE) for each in lines if each.is_aside][:1]
    ends = [each.span.start for each in starts[1:]] + [len(contract.text)]
    whole = [replace(x, span=Span(x.span.start, end)) for x, end in zip(starts, ends, strict=True)]
    return [part for each in _with_headings(contract, whole) for part in _shortened(contract, each)]


def _broken_at_line_ends(contract: Contract, line: Line) -> Iterator[Line]:
    """Some people end their clauses with Shift+Enter."""
    for at, part in enumerate(re.finditer(r"\S[^\n]*", contract.at(line.span))):
        span = Span(line.span.start + part.start(), line.span.start + part.end())
        yield Line(span, is_aside=line.is_aside) if at else replace(line, span=span)


def _numbered_starts(contract: Contract, lines: Sequence[Line]) -> Iterator[Clause]:
    path: list[_Number] = []
    for line in lines:
        text = contract.at(line.span)
        if _SIGNATURES.match(text):
            yield Clause(line.span, Place.SIGNATURES)
        number = _number_of(line, text)
        # "(a)" finishes the sentence that leads into it, so it stays in that clause.
        if number is None or (number.kind == "item" and path and path[-1].kind != "item"):
            continue
        kinds = [each.kind for each in path]
        if number.kind == "annex":
            path.clear()
        elif number.kind in kinds:
            del path[kinds.index(number.kind) :]
        path.append(number)
        yield Clause(line.span, Place.NUMBERED, _label(path))


def _number_of(line: Line, text: str) -> _Number | None:
    if _CONTENTS_ENTRY.search(text):
        return None
    if line.number:
        known = _number_in(f"{line.number} X")
        kind = known.kind if known else "arabic" if line.number.isdigit() else "item"
        return _Number(kind, line.number.rstrip(".、． "))
    if number := _number_in(text):
        return number
    if bare := re.match(r"(\d{1,2})[ \t\u3000]+[A-Z\u3400-\u9fff][^。.|]{1,40}$", text):
        return _Number("arabic", bare[1])
    return _Number("heading", text[:_LONGEST_HEADING].strip()) if line.is_heading else None


def _number_in(text: str) -> _Number | None:
    # Letter for letter, so that the number can be given as it was written.
    start = "".join((plain_letter(each) or " ")[0] for each in text[:30])
    for kind, pattern in _NUMBERS.items():
        if found := pattern.match(start):
            if found[0][:4].isalpha() and re.match(r",| [a-z(]", text[found.end() :]):
                return None
            written = text[: found.end()].rstrip(".、．,， ")
            return _Number(kind, written.replace(" ", "") if is_chinese(written) else written)
    return None


def _label(path: Sequence[_Number]) -> str:
    """Enough to find it by: "3.2" says where it is, and "2" needs its article."""
    annex = [each.text for each in path[:1] if each.kind == "annex"]
    rest = [each for each in path if each.kind != "annex"]
    whole = [at for at, each in enumerate(rest) if each.kind in ("article", "dotted")]
    if not whole and rest and rest[-1].kind != "heading":
        rest = [each for each in rest if each.kind != "heading"]
    return " ".join(annex + [each.text for each in rest[whole[-1] if whole else 0 :]])


def _with_headings(contract: Contract, clauses: Sequence[Clause]) -> Iterator[Clause]:
    """A heading says nothing by itself, so it joins the clause under it."""
    start = None
    for clause, following in zip(clauses, [*clauses[1:], None], strict=True):
        start = clause.span.start if start is None else start
        if not (following and following.place is clause.place and _is_heading(contract, clause)):
            yield replace(clause, span=Span(start, clause.span.end))
            start = None


def _is_heading(contract: Contract, clause: Clause) -> bool:
    text = contract.at(clause.span).strip()
    width = len(text.encode())  # a Chinese character says as much as three letters
    is_sentence = CELL_BREAK in text or re.search(r"[\n。；;，：:]|\.$", text)
    return width <= _LONGEST_HEADING and not is_sentence


def _shortened(contract: Contract, clause: Clause) -> Iterator[Clause]:
    """A model is shown a long clause in parts, under one label."""
    start = clause.span.start
    if clause.span.end - start > _LONGEST_CLAUSE:
        last_end = start
        for sentence in contract.sentences(clause.span):
            if sentence.end - start > _LONGEST_CLAUSE:
                yield replace(clause, span=Span(start, last_end))
                start = min(last_end, sentence.start)
            last_end = sentence.end
    yield replace(clause, span=Span(start, clause.span.end))
