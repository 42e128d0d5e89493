"""Text as search terms: stemmed English words, Chinese words, and pieces of Chinese."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from zlib import crc32

import rjieba
from Stemmer import Stemmer

from agent.language.text import normalise

_VERSION = 1  # raise it whenever `terms` changes
_VOCABULARY = files("agent.knowledge") / "vocabulary.toml"
_RUN = re.compile(r"[\u3400-\u9fff]+|[^\W_\u3400-\u9fff]+")

# The dictionary's parts of speech that can name a subject: nouns, verbs and abbreviations.
_NAMING_TAGS = ("n", "v", "j", "x")
_COMMON_COUNT = 5000  # in the dictionary's corpus; about the 2,000 most common words


@dataclass(frozen=True, slots=True)
class _Vocabulary:
    filler: frozenset[str]
    everyday: frozenset[str]
    variants: tuple[re.Pattern[str], ...]
    usual: dict[str, str]


@dataclass(frozen=True, slots=True)
class Reading:
    """A text, ready to be compared with another."""

    spelling: str
    tokens: frozenset[str]  # stemmed words and single Chinese characters, with the filler
    pairs: frozenset[tuple[str, str]]  # of tokens that stand side by side

    def has(self, word: str) -> bool:
        # Two Chinese texts are often cut into words differently.
        return word in (self.spelling if is_chinese(word) else self.tokens)

    def likeness(self, other: "Reading") -> float:
        """From 0 to 1: the Dice coefficient of their tokens and pairs."""
        shared = len(self.tokens & other.tokens) + len(self.pairs & other.pairs)
        size = sum(len(each.tokens) + len(each.pairs) for each in (self, other))
        return 2 * shared / size if size else 0


def read(text: str) -> Reading:
    tokens = [each for run in _runs(text) for each in (run if is_chinese(run) else [stem(run)])]
    return Reading(usual_spelling(text), frozenset(tokens), frozenset(pairwise(tokens)))


def words(text: str) -> list[str]:
    """The words that carry meaning."""
    return [word for run in _runs(text) for word in _words_in(run)]


def terms(text: str) -> list[str]:
    """The words, and the pieces of Chinese that match however two texts were cut into words."""
    found, filler = [], _vocabulary().filler
    for run in _runs(text):
        found += _words_in(run)
        if is_chinese(run):
            found += [piece(character) for character in run if character not in filler]
            found += [piece(*pair) for pair in pairwise(run)]
    return found


def piece(first: str, second: str = "") -> str:
    """The term for one Chinese character, or for two side by side."""
    return f"|{first}{second}"


def is_word(term: str) -> bool:
    return not term.startswith("|")


@cache
def version() -> str:
    """Stored terms of another version are made again."""
    return f"{_VERSION}.{crc32(_VOCABULARY.read_bytes())}"


@lru_cache(maxsize=8192)
def is_everyday(word: str) -> bool:
    """Whether one of `words` turns up in talk on any subject, as "week" does and "pillow" not."""
    if word in _vocabulary().everyday or word[0].isdigit() or len(word) == 1:
        return True
    if not is_chinese(word):
        return False
    if rjieba.suggest_freq(word) >= _COMMON_COUNT:
        return True
    return not any(tag.startswith(_NAMING_TAGS) for _, tag in rjieba.tag(word))


def is_chinese_noun(word: str) -> bool:
    """Of two or more characters, and not one of the everyday words in the vocabulary."""
    if not is_chinese(word) or len(word) == 1 or word in _vocabulary().everyday:
        return False
    return all(tag.startswith("n") for _, tag in rjieba.tag(word))


def parts_of(word: str) -> list[str]:
    """The shorter words inside a Chinese word."""
    cut = rjieba.cut_for_search(word) if rjieba.has_word(word) else rjieba.cut(word, False)
    return [part for part in cut if part != word]


def is_guessed(word: str) -> bool:
    """Whether it is Chinese and not in the dictionary, as chance neighbours like 会退 are not."""
    return is_chinese(word) and not rjieba.has_word(word)


def is_filler(word: str) -> bool:
    return word in _vocabulary().filler


@lru_cache(maxsize=256)  # one message is read many times over
def usual_spelling(text: str) -> str:
    """Normalised, with each of several words for one thing replaced by the usual one."""
    vocabulary, text = _vocabulary(), normalise(text)
    for variants in vocabulary.variants:
        text = variants.sub(lambda found: vocabulary.usual[found[0]], text)
    return text


def _runs(text: str) -> list[str]:
    return _RUN.findall(usual_spelling(text))


def _words_in(run: str) -> list[str]:
    filler = _vocabulary().filler
    if is_chinese(run):
        return [word for word in rjieba.cut(run) if word not in filler]
    return [] if run in filler else [stem(run)]


def is_chinese(run: str) -> bool:
    return "\u3400" <= run[0] <= "\u9fff"


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    # A stemmer is not safe to share between threads, and is cheap to make.
    root: str = Stemmer("english", 0).stemWord(word)
    return root


@cache
def _vocabulary() -> _Vocabulary:
    written = tomllib.loads(_VOCABULARY.read_text("utf-8"))
    usual = {
        variant.replace("_", " "): word
        for word, variants in written["synonyms"].items()
        for variant in [word, *variants.split()]
    }
    for word in filter(is_chinese, written["synonyms"]):
        if not rjieba.has_word(word):  # it would be cut apart
            rjieba.add_word(word, None, "n")
    longest_first = sorted(usual, key=len, reverse=True)
    english = "|".join(re.escape(each) for each in longest_first if each.isascii())
    chinese = "|".join(each for each in longest_first if not each.isascii())
    # As one pattern they are far slower: every variant is then tried at every character.
    variants = re.compile(rf"\b(?:{english})\b", re.ASCII), re.compile(chinese)
    everyday = frozenset(map(stem, written["everyday"].split()))
    return _Vocabulary(frozenset(written["filler"].split()), everyday, variants, usual)
