"""A customer's message as weighted words: what it asks, apart from the story around it."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from string import ascii_lowercase

from agent.knowledge.index import Index
from agent.knowledge.terms import (
    Reading,
    is_chinese,
    is_chinese_noun,
    is_everyday,
    is_filler,
    is_guessed,
    parts_of,
    read,
    stem,
    usual_spelling,
    words,
)
from agent.language.text import clauses, normalise, pattern

_QUESTION_WORD = pattern(
    r"""^(?:(?:and|so|but|then|please)_)?
        (?:how|what|whats|why|where|when|which|who|can|could|do|does|is|are|will)\b
      | 吗|怎|咋|如何|什么|啥|哪|多少|多久|几|能不能|能否|是否|有没有|是不是|谁|多[大钱]|不$"""
)
_TROUBLE = pattern(
    r"""n't | \b(?:not|no|never|nothing|cannot|cant|wont|fail\w*|wrong|error|stuck|why)\b
      | (?<![能是可会])不(?![想用要?]|$) | (?<!有)没 | 失败|错|无法|无效|为什么|为啥"""
)
# "Why?" or "How?", but not a greeting like "How are you?".
_BARE_QUESTION = pattern(
    r"\b(?:why|where|how(?!_are)|what_(?:should|can|now))\b | 怎|咋|如何|为什么|为啥|哪"
)
# In "那年付呢" it means "then", but the dictionary would read "那年", "that year".
_OPENING_THEN = re.compile(r"^那么?(?![个些里边样种])", re.MULTILINE)
_ERROR_CODE = re.compile(r"[a-z]{1,4}\d{3,6}")
# A shorter word is too often one letter away from another real word.
_CORRECTABLE = re.compile(r"\b[a-z]{6,14}\b", re.ASCII)
_MOST_CORRECTIONS = 20
_LONGEST_FOLLOW_UP = 6  # words that carry meaning

_A_PRICE = re.compile(r"[¥$€£]\d|\d ?元|免费|收费|\b(?:free|no (?:\w+ )?(?:charge|cost|fee))\b")
_A_DURATION = re.compile(
    r"[\d两] ?个?(?:分钟|小时|天|工作日|周|月)|\b(?:minutes|hours|days?|weeks)\b"
)
# Everyday words that say what kind of answer is wanted, and what such an answer looks like.
KINDS_OF_ANSWER = {"price": _A_PRICE, "价格": _A_PRICE, "howlong": _A_DURATION, "多久": _A_DURATION}

# A word's weight. The most, 1, is for a subject that the help centre hardly mentions.
_KIND_WEIGHT = 0.8
_UNKNOWN_EVERYDAY_WEIGHT = 0.25
_LEAST_RARITY = 0.2
_EVERYDAY_SHARE = 0.6


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    weight: float
    is_subject: bool  # and not an everyday word
    is_foreign: bool  # a subject that the help centre never mentions


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    reading: Reading
    asking: Reading  # the clauses that ask, without the story around them
    words: frozenset[Word]
    asked: frozenset[Word]  # those in the clauses that ask
    of_foreign_kind: frozenset[Word]  # such as "password" in "wifi password"
    codes: frozenset[str]
    is_trouble: bool

    def likeness_to(self, wording: Reading) -> float:
        return max(self.reading.likeness(wording), self.asking.likeness(wording))


def read_question(index: Index, message: str) -> Question:
    text = _without_typos(index, _OPENING_THEN.sub("", normalise(message)))
    found = weigh(index, text)
    asking = "\n".join(filter(_asks, clauses(text)))
    # "How do I fix it?" names nothing, so the story is then the question.
    asking = asking if any(word.is_subject for word in weigh(index, asking)) else text
    return Question(
        text=text,
        reading=read(text),
        asking=read(asking),
        words=found,
        asked=weigh(index, asking),
        of_foreign_kind=_of_foreign_kind(text, found),
        codes=frozenset(word.text for word in found if _ERROR_CODE.fullmatch(word.text)),
        is_trouble=tells_of_trouble(text),
    )


def weigh(index: Index, text: str) -> frozenset[Word]:
    found: set[str] = set()
    for word in set(words(text)):
        is_known = index.holding(word) and not is_guessed(word)
        found.update([word] if is_known else _known_parts(index, word))
    return frozenset(_weighed(index, word) for word in found)


def tells_of_trouble(text: str) -> bool:
    """A fault and a how-to can have the same words: "I cannot print", "How do I print?"."""
    return any(map(_TROUBLE.search, (normalise(text), usual_spelling(text))))


def is_bare(question: Question) -> bool:
    """Such as "Why?" or "How do I fix it?", which name no subject at all."""
    names_nothing = len(question.words) <= 1 and not any(word.is_subject for word in question.words)
    return names_nothing and bool(_BARE_QUESTION.search(question.text))


def may_follow_up(question: Question) -> bool:
    """Whether it asks or reports something in so few words that it may lean on an earlier one."""
    if not question.words:
        return is_bare(question)
    asks = any(map(_asks, clauses(question.text)))
    return (asks or question.is_trouble) and len(question.words) <= _LONGEST_FOLLOW_UP


def _asks(clause: str) -> bool:
    return clause.endswith(("?", "呢")) or bool(_QUESTION_WORD.search(clause))


def _of_foreign_kind(text: str, found: frozenset[Word]) -> frozenset[Word]:
    """The subjects that come straight after a foreign one."""
    foreign = "|".join(re.escape(word.text) for word in found if word.is_foreign)
    if not foreign:
        return frozenset()
    rests = tuple(re.findall(rf"(?:{foreign})[a-z]* ?(?=(\w+))", usual_spelling(text)))
    return frozenset(
        word
        for word in found
        if word.is_subject and any(rest.startswith(word.text) for rest in rests)
    )


def _weighed(index: Index, word: str) -> Word:
    holders, passages = index.holding(word), len(index.ids)
    # Even a common noun, such as 衣服, names a subject if the help centre never uses it.
    is_subject = not is_everyday(word) or (not holders and is_chinese_noun(word))
    if word in KINDS_OF_ANSWER:
        weight = _KIND_WEIGHT
    elif holders:
        rarity = math.log(1 + passages / holders) / math.log(1 + passages)
        weight = _LEAST_RARITY + (1 - _LEAST_RARITY) * rarity
        weight *= 1 if is_subject else _EVERYDAY_SHARE
    else:
        weight = 1 if is_subject else _UNKNOWN_EVERYDAY_WEIGHT
    return Word(word, weight, is_subject, is_foreign=is_subject and not holders)


def _known_parts(index: Index, word: str) -> list[str]:
    """A Chinese compound as its parts, if the help centre knows them. Otherwise the word."""
    if not is_chinese(word):
        return [word]
    known = [part for part in parts_of(word) if is_filler(part) or index.holding(part)]
    if sum(map(len, known)) < max(len(word) - 1, 2):
        return [word]
    return [part for part in known if not is_filler(part)]


def _without_typos(index: Index, text: str) -> str:
    unknown = [
        word
        for word in dict.fromkeys(_CORRECTABLE.findall(text))
        if any(each.is_foreign for each in weigh(index, word))
    ]
    corrections = {
        word: next((each for each in _meant_by(word) if index.holding(stem(each))), word)
        for word in unknown[:_MOST_CORRECTIONS]
    }
    return _CORRECTABLE.sub(lambda found: corrections.get(found[0], found[0]), text)


def _meant_by(typo: str) -> Iterator[str]:
    """Undoes a swapped, doubled or dropped letter. A changed one often makes another real word."""
    for at in range(1, len(typo)):
        before, after = typo[:at], typo[at:]
        yield before + after[1:2] + after[0] + after[2:]
        if before[-1] == after[0]:
            yield before + after[1:]
        yield from (before + letter + after for letter in ascii_lowercase)
