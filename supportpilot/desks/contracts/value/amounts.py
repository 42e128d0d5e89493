"""The sums of money in a sentence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from supportpilot.desks.contracts import numbers

_CURRENCIES = {
    "CNY": "人民币|rmb|cny|renminbi|yuan",
    "USD": r"美元|美金|usd|us ?\$|u\.?s\.? dollars?|united states dollars?",
    "HKD": r"港元|港币|hkd|hk ?\$|hong kong dollars?",
    "SGD": r"新加坡元|新币|sgd|s\$|singapore dollars?",
    "TWD": r"新台币|台币|twd|nt\$",
    "AUD": r"澳元|澳大利亚元|aud|au?\$|australian dollars?",
    "CAD": r"加元|加拿大元|cad|ca?\$|canadian dollars?",
    "EUR": "欧元|euros?|eur|€",
    "GBP": "英镑|gbp|£|pounds? sterling|pounds",
    "JPY": "日元|日币|jpy|japanese yen|yen",
    "CHF": "瑞士法郎|chf|swiss francs?",
    "KRW": "韩元|krw|₩",
}
CURRENCIES = tuple(_CURRENCIES)
# A sign that several currencies share, and the one that it means unless another is named.
_SIGNS = {"CNY": "¥|元|圆", "USD": r"\$|dollars?"}
_NAME = rf"(?<![a-z])(?:{'|'.join(_CURRENCIES.values())})(?![a-z])"
_FIGURES = r"\d+(?:[,.']\d+|,? \d{3}(?!\d))*"
_FILLER = r"[ _\[\]【】]{0,12}"  # what is left of the blank in a form
_CHINESE = f"[{numbers.CHINESE_LETTERS}]"
_BEFORE = rf"(?:(?:{_NAME}|[¥$])(?:\(?[大小]写\)?|[ :(]){{0,4}}){{1,3}}"
_NUMBER = rf"(?:{_FIGURES}|{_CHINESE})(?:(?<!\d){_FIGURES}|{_FILLER}{_CHINESE}){{0,30}}"
_NO_MONEY_AFTER = re.compile(r" ?(?:[%‰日天个年期次]|days?\b)")
_NAME_AFTER = rf"{_NAME}(?![ :]?\d)"  # or else it belongs to the next amount
_AMOUNT = re.compile(
    rf"(?:(?P<before>{_BEFORE}){_FILLER})?"
    rf"(?:(?P<words>{numbers.IN_WORDS})"
    rf"|(?P<number>{_NUMBER})(?: ?(?P<scale>{'|'.join(numbers.SCALES)})\b)?)"
    rf"(?:{_FILLER}(?P<after>(?:[元圆](?!器?件)|dollars?)(?: ?{_NAME_AFTER})?"
    rf"|{_NAME_AFTER}|\(元\)))?"
    rf"(?:零?(?P<tenths>{_CHINESE})角)?(?:零?(?P<hundredths>{_CHINESE})分(?![之期]))?整?"
)


@dataclass(frozen=True, slots=True)
class Amount:
    start: int  # in the sentence
    end: int
    value: Decimal | None  # None if it can be read in two ways
    currency: str
    is_spelt_out: bool


def amounts_in(sentence: str) -> Iterator[Amount]:
    """The sentence is plain text."""
    for found in _AMOUNT.finditer(sentence):
        marks = f"{found['before'] or ''} {found['after'] or ''}"
        if (currency := _currency(marks)) and _is_money(found):
            is_spelt_out = not re.search(r"\d", found[0])
            yield Amount(*found.span(), _value(found), currency, is_spelt_out)


def currencies_in(sentence: str) -> set[str]:
    return {code for found in re.findall(_NAME, sentence) if (code := _currency(found))}


def _is_money(found: re.Match[str]) -> bool:
    """The 万元 at the head of a column is not, nor are 人民币一次性 and 人民币 30 日内."""
    number = found["number"] or ""
    if number in ("千", "万", "亿"):
        return False
    if found["after"] or found["words"] or number.endswith(("万", "亿")):
        return True
    return bool(re.search(r"\d", number)) and not _NO_MONEY_AFTER.match(found.string, found.end())


def _currency(marks: str) -> str | None:
    for code, names in _CURRENCIES.items():
        if re.search(f"(?<![a-z])(?:{names})", marks):
            return code
    return next((code for code, signs in _SIGNS.items() if re.search(signs, marks)), None)


def _value(found: re.Match[str]) -> Decimal | None:
    if found["words"]:
        return numbers.from_english(found["words"])
    written = re.sub(r"[_\[\]【】]| (?!\d)", "", found["number"])
    # Half of Europe writes five thousand as 5.000.
    if re.fullmatch(r"\d{1,3}\.\d{3}", written) and not found["scale"]:
        return None
    whole = numbers.from_chinese(written)
    tenths = numbers.from_chinese(found["tenths"] or "零")
    hundredths = numbers.from_chinese(found["hundredths"] or "零")
    if whole is None or tenths is None or hundredths is None:
        return None
    return whole * numbers.SCALES.get(found["scale"], 1) + tenths / 10 + hundredths / 100
