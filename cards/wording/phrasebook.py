"""All that staff and customers read. Each entry has both languages, with the same {values}."""

import re
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, get_args

from db.billing.charges import Charge
from db.billing.packages import Package
from db.core.languages import Language, Translation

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
        # A value may itself be a translation.
        values = {
            name: each[self.language] if isinstance(each, dict) else each
            for name, each in values.items()
        }
        return agreeing.format(noun=noun, Noun=noun.capitalize(), **values)

    def has(self, key: str) -> bool:
        section, name = key.split(".")
        return name in catalogue()[section]

    def term(self, section: str, name: str) -> str:
        """A word from the company's own data, translated if we know it."""
        known = name.lower() in catalogue()[section]
        return self(f"{section}.{name.lower()}") if known else name

    def rule(self, rule_id: str) -> str:
        """The name of a refund rule, in words."""
        return self.term("rule", rule_id).replace("_", " ")

    def in_each_language(self, word: Callable[["Phrasebook"], str]) -> Translation:
        """To be stored beside a text that may be read in another language."""
        return {each: word(Phrasebook(each, self.noun)) for each in get_args(Language)}

    def retold(self, text: str, translations: Iterable[Translation]) -> str:
        """A stored text in this language. A part that has no translation stays as it is."""
        for translation in translations:
            if found := [each for each in translation.values() if each in text]:
                text = text.replace(max(found, key=len), translation[self.language])
        return text

    def again(self, section: str, text: str) -> str:
        """In this language, if the text is one of the section's entries."""
        entries = catalogue()[section].values()
        return next((each[self.language[:2]] for each in entries if text in each.values()), text)

    def listing(self, items: Iterable[str]) -> str:
        return self("join.items").join(items)

    def clauses(self, items: Iterable[str]) -> str:
        return self("join.clauses").join(items)

    def section(self, section: str) -> dict[str, str]:
        return {name: texts[self.language[:2]] for name, texts in catalogue()[section].items()}
