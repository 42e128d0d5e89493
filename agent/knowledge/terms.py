"""Text as search terms: stemmed English words, Chinese words, and pairs of Chinese characters."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise

import rjieba
from Stemmer import Stemmer

from agent.language.text import normalise, pattern

_RUN = re.compile(r"[\u3400-\u9fff]+|[^\W_\u3400-\u9fff]+")


@dataclass(frozen=True, slots=True)
class _Vocabulary:
    filler: frozenset[str]
    variants: re.Pattern[str]
    usual: dict[str, str]


def words(text: str) -> list[str]:
    """The words that carry meaning."""
    return [word for run in _runs(text) for word in _words_in(run)]


def terms(text: str) -> list[str]:
    """The words, and the pairs that still match where two texts were cut into words differently."""
    found = []
    for run in _runs(text):
        found += _words_in(run)
        if _is_chinese(run):
            found += [f"{first}|{second}" for first, second in pairwise(run)]
    return found


def usual_spelling(text: str) -> str:
    """Normalised, with each of several words for one thing replaced by the usual one."""
    vocabulary = _vocabulary()
    return vocabulary.variants.sub(lambda found: vocabulary.usual[found[0]], normalise(text))


def _runs(text: str) -> list[str]:
    return _RUN.findall(usual_spelling(text))


def _words_in(run: str) -> list[str]:
    filler = _vocabulary().filler
    if _is_chinese(run):
        return [word for word in rjieba.cut(run) if word not in filler]
    return [] if run in filler else [_stem(run)]


def _is_chinese(run: str) -> bool:
    return "\u3400" <= run[0] <= "\u9fff"


def _stem(word: str) -> str:
    # A stemmer is not safe to share between threads, and is cheap to make.
    stem: str = Stemmer("english", 0).stemWord(word)
    return stem


@cache
def _vocabulary() -> _Vocabulary:
    written = tomllib.loads((files("agent.knowledge") / "vocabulary.toml").read_text("utf-8"))
    usual = {
        variant.replace("_", " "): word
        for word, variants in written["synonyms"].items()
        for variant in [word, *variants.split()]
    }
    longest_first = sorted(usual, key=len, reverse=True)
    forms = (rf"\b{re.escape(each)}\b" if each.isascii() else each for each in longest_first)
    variants = pattern("|".join(forms).replace(r"\ ", "_"))
    return _Vocabulary(frozenset(written["filler"].split()), variants, usual)
