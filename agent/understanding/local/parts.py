"""Splits a message into the separate things that it asks."""

from dataclasses import dataclass

from agent.knowledge.terms import words
from agent.language.patterns import matches, split_at
from agent.language.text import clauses

_MOST_PARTS = 4


@dataclass(frozen=True, slots=True)
class Part:
    text: str
    is_announced: bool  # by "also", 另外 or its number in a list


def parts_of(text: str) -> list[Part]:
    """A part runs up to the end of a question, with the story that leads to it."""
    parts: list[Part] = []
    for place, stretch in enumerate(split_at("new_subject", text)):
        for number, each in enumerate(_up_to_each_question(stretch)):
            # "Can you help?" has no subject of its own, and belongs to its neighbour.
            if parts and (not words(each) or len(parts) == _MOST_PARTS):
                parts[-1] = Part(f"{parts[-1].text}, {each}", parts[-1].is_announced)
            else:
                parts.append(Part(each, is_announced=place > 0 and number == 0))
    return parts


def _up_to_each_question(text: str) -> list[str]:
    groups: list[list[str]] = [[]]
    for clause in clauses(text):
        groups[-1].append(clause)
        if matches("question", clause) and words(" ".join(groups[-1])):
            groups.append([])
    if len(groups) > 1:  # what follows the last question is more about it
        after = groups.pop()
        groups[-1] += after
    return [", ".join(group) for group in groups if group]
