"""What somebody typed into a search box, as terms that all have to be found."""

import re
from collections.abc import Iterator
from string import ascii_lowercase, ascii_uppercase
from unicodedata import normalize

# A phone number is one term, whatever spaces it has.
_TERM = re.compile(
    r"(?P<phone>[+＋(（]?(?:\d[ ()（）-]{0,2}){9,14}\d(?![\w-]))|[^\s,，、;；]+",
)
_ASCII_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)
_AROUND_A_WORD = "#＃\"'“”‘’「」()（）<>《》.。:：?？!！"


def terms_in(query: str) -> list[list[str]]:
    """Each term as the ways in which it may have been written."""
    terms = []
    for found in _TERM.finditer(query):
        word = found[0].strip(_AROUND_A_WORD) or found[0]
        plain = normalize("NFKC", word)
        spellings = [word, plain, *(_phone_spellings(plain) if found["phone"] else ())]
        terms.append(list(dict.fromkeys(spellings)))
    # A mark that stands alone, as in "# T1041", matters only if there is nothing else.
    return [each for each in terms if each[0].strip(_AROUND_A_WORD)] or terms


def like_patterns(spellings: list[str]) -> list[str]:
    """For `lower(text) LIKE ANY(…)`. PostgreSQL's own `lower` may know only ASCII's letters."""
    escaped = (re.sub(r"[\\%_]", r"\\\g<0>", each) for each in spellings)
    cases = (case for each in escaped for case in (each.lower(), each.translate(_ASCII_LOWER)))
    return [f"%{each}%" for each in dict.fromkeys(cases)]


def _phone_spellings(written: str) -> Iterator[str]:
    digits = re.sub(r"\D", "", written)
    yield digits
    if mobile := re.fullmatch(r"(?:(?:00)?86)?(1\d\d)(\d{4})(\d{4})", digits):
        yield from (gap.join(mobile.groups()) for gap in ("", " ", "-"))
