"""A risk rule, as `rules.toml` and a company's settings write it, and what it finds."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from supportpilot.desks.contracts import numbers
from supportpilot.desks.contracts.clauses import Clause
from supportpilot.desks.contracts.risks.finding import Finding, Level
from supportpilot.desks.contracts.risks.negation import DENIAL, is_denied
from supportpilot.desks.contracts.text import Contract, Span, is_chinese, plain, plain_letter
from supportpilot.skills import Language

ADDRESSES_REVIEWER = "addresses_reviewer"

_CHINESE = f"[{numbers.CHINESE_LETTERS}]"
_FIGURE = r"(?<![\d.])\d+(?:\.\d+)?"
_SHORTHAND = {
    "{may}": r"(?:有权|(?<![许认])可以?(?![能行靠])|保留|\bmay\b|\bright to|\bentitled to)",
    "{percent}": rf"(?P<number>{_FIGURE} ?(?:[%‰]|per ?cent)"
    rf"|[百千万]分之(?:{_CHINESE}+|{_FIGURE}))",
    "{days}": rf"(?P<number>{_FIGURE}|(?<!{_CHINESE}){_CHINESE}+)\)? ?"
    r"(?:个?(?:工作|自然|日历)?[日天]|(?:calendar |business |working )?days)",
}
_ITEM = re.compile(r"(?:(?:or|and) )?\(?\w{1,4}\)")
_PER_CENT = {"‰": 10, "千分之": 10, "万分之": 100}


@lru_cache(maxsize=2000)
def _compiled(pattern: str) -> re.Pattern[str]:
    reach = 30 if is_chinese(pattern) else 90
    shorthand = _SHORTHAND | {"…": f"(?:(?!{DENIAL}).){{0,{reach}}}?"}
    # The contract is read as plain text, so a pattern's （ or 續 has to be made plain too.
    text = re.sub(r"[^\x00-\x7f…]", lambda sign: re.escape(plain_letter(sign[0])), pattern)
    text = re.sub("…+", "…", text)
    text = re.sub(r"(?<=[\u3400-\u9fff]) +| +(?=[\u3400-\u9fff])", "", text)
    for short, long in shorthand.items():
        text = text.replace(short, long)
    return re.compile(text, re.IGNORECASE)


def _checked_pattern(pattern: str) -> str:
    try:
        matches_nothing = _compiled(pattern).search("")
    except re.error as error:
        raise ValueError(f"{pattern!r} is not a pattern: {error.msg}") from None
    if matches_nothing:
        raise ValueError(f"{pattern!r} would match every sentence")
    return pattern


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


Patterns = Annotated[
    tuple[Annotated[str, AfterValidator(_checked_pattern)], ...], BeforeValidator(_as_list)
]


class Words(BaseModel, frozen=True, extra="forbid"):
    """One text for both languages, or one for each."""

    zh: str = Field(min_length=1)
    en: str = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _one_for_both(cls, value: object) -> object:
        if isinstance(value, dict):
            value = {("zh" if key == "zh-CN" else key): text for key, text in value.items()}
        return {"zh": value, "en": value} if isinstance(value, str) else value

    def of(self, language: Language) -> str:
        return self.en if language == "en" else self.zh


class Rule(BaseModel, frozen=True, extra="forbid"):
    enabled: bool = True
    level: Level
    title: Words
    reason: Words | None = None
    suggestion: Words
    when: Patterns = Field(min_length=1)  # any of them, within one sentence
    also_when: Patterns = ()  # so that a company can add to a built-in rule
    unless: Patterns = ()  # any of them, in the same sentence
    over: Decimal | None = None  # what {percent} or {days} has to be more than
    even_if_denied: bool = False

    @model_validator(mode="after")
    def _has_a_number_to_compare(self) -> Self:
        has_number = any("number" in _compiled(x).groupindex for x in self.when + self.also_when)
        if has_number != (self.over is not None):
            raise ValueError("`over` goes with a pattern that has {percent} or {days}")
        return self

    def matches(self, sentence: str) -> bool:
        """The sentence is plain text."""
        found = (
            x for each in self.when + self.also_when for x in _compiled(each).finditer(sentence)
        )
        return any(map(self._counts, found)) and not any(
            _compiled(each).search(sentence) for each in self.unless
        )

    def _counts(self, found: re.Match[str]) -> bool:
        written = found.groupdict().get("number")
        if written and self.over is not None and _size(written) <= self.over:
            return False
        return self.even_if_denied or not is_denied(found.string, *found.span())


def _size(written: str) -> Decimal:
    """In days, or per cent."""
    size = numbers.from_chinese(re.sub(r".分之|[ %‰a-z]", "", written)) or Decimal(0)
    return size / next((parts for sign, parts in _PER_CENT.items() if sign in written), 1)


@cache
def built_in() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name("rules.toml").read_text("utf-8"))


def _sentences(contract: Contract, clause: Clause) -> Iterator[tuple[Span, str]]:
    """In plain text. An item of a list is read with its lead-in, such as "乙方不得："."""
    lead_in = ""
    for span in contract.sentences(clause.span):
        sentence = contract.plain(span).text
        if lead_in and (item := _ITEM.match(sentence)):
            yield span, plain(f"{lead_in} {sentence[item.end() :]}").text
        else:
            yield span, sentence
        if sentence.endswith(":"):
            lead_in = sentence[:-1]


def findings(
    contract: Contract, clauses: Sequence[Clause], rules: Mapping[str, Rule], language: Language
) -> Iterator[Finding]:
    """A rule speaks once in a clause, at the first sentence that it matches."""
    for clause in clauses:
        waiting = {name: rule for name, rule in rules.items() if rule.enabled}
        for span, sentence in _sentences(contract, clause):
            for name in [name for name, rule in waiting.items() if rule.matches(sentence)]:
                rule = waiting.pop(name)
                reason = rule.reason.of(language) if rule.reason else ""
                wording = rule.suggestion.of("zh-CN" if is_chinese(sentence) else "en")
                yield Finding(
                    clause, span, rule.level, rule.title.of(language), reason, wording, name
                )
