"""Takes out of a page whatever is not the article: menus, widgets and struck-out text."""

import re
from contextlib import suppress

from bs4 import BeautifulSoup
from bs4.element import Tag
from soupsieve import SelectorSyntaxError

_NEVER_READ = re.compile(
    "script|style|nav|footer|svg|noscript|template|head|title|iframe|video|audio"
    "|input|select|textarea|del|s|strike"
)
_FURNITURE_ROLES = ("navigation", "search", "complementary", "contentinfo")
_STRUCK = re.compile(r"text-decoration[\w-]*\s*:[^;]*line-through", re.IGNORECASE)
_SIDEBAR = re.compile(r"side-?(?:bar|nav)|\btoc\b|related|menu", re.IGNORECASE)
_HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"]


def content_of(page: BeautifulSoup) -> Tag:
    articles = page.find_all("article")
    if content := articles[0] if len(articles) == 1 else page.find("main"):
        return content
    for banner in page.find_all("header"):
        if banner.find("nav") or not banner.find("h1"):
            banner.extract()
    return page


def remove_struck_by_style_sheet(page: BeautifulSoup) -> None:
    for sheet in page.find_all("style"):
        for rule in re.sub(r"(?s)/\*.*?(?:\*/|\Z)", "", sheet.get_text()).split("}"):
            before, _, declarations = rule.rpartition("{")
            if _STRUCK.search(declarations):
                with suppress(SelectorSyntaxError, NotImplementedError):
                    for struck in page.select(re.split("[{;]", before)[-1]):
                        struck.extract()


def remove_furniture(content: Tag) -> None:
    # Found first and taken out afterwards, since a sidebar is known by the menu inside it.
    for tag in [tag for tag in content.find_all(True) if _is_furniture(tag)]:
        tag.extract()
    forms = content.find_all("form")
    whole = _length(content) if forms else 0
    for form in forms:
        holds_the_article = form.find("h1") or _length(form) > whole / 2
        if not holds_the_article:
            form.extract()


def _is_furniture(tag: Tag) -> bool:
    classes = tag.get_attribute_list("class")
    if _NEVER_READ.fullmatch(tag.name) or tag.get("role") in _FURNITURE_ROLES:
        return True
    if "line-through" in classes or _STRUCK.search(str(tag.get("style", ""))):
        return True
    match tag.name:
        case "aside":
            names = " ".join([*classes, str(tag.get("id", ""))])
            is_mostly_links = sum(map(_length, tag.find_all("a"))) > _length(tag) / 2
            return bool(_SIDEBAR.search(names) or tag.find(["nav", "form"]) or is_mostly_links)
        case "button":  # unless it is a folded answer's question, or is named in a sentence
            return not tag.find_parent([*_HEADINGS, "p", "li", "dt", "summary"])
        case "a":  # to a footnote and back, or to the heading that it stands in
            is_mark = re.fullmatch(r"[#¶↑↩\ufe0e\ufe0f]+|\[\d+\]", tag.get_text(strip=True))
            is_raised = tag.find_parent("sup") or tag.find("sup")
            return str(tag.get("href", "")).startswith("#") and bool(is_mark or is_raised)
    return False


def _length(tag: Tag) -> int:
    return len(tag.get_text(strip=True))
