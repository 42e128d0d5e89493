"""Sums of money as people write them: 1,200.50, 1.5k, 一百五, two hundred and fifty."""

import re
from dataclasses import dataclass
from decimal import Decimal

from agent.language.text import pattern

_DIGITS = dict(zip("零一二两三四五六七八九", (0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_SMALL = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
    " sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {
    **{word: value for value, word in enumerate(_SMALL.split(), start=1)},
    **{word: value * 10 for value, word in enumerate(_TENS.split(), start=2)},
}
_SCALES = {
    "十": 10,
    "百": 100,
    "千": 1000,
    "万": 10_000,
    "hundred": 100,
    "thousand": 1000,
    "k": 1000,
}
_WORD = "|".join(sorted([*_WORDS, "hundred", "thousand"], key=len, reverse=True))

# A number that counts something, or is part of a name, is no sum of money.
_AMOUNT = pattern(rf"""
    (?P<before>[$£€¥]|usd|eur|gbp)?_?
    (?P<number>(?>
        (?<![a-z\d.:/\#-])\d{{1,9}}(?:,\d{{3}}){{0,2}}(?:\.\d\d?)?(?:k\b|_?[百千万]\d?)?
      | [一二两三四五六七八九十][零一二两三四五六七八九十百千万]{{0,11}}
      | \b(?:{_WORD})(?:[-_](?:and_)?(?:{_WORD})){{0,6}}\b
    ))
    (?:_?(?P<after>[块元]|美[元金]|欧元|英镑|(?:yuan|rmb|cny|kuai|dollars?|bucks|usd|euros?|pounds?)\b)
      | (?![a-z\d%]|[.:/-]\d|[多来几]?_?[个天号日次年月周人位席张笔回遍分秒小点折岁家条份套台件倍楼]
          |[-_](?:\w+_)?(?:day|week|month|year|yr|hour|min|seat|user|licen|people|time|percent|[mg]b)))
""")
_ANY_NUMBER = pattern(rf"""
    (?<![a-z\d.:/\#@-])\d{{1,9}}(?:,\d{{3}}){{0,2}}(?:\.\d{{1,3}})?(?![a-z\d@]|[.:/-]\d)
  | (?<!第)[一二两三四五六七八九十][零一二两三四五六七八九十百千万]{{0,11}}
    (?=[天日周个元块节次年折]|\W*$)
  | \b(?:{_WORD})(?:[-_](?:and_)?(?:{_WORD})){{0,6}}\b
""")
_PART = re.compile(rf"\d+(?:\.\d+)?|[零一二两三四五六七八九十百千万k]|{_WORD}")
_CURRENCIES = {
    "USD": ("$", "usd", "dollar", "bucks", "美"),
    "EUR": ("€", "eur", "欧"),
    "GBP": ("£", "gbp", "pound", "英"),
}
# Without a currency beside it, a smaller number is far more often a count or a place in a list.
_SMALLEST_BARE = 10


@dataclass(frozen=True, slots=True)
class Amount:
    value: Decimal
    start: int
    end: int
    currency: str | None  # only if it is plainly a foreign one to a reader of yuan


def amounts_in(text: str) -> list[Amount]:
    """`text` is normalised, and has had its dates taken out."""
    amounts = []
    for found in _AMOUNT.finditer(text):
        value, unit = _value_of(found["number"]), found["before"] or found["after"] or ""
        if value >= _SMALLEST_BARE or (value and unit and found[0].strip() != "一块"):
            named = (code for code, signs in _CURRENCIES.items() if unit.startswith(signs))
            amounts.append(Amount(value, found.start(), found.end(), next(named, None)))
    return amounts


def numbers_in(text: str) -> list[Amount]:
    """Any number, whatever it counts, except one that is a part of an id, a date or a word."""
    return [Amount(_value_of(at[0]), *at.span(), None) for at in _ANY_NUMBER.finditer(text)]


def _value_of(number: str) -> Decimal:
    parts = _PART.findall(number.replace(",", ""))
    groups: list[Decimal] = []  # each is smaller than the one before: 2000, 300, 40
    for part in parts:
        if scale := _SCALES.get(part):
            smaller = [each for each in groups if each < scale]
            groups = [each for each in groups if each >= scale]
            groups.append((sum(smaller, Decimal(0)) or Decimal(1)) * scale)
        else:
            groups.append(Decimal(_DIGITS.get(part, _WORDS.get(part, part))))
    # In speech the last unit is left off: 一百五 is 150.
    if len(parts) > 2 and parts[-2] in "百千万" and parts[-1] not in _SCALES:
        groups[-1] *= _SCALES[parts[-2]] // 10
    return sum(groups, Decimal(0))
