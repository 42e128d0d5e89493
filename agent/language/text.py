"""Reading a message as people write them: two scripts, full-width letters."""

import re
import unicodedata
from functools import cache

from opencc import OpenCC

from db.core.languages import Language

LONGEST_READ = 8000  # characters; the whole message is still stored

_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
_PLAIN = str.maketrans({"’": "'", "‘": "'", "–": "-", "—": "-", "‑": "-", "帐": "账"})
_HAN = re.compile(r"[\u3400-\u9fff]")
_KANA_OR_HANGUL = re.compile(r"[\u3041-\u30fa\uac00-\ud7a3]{3}")
_WORD = re.compile(r"(?<![\w@.-])[a-z']{2,20}(?![\w@-])", re.IGNORECASE | re.ASCII)
_SENTENCE = re.compile(r"(?:[^。!?;\n.]|\.(?=\S))+[?]?")
# Chinese chat often has a space where a comma would be.
_PAUSE = re.compile(
    r"(?<!\d),|,(?!\d{3})|(?<=[\u3400-\u9fff]) (?=[\u3400-\u9fff])|(?<=[了吧]) | but "
)


def normalise(text: str) -> str:
    """One spelling to match against: simplified, half-width and lower-case."""
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))
    simplified: str = _to_simplified().convert(text) if _HAN.search(text) else text
    return re.sub(r"[^\S\n]+", " ", simplified.translate(_PLAIN).lower()).strip()


def language_of(text: str, han_weight: int = 1) -> Language | None:
    """None if there are no words to go by, as in a bare invoice number."""
    if _KANA_OR_HANGUL.search(text):  # neither of our languages, so the more widely read one
        return "en"
    characters, words = len(_HAN.findall(text)), len(_WORD.findall(text))
    if characters and characters * han_weight >= words:
        return "zh-CN"
    return "en" if words > 1 or (words and len(text.strip()) > 3 and text.isascii()) else None


def sentences(normalised: str) -> list[str]:
    return [found for match in _SENTENCE.findall(normalised) if (found := match.strip(" ,"))]


def clauses(normalised: str) -> list[str]:
    parts = (part for sentence in sentences(normalised) for part in _PAUSE.split(sentence))
    return [part.strip() for part in parts if part.strip()]


def pattern(verbose: str) -> re.Pattern[str]:
    """A pattern over normalised text, in which `_` stands for a space."""
    # ASCII, so that \b fires between a Latin word and a Chinese character.
    # \W is the exception, or it would match Chinese too.
    written = verbose.replace("_", r"\ ").replace(r"\W", r"(?u:\W)")
    return re.compile(written, re.VERBOSE | re.ASCII)


@cache
def _to_simplified() -> OpenCC:
    return OpenCC("t2s")
