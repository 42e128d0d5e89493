"""Numbers as contracts write them, in plain text. One that can be read two ways is None."""

import re
from decimal import Decimal

_DIGITS = {
    letter: value
    for value, letters in enumerate(
        ["零〇", "一壹", "二贰两弍", "三叁参", "四肆", "五伍", "六陆", "七柒", "八捌", "九玖"]
    )
    for letter in letters
}
_UNITS = {"十": 10, "拾": 10, "百": 100, "佰": 100, "千": 1000, "仟": 1000}
_GROUPS = {"亿": 10**8, "万": 10**4}
_SMALL_WORDS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_SMALL_WORDS.split(), 1)} | {
    word: value * 10 for value, word in enumerate(_TENS.split(), 2)
}
SCALES = {"thousand": 10**3, "k": 10**3, "billion": 10**9, "bn": 10**9} | dict.fromkeys(
    ("million", "mn", "mm", "m"), 10**6
)

CHINESE_LETTERS = "".join([*_DIGITS, *_UNITS, *_GROUPS])
_WORD = rf"(?:{'|'.join(_WORDS)}|hundred|thousand|million|billion)\b"
IN_WORDS = rf"\b{_WORD}(?:(?:,? and |,? |-){_WORD}){{0,20}}"
_FIGURE = re.compile(r"(?:\d{1,3}(?:(?:, ?| )\d{3})+|\d+)(?:\.\d+)?")


def from_figures(text: str) -> Decimal | None:
    return Decimal(re.sub("[, ]", "", text)) if _FIGURE.fullmatch(text) else None


def from_chinese(text: str) -> Decimal | None:
    """Such as 陆佰万, 一千零五, 1.2亿 or 3千万. Figures alone are read too."""
    for letter, size in _GROUPS.items():
        if letter in text:
            high, _, low = text.partition(letter)
            # In speech 三万五 is 35,000, and on paper it may be 30,005.
            if _DIGITS.get(low):
                return None
            upper, lower = from_chinese(high), from_chinese(low) if low else Decimal(0)
            if upper is None or lower is None or lower >= size:
                return None
            return upper * size + lower
    return _under_ten_thousand(text)


def _under_ten_thousand(text: str) -> Decimal | None:
    total, last_unit = Decimal(0), 10**4
    parts = re.findall(f"([^{''.join(_UNITS)}]*)([{''.join(_UNITS)}]?)", text)[:-1]
    for written, unit in parts:
        digit = written.lstrip("零〇") or written[:1]
        count = Decimal(_DIGITS[digit]) if digit in _DIGITS else from_figures(digit)
        size = _UNITS.get(unit, 1)
        if not digit and size == 10:
            count = Decimal(1)
        is_clipped = size == 1 and last_unit in (100, 1000) and written in _DIGITS
        if count is None or size >= last_unit or is_clipped:
            return None
        total, last_unit = total + count * size, size
    return total if parts else None


def from_english(text: str) -> Decimal | None:
    total, group, last_scale = 0, 0, 10**12
    for word in re.findall(_WORD, text):
        if word in _WORDS:
            group += _WORDS[word]
        elif word == "hundred":
            group = (group or 1) * 100
        elif SCALES[word] < last_scale:
            last_scale = SCALES[word]
            total, group = total + (group or 1) * last_scale, 0
        else:
            return None
    return Decimal(total + group)
