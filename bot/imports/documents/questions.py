"""Lists of questions and answers, in a workbook or CSV. Each question becomes a heading."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from agent.knowledge.markup import Block, Document, read_html
from agent.knowledge.reading.document import tidy
from bot.imports.documents.reading import Reading, Unreadable
from bot.imports.documents.workbook import visible_sheets
from bot.imports.sheets import Row, readings_of
from db.core.errors import SetupError

# The likelier name first, for a sheet that has both 标题 and 问题.
_HEADERS = {
    "question": [
        "(标准|常见|客户|用户|standard|customer)?(问题?|提问|questions?)(标题|名称|描述|内容)?|q",
        "(知识|faq)?标题|faq|title",
    ],
    "answer": [
        "(标准|默认|参考|问题|standard)?(答案?|回答|回复|答复|解答|answers?|reply|response)(内容)?|a",
        "解决方案|解决办法|话术|内容|正文|solution|content|body",
    ],
    "similar": [
        "(相似|类似|扩展|其他|同义)问[题法]?|关键[词字]|keywords?|variants?|variations?"
        "|(similar|alternative|alternate|other)(questions?|phrasings?|wordings?)"
    ],
    "category": ["(问题|所属|知识|一级)?(分类|类别|类目|类型)(名称)?|category|topic|section"],
}
_SIMPLIFIED = str.maketrans(
    "問題標準見戶覆復類別擴義關鍵詞內稱識決話術", "问题标准见户复复类别扩义关键词内称识决话术"
)
_ROWS_ABOVE_HEADER = 20
_HTML = re.compile(r"</(?:p|div|a|li|b|strong|span)>|<br ?/?>", re.IGNORECASE)
_NO_HEADER = "has no columns headed Question and Answer, or 问题 and 答案"


@dataclass(slots=True)
class _Entry:
    row: int
    question: str
    answer: str
    category: str
    similar: list[str] = field(default_factory=list)


def read_workbook(path: Path) -> Reading:
    return _read(visible_sheets(path))


def read_csv(path: Path) -> Reading:
    try:
        for rows in readings_of(path):
            if _has_header(rows()):
                return _read({"": list(rows())})
    except SetupError as error:
        raise Unreadable("damaged", f"cannot be read: {error}") from None
    raise Unreadable("no_questions", f"{_NO_HEADER}.")


def _has_header(rows: Iterator[Row]) -> bool:
    with suppress(SetupError):  # under the wrong delimiter, anything can happen
        return _header(rows) is not None
    return False


def _read(sheets: Mapping[str, list[Row]]) -> Reading:
    blocks: list[Block] = []
    gaps: list[str] = []
    for name, sheet in sheets.items():
        where, rows = f" in sheet {name}" if name else "", iter(sheet)
        if (columns := _header(rows)) is None:
            gaps += [f"{_NO_HEADER}{where}."] if sheet else []
            continue
        incomplete = []
        for entry in _entries(rows, columns):
            if entry.question and entry.answer:
                blocks += _blocks(entry)
            else:
                incomplete.append(str(entry.row))
        if incomplete:
            some = ", ".join(incomplete[:20]) + ("…" if incomplete[20:] else "")
            gaps.append(f"lacks a question or an answer{where} at row {some}.")
    if gaps and not blocks:
        raise Unreadable("no_questions", gaps[0])
    return Reading(Document("", blocks, is_question_list=True), gaps)


def _header(rows: Iterator[Row]) -> dict[str, list[int]] | None:
    """Reads up to the header, and gives the columns of each kind."""
    for _, cells in islice(rows, _ROWS_ABOVE_HEADER):
        names = [_names(cell) for cell in cells]
        columns = {
            kind: [
                at
                for pattern in patterns
                for at, each in enumerate(names)
                if any(re.fullmatch(pattern, name) for name in each)
            ]
            for kind, patterns in _HEADERS.items()
        }
        if columns["question"] and columns["answer"] and columns["question"] != columns["answer"]:
            return columns
    return None


def _names(header: str) -> list[str]:
    """Without a note such as (必填), a star or a number. It may be given in two languages."""
    header = unicodedata.normalize("NFKC", header[:200]).lower().translate(_SIMPLIFIED)
    header = re.sub(r"[(\[【][^)\]】]*[)\]】]|[\W\d_]", "", header)
    return re.findall("[a-z]+|[^a-z]+", header)


def _entries(rows: Iterable[Row], columns: Mapping[str, Sequence[int]]) -> list[_Entry]:
    entries: list[_Entry] = []
    for number, cells in rows:
        found = {
            kind: [tidy(cells[at].replace("\r", "\n")) for at in places if at < len(cells)] or [""]
            for kind, places in columns.items()
        }
        question, answer, category = (found[kind][0] for kind in ("question", "answer", "category"))
        is_repeat = entries and (question, answer) == (entries[-1].question, entries[-1].answer)
        if (question or answer) and not is_repeat:
            entries.append(_Entry(number, question, answer, category))
        if entries:  # some exports give each similar question a row of its own
            entries[-1].similar += re.split(r"[\n|｜;；]|##", "\n".join(found["similar"]))
    return entries


def _blocks(entry: _Entry) -> Iterator[Block]:
    yield Block(" > ".join(filter(None, [entry.category, entry.question])).replace("\n", " "), 2)
    if similar := tidy("\n".join(entry.similar)):
        yield Block(similar, is_hint=True)
    if _HTML.search(entry.answer):  # as helpdesks export it
        yield from (Block(block.text) for block in read_html(entry.answer).blocks)
    else:
        yield Block(entry.answer)
