"""What the head of a Markdown file says about it."""

import re
import tomllib
from collections.abc import Mapping
from urllib.parse import urlsplit

import yaml

from agent.knowledge.reading.document import tidy

_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n(.*?\n)??\1[ \t]*(?:\n|\Z)", re.DOTALL)
_FACT = re.compile(r"^(\w+)[ \t]*[:=：][ \t]*(.*)$", re.MULTILINE)

Facts = Mapping[str, object]


def split_front_matter(source: str) -> tuple[Facts, str]:
    if not (front := _FRONT_MATTER.match(source)):
        return {}, source
    text = front[2] or ""
    try:
        facts = yaml.safe_load(text) if front[1] == "---" else tomllib.loads(text)
    except (yaml.YAMLError, ValueError):  # such as an unquoted colon, which most sites forgive
        facts = None
    if not isinstance(facts, dict):
        facts = {name: value.strip("\"' ") for name, value in _FACT.findall(text)}
    if not facts and not text.lstrip().startswith("#"):  # prose between two rules
        return {}, source
    return facts, source[front.end() :]


def text_of(facts: Facts, name: str) -> str:
    """A value, or a list of them one a line."""
    value = facts.get(name)
    values = value if isinstance(value, list) else [value]
    return tidy("\n".join(str(each) for each in values if not isinstance(each, list | dict | None)))


def is_draft(facts: Facts) -> bool:
    draft, published = (
        text_of(facts, name).partition(" ")[0].lower() for name in ("draft", "published")
    )
    return draft in ("true", "yes") or published in ("false", "no")


def as_link(address: str) -> str | None:
    """The address, if it is on the web or relative to the site, and is not a template for one."""
    address = address.strip().replace(" ", "%20")
    if not address.isprintable() or re.search(r'[\\<>"{}]|/:|^//', address):
        return None
    try:
        parts = urlsplit(address)
    except ValueError:
        return None
    is_absolute = parts.scheme in ("http", "https") and parts.hostname
    return address if is_absolute or (parts.path and not parts.scheme) else None
