"""Finds, in a message, the goods of the customer's own orders and the names of their packages.

People say 杯子 for 陶瓷马克杯, and "the mug" for "Stoneware mug, large".
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import rjieba

from agent.knowledge.terms import is_filler, words
from agent.language.patterns import mentions_refund
from agent.language.text import clauses, normalise, pattern
from agent.understanding.meaning import Item
from db.billing.charges import Charge
from db.billing.orders import Line, Order

_LATIN_WORD = re.compile(r"[a-z]{3,}")
_HAN = re.compile(r"[一-鿿]{2,}")
_NUMERALS = dict(zip("一二三四五六七八九十", range(1, 11), strict=True)) | {"两": 2, "俩": 2}
_NUMBER_WORDS = "one two three four five six seven eight nine ten"
_COUNT = pattern(
    rf"""(?<![第\d.另])(?P<n>\d{{1,3}}|[{"".join(_NUMERALS)}])_?(?:[个件只袋双盒包瓶条把套张本箱台支罐份副对]|(?<=俩))
       | (?<!the_)(?<!that_)(?<!other_)\b(?P<word>{_NUMBER_WORDS.replace(" ", "|")})\b
       | [x×]_?(?P<times>\d{{1,3}})
       | (?<![¥$\d.])\b(?P<figure>\d{{1,2}})_(?=of_)"""
)
_MARK = "\ufffc"  # stands where a name was


@dataclass(frozen=True, slots=True)
class _Mention:
    start: int
    names: tuple[str, ...]  # several, if the words fit them equally


def items_in(text: str, orders: Sequence[Order]) -> tuple[Item, ...]:
    lines = [line for order in orders for line in order.lines]
    if not lines:
        return ()
    items: dict[str, Item] = {}
    for clause in clauses(text):
        rest, mentions = _take(clause, {line.item for line in lines})
        # "I bought three, and want to return one": only the second is a count of the return.
        counts = list(_COUNT.finditer(rest)) if mentions_refund(clause) else []
        for mention in mentions:
            near = [
                each
                for each in counts
                if len(mentions) == 1 or 0 <= mention.start - each.end() <= 1
            ]
            for name in mention.names:
                options = _options_in(text, [line for line in lines if line.item == name])
                items[name] = Item(name, options, _number(near[-1]) if near else None)
        if counts and not mentions and len(items) < 2:
            earlier = next(iter(items.values()), Item(""))
            items[earlier.name] = replace(earlier, quantity=_number(counts[-1]))
    return tuple(each for name, each in items.items() if name or len(items) == 1)


def packages_in(text: str, charges: Sequence[Charge]) -> tuple[str, ...]:
    mentions = _take(text, {each.title for each in charges if each.kind == "package"})[1]
    return tuple(sorted({name for mention in mentions for name in mention.names}))


def without_goods(text: str, charges: Sequence[Charge]) -> str:
    """Their names and their counts are neither amounts nor anything that we might misread."""
    names = {line.item for each in charges if isinstance(each, Order) for line in each.lines}
    rest = _take(text, names | {each.title for each in charges if each.kind == "package"})[0]
    return (_COUNT.sub(" ", rest) if names else rest).replace(_MARK, " ")


def _take(text: str, names: set[str]) -> tuple[str, list[_Mention]]:
    """The longest matches first, so that 抱枕套 is not also the 套 of 四件套."""
    mentions = []
    for spelling, meant in _spellings(frozenset(names)):
        if spelling.isascii():
            found = list(re.finditer(rf"\b{spelling}(?:e?s)?\b", text)) if spelling in text else []
        else:
            found = list(re.finditer(f"{spelling}子?", text)) if spelling in text else []
        for each in found:
            if len(spelling) > 1 or _is_a_noun(text, each.start()):
                text = text[: each.start()] + _MARK * len(each[0]) + text[each.end() :]
                mentions.append(_Mention(each.start(), meant))
    # In "the glass vase" the second word says which of the glass things.
    exact = {each.names[0] for each in mentions if len(each.names) == 1}
    kept = [each for each in mentions if len(each.names) == 1 or not exact & set(each.names)]
    return text, list(
        {each.names: each for each in sorted(kept, key=lambda each: -each.start)}.values()
    )


@lru_cache(256)
def _spellings(names: frozenset[str]) -> list[tuple[str, tuple[str, ...]]]:
    """Each part of a name that could stand for it, with the names that have that part."""
    owners: dict[str, set[str]] = defaultdict(set)
    for name in names:
        written = normalise(name)[:60]
        parts = [
            word.removesuffix("s") for word in _LATIN_WORD.findall(written) if not is_filler(word)
        ]
        for run in _HAN.findall(written):
            # A Chinese name ends in the thing itself.
            parts += [run[at:] for at in range(len(run) - 1)] + [run.removesuffix("子")[-1]]
            parts += [run[:-1]] * (len(run) > 2) + [
                word for word in words(run) if len(word) > 1 and word in run
            ]
        for part in parts:
            owners[part].add(name)
    return [
        (part, tuple(sorted(owners[part])))
        for part in sorted(owners, key=lambda each: (-len(each), each))
    ]


def _is_a_noun(text: str, at: int) -> bool:
    """Whether this one character ends a noun, as in 螃蟹, and is not the 水 of 水平."""
    position = 0
    for word, tag in rjieba.tag(text):
        if position <= at < position + len(word):
            return tag.startswith("n") and word.removesuffix("子").endswith(text[at])
        position += len(word)
    return False


def _options_in(text: str, lines: Sequence[Line]) -> str:
    """Of lines that differ only in colour or size, the one that is named."""
    parts = {line.options: set(normalise(line.options).split()) for line in lines}
    shared = set.intersection(*parts.values())
    named = [
        options for options, own in parts.items() if any(part in text for part in own - shared)
    ]
    return named[0] if len(named) == 1 else ""


def _number(count: re.Match[str]) -> int:
    written = next(filter(None, count.groups()))
    if written.isdigit():
        return int(written)
    return _NUMERALS.get(written) or _NUMBER_WORDS.split().index(written) + 1
