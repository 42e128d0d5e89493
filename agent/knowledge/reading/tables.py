"""A table as lines of text. Each row names its columns, so it still reads well by itself."""

from collections.abc import Callable, Iterator, Sequence

from bs4.element import Tag

_WIDEST = 50  # a merged cell reaches no further, or a few tags could ask for a huge table

Row = list[Tag | None]


def table_lines(table: Tag, text_of: Callable[[Tag], str]) -> Iterator[str]:
    if table.caption:
        yield text_of(table.caption)
    rows = list(_grid(table))
    head: list[Row] = []
    while len(rows) > 1 and _is_header(rows[0], is_first=not head):
        if len({id(cell) for cell in rows[0]}) == 1 < len(rows[0]):  # a title across the table
            yield "".join(text_of(cell) for cell in rows.pop(0)[:1] if cell)
        else:
            head.append(rows.pop(0))
    names = {
        at: " ".join(dict.fromkeys(text_of(cell) for cell in column if cell))
        for at, column in enumerate(zip(*head, strict=False))
    }
    for row in rows:
        if cells := list(_named_cells(row, names, text_of)):
            yield "- " + "; ".join(cells)


def _grid(table: Tag) -> Iterator[Row]:
    """A merged cell stands in every place that it covers."""
    covered: dict[int, tuple[Tag, int]] = {}  # by column: a cell, and the row that it ends before
    for number, row in enumerate(table.find_all("tr")):
        covered = {at: (cell, end) for at, (cell, end) in covered.items() if end > number}
        at = 0
        for cell in row.find_all(["th", "td"]):
            while at in covered:
                at += 1
            end = number + (_span(cell, "rowspan") if at < _WIDEST else 1)
            for _ in range(max(min(_span(cell, "colspan"), _WIDEST - at), 1)):
                covered[at] = cell, end
                at += 1
        if covered:
            yield [covered[at][0] if at in covered else None for at in range(max(covered) + 1)]


def _span(cell: Tag, name: str) -> int:
    written = str(cell.get(name, "")).strip()
    return max(int(written[:6]), 1) if written.isdecimal() else 1


def _is_header(row: Row, is_first: bool) -> bool:
    cells = [cell for cell in row if cell]
    if all(cell.name == "th" or cell.find_parent("thead") for cell in cells):
        return True
    # Word and most editors mark no header. Two plain columns are often names and their values.
    has_figures = any(letter.isdigit() for cell in cells for letter in cell.get_text())
    return is_first and (all(map(is_bold, cells)) or (len(cells) > 2 and not has_figures))


def is_bold(tag: Tag) -> bool:
    words = (text for text in tag.find_all(string=True) if text.strip())
    return all(text.find_parent(["b", "strong"]) for text in words)


def _named_cells(
    row: Sequence[Tag | None], names: dict[int, str], text_of: Callable[[Tag], str]
) -> Iterator[str]:
    spanned: list[str] = []
    for at, cell in enumerate(row):
        spanned.append(names.get(at, ""))
        if at + 1 < len(row) and row[at + 1] is cell:
            continue
        is_whole_row = len(spanned) == len(row) > 1
        name = "" if is_whole_row else " / ".join(dict.fromkeys(filter(None, spanned)))
        spanned = []
        if cell and (text := text_of(cell)):
            yield f"{name}: {text}" if name else text
