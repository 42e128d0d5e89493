"""Finds the further requests in a message. One is dealt with, and the others have to be named."""

import re
from dataclasses import dataclass, replace

from agent.language.text import normalise
from agent.staff import local_reader
from agent.staff.meaning import Kind, Reading
from agent.staff.names import LONGEST_READ, Named
from agent.staff.patterns import has

_MOST_PARTS = 12
_BREAK = re.compile(
    r"(?i)[，。；;！!\n]|(?<=[?？])|,(?!\d{3})|\.\s|(?<=[\u3400-\u9fff])\s+(?=[\u3400-\u9fff])"
    r"|(?=顺便|顺手|另外|然后|并且|同时|再[帮把给查看])|\s(?=(?:and|then|also|plus)\s)"
)
# One request is often put in the words of two kinds: "make an exception, refund 39".
_AKIN = (
    {Kind.REFUND, Kind.EXCEPTION},
    {Kind.REPLY, Kind.DRAFT_REPLY},
    {Kind.STATUS, Kind.PENDING},
)
# Their words are a customer's or a skill's, or nothing at all is done and that is said.
_TAKEN_WHOLE = (Kind.PASS_ON, Kind.ANSWER, Kind.NOTHING, Kind.SKILL)


@dataclass(frozen=True, slots=True)
class _Part:
    words: str  # as written
    kind: Kind
    names: set[str]


def left_out(written: str, named: Named, reading: Reading) -> list[str]:
    """The words of each request that the reading does not cover."""
    if reading.kind in _TAKEN_WHOLE:
        return []
    pieces = [each.strip() for each in _BREAK.split(written[:LONGEST_READ])]
    pieces = [each for each in pieces if each][:_MOST_PARTS]
    if len(pieces) < 2:
        return []
    asked = [_part(each, named) for each in pieces if not _is_dictated(each, reading)]
    asked = [each for each in asked if each.kind is not Kind.NOTHING]
    if reading.ability:  # whose own words the local reader may take for anything
        return [
            each.words
            for each in asked
            if each.words != pieces[0] and has("adds", normalise(each.words))
        ]
    akin = [each for each in asked if _are_akin(each.kind, reading.kind)]
    if not (akin or reading.text or len(asked) > 1):
        # The one part that asks for something is what was read, unless it was added on.
        return [each.words for each in asked if has("adds", normalise(each.words))]
    covered = next((each.names for each in akin if each.names), set())
    return [each.words for each in asked if each not in akin or each.names - covered]


def without(left: list[str], written: str) -> str:
    for words in left:
        written = written.replace(words, "", 1)
    return written.strip(" \n,，;；")


def _part(words: str, named: Named) -> _Part:
    text = normalise(words)
    names = {word: each for word, each in named.words.items() if word in text}
    kind = local_reader.asked_in_part(words, replace(named, text=text, words=names))
    return _Part(words, kind, set(names))


def _is_dictated(piece: str, reading: Reading) -> bool:
    """Whether it is, or leads into, the text of a reply or a lesson."""
    if reading.kind is Kind.TEACH:
        return piece[-2:] in reading.text or not has("adds", normalise(piece))
    return bool(reading.text) and (piece in reading.text or _runs_into(piece, reading.text))


def _runs_into(piece: str, text: str) -> bool:
    return any(text.startswith(piece[start:]) for start in range(len(piece) - 1))


def _are_akin(one: Kind, other: Kind) -> bool:
    return one is other or {one, other} in _AKIN
