"""Word's automatic numbers. The file does not hold them: they are counted as Word counts them."""

import re
from collections.abc import Iterator

from docx.oxml.ns import qn

from supportpilot.desks.contracts.files.xml import Element, find, is_on, setting

_ROMAN_ONES = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
_DEEPEST_STYLE = 10  # styles can be based on each other in a circle


class Numbering:
    def __init__(self, styles: Element | None, numbering: Element | None) -> None:
        self._styles = _by_id(styles, "w:style", "w:styleId")
        self._lists = _by_id(numbering, "w:num", "w:numId")
        self._designs = _by_id(numbering, "w:abstractNum", "w:abstractNumId")
        self._counts: dict[str, dict[int, int]] = {}  # lists of one design count together
        self._begun: set[tuple[str, int]] = set()

    def is_heading(self, paragraph: Element) -> bool:
        return self._inherited(paragraph, "w:outlineLvl") not in (None, "9")

    def count(self, paragraph: Element) -> str:
        """Its number, or nothing. Call it for each paragraph, in order."""
        list_id = self._inherited(paragraph, "w:numPr", "w:numId") or ""
        depth = int(self._inherited(paragraph, "w:numPr", "w:ilvl") or 0)
        level = self._level(list_id, depth)
        if level is None or setting(level, "w:numFmt") == "bullet":
            return ""
        counts = self._counts.setdefault(self._design_id(list_id), {})
        counts[depth] = counts[depth] + 1 if depth in counts else self._first(list_id, depth)
        restart = setting(self._override(list_id, depth), "w:startOverride")
        if restart and (list_id, depth) not in self._begun:
            counts[depth] = int(restart)
        self._begun.add((list_id, depth))
        for deeper in [each for each in counts if each > depth]:
            del counts[deeper]

        def number(place: re.Match[str]) -> str:
            at = int(place[1]) - 1
            style = setting(self._level(list_id, at), "w:numFmt") or ""
            count = counts.setdefault(at, self._first(list_id, at))
            return str(count) if is_on(level, "w:isLgl") else _written(count, style)

        return re.sub(r"%([1-9])", number, (setting(level, "w:lvlText") or "")[:40]).strip()

    def _inherited(self, paragraph: Element, *path: str) -> str | None:
        found = (setting(each, "w:pPr", *path) for each in self._with_styles(paragraph))
        return next((each for each in found if each is not None), None)

    def _with_styles(self, paragraph: Element) -> Iterator[Element]:
        yield paragraph
        name = setting(paragraph, "w:pPr", "w:pStyle")
        for _ in range(_DEEPEST_STYLE):
            if name not in self._styles:
                return
            yield self._styles[name]
            name = setting(self._styles[name], "w:basedOn")

    def _design_id(self, list_id: str) -> str:
        design_id = setting(self._lists.get(list_id), "w:abstractNumId") or ""
        if style := setting(self._designs.get(design_id), "w:numStyleLink"):
            linked = setting(self._styles.get(style), "w:pPr", "w:numPr", "w:numId") or ""
            return setting(self._lists.get(linked), "w:abstractNumId") or ""
        return design_id

    def _override(self, list_id: str, depth: int) -> Element | None:
        return _by_id(self._lists.get(list_id), "w:lvlOverride", "w:ilvl").get(str(depth))

    def _level(self, list_id: str, depth: int) -> Element | None:
        own = find(self._override(list_id, depth), "w:lvl")
        if own is not None:
            return own
        design = self._designs.get(self._design_id(list_id))
        return _by_id(design, "w:lvl", "w:ilvl").get(str(depth))

    def _first(self, list_id: str, depth: int) -> int:
        return int(setting(self._level(list_id, depth), "w:start") or 0)


def _by_id(parent: Element | None, tag: str, key: str) -> dict[str, Element]:
    return {} if parent is None else {each.get(qn(key)): each for each in parent.findall(qn(tag))}


def _written(count: int, style: str) -> str:
    if not 0 < count < 1000:
        return str(count)
    if style.startswith(("chinese", "japaneseCounting", "taiwaneseCounting", "ideographDigital")):
        return _in_chinese(count)
    if style.endswith("Letter"):
        letters = chr(ord("a") + (count - 1) % 26) * ((count - 1) // 26 + 1)
        return letters.upper() if style == "upperLetter" else letters
    if style.endswith("Roman") and count < 40:
        letters = "x" * (count // 10) + _ROMAN_ONES[count % 10]
        return letters.upper() if style == "upperRoman" else letters
    if style.startswith("decimalEnclosedCircle") and count <= 20:
        return chr(ord("①") + count - 1)
    return f"{count:02}" if style == "decimalZero" else str(count)


def _in_chinese(count: int) -> str:
    digits = zip(f"{count:03}", ("百", "十", ""), strict=True)
    text = "".join(
        "零" if d == "0" else "零一二三四五六七八九"[int(d)] + unit for d, unit in digits
    )
    return re.sub("^一十", "十", text.strip("零"))
