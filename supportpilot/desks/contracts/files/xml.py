"""The little that we need of a Word file's XML, where python-docx has no name for it."""

from typing import Any

from docx.oxml.ns import qn

Element = Any  # of lxml, which has no types

_SIGNS = {qn("w:tab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
TEXT = qn("w:t")


def find(element: Element | None, *path: str) -> Element | None:
    for name in path:
        element = None if element is None else element.find(qn(name))
    return element


def setting(element: Element | None, *path: str) -> str | None:
    found = find(element, *path)
    return None if found is None else str(found.get(qn("w:val"), "true"))


def is_on(element: Element | None, *path: str) -> bool:
    return setting(element, *path) not in (None, "0", "false", "off")


def text_of(child_of_run: Element) -> str:
    if child_of_run.tag == TEXT:
        return str(child_of_run.text or "")
    return _SIGNS.get(child_of_run.tag, "")
