"""All that staff and customers read. Each entry has both languages, with the same {values}."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from db.billing.charges import Charge
from db.billing.packages import Package
from db.core.languages import Language

_COUNTED = re.compile(r"(\{(\w+)\}[a-z ]+)\(s\)")  # "{days} day(s)"
_LESSONS = re.compile("[课課节節堂班]|lesson|class", re.IGNORECASE)


@cache
def catalogue() -> dict[str, dict[str, dict[str, str]]]:
    """Section, then name, then `zh` or `en`."""
    parts = (files("cards.wording") / "catalogue").iterdir()
    return {
        name: section
        for part in parts
        if part.name.endswith(".toml")
        for name, section in tomllib.loads(part.read_text("utf-8")).items()
    }


@dataclass(frozen=True, slots=True)
class Phrasebook:
    language: Language
    noun: str = "invoice"  # the entry that {noun} stands for

    def about(self, charge: Charge, unit: str | None = None) -> "Phrasebook":
        """A package is called after its unit, which has to be given if it is a mere `Charge`."""
        unit = charge.unit if isinstance(charge, Package) else unit
        is_of_lessons = unit == "sessions" and _LESSONS.search(charge.title)
        return Phrasebook(self.language, "lessons" if is_of_lessons else unit or charge.kind)

    def __call__(self, key: str, /, **values: Any) -> str:
        section, name = key.split(".")
        sentence = catalogue()[section][name][self.language[:2]]
        agreeing = _COUNTED.sub(lambda found: found[1] + "s" * (values[found[2]] != 1), sentence)
        noun = catalogue()["noun"][self.noun][self.language[:2]]
        return agreeing.format(noun=noun, Noun=noun.capitalize(), **values)

    def has(self, key: str) -> bool:
        section, name = key.split(".")
        return name in catalogue()[section]

    def term(self, section: str, name: str) -> str:
        """A word from the company's own data, translated if we know it."""
        known = name.lower() in catalogue()[section]
        return self(f"{section}.{name.lower()}") if known else name

    def listing(self, items: Iterable[str]) -> str:
        return self("join.items").join(items)

    def clauses(self, items: Iterable[str]) -> str:
        return self("join.clauses").join(items)

    def section(self, section: str) -> dict[str, str]:
        return {name: texts[self.language[:2]] for name, texts in catalogue()[section].items()}
