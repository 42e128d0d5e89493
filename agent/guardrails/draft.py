"""A reply as a model wrote it, and the sources that it may draw on."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Self

_CITATION = re.compile(r" ?[\[【]([^\[\]【】\n]{1,200}#\w{1,6})[\]】]")
_SLOT = re.compile(r"\{\{ ?(\w{1,20}) ?\}\}")


@dataclass(frozen=True, slots=True)
class Draft:
    text: str  # with a slot, such as {{1}}, for each sentence of ours
    citations: tuple[str, ...]

    @classmethod
    def read(cls, written: str) -> Self:
        cited = (name.strip() for found in _CITATION.findall(written) for name in found.split(","))
        return cls(
            _CITATION.sub("", written).replace("**", "").strip(), tuple(dict.fromkeys(cited))
        )

    @property
    def slots(self) -> list[str]:
        return _SLOT.findall(self.text)

    @property
    def prose(self) -> str:
        """The model's own words."""
        return _SLOT.sub("\n", self.text).strip()

    def filled(self, sentences: dict[str, str]) -> str:
        return _SLOT.sub(lambda slot: sentences[slot[1]], self.text).strip()


@dataclass(frozen=True, slots=True)
class Sources:
    """What the tools gave in this run."""

    passages: dict[str, dict[str, Any]] = field(default_factory=dict)  # by id: title, text, link
    unread: tuple[dict[str, str], ...] = ()  # further hits, by id and title alone
    account: tuple[dict[str, Any], ...] = ()
    sums: tuple[dict[str, Any], ...] = ()  # each an expression and its value
    has_read_account: bool = False

    def behind(self, draft: Draft) -> list[dict[str, str]]:
        """The passages that it cites. One that cites nothing may have drawn on any."""
        cited = [self.passages[each] for each in draft.citations if each in self.passages]
        return cited or list(self.passages.values())

    def plus(self, tool: str, result: dict[str, Any]) -> Self:
        if "error" in result:
            return self
        if tool in ("search_help", "read_help"):
            found = {each["id"]: each for each in result["passages"]}
            return replace(
                self, passages=self.passages | found, unread=(*self.unread, *result["more"])
            )
        if tool == "calculate":
            return replace(self, sums=(*self.sums, result))
        quotable = (result,) if result.get("may_be_quoted", True) else ()
        return replace(self, account=self.account + quotable, has_read_account=True)
