"""The questions that got no answer, in groups that one article would answer."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

from agent.knowledge.terms import words
from agent.learning.likeness import alike_in_meaning, alike_in_words, groups_of
from agent.llm.errors import ModelFailed
from agent.llm.search_models import Embeds
from cards.wording import mask_numbers
from db.core.connection import Database
from db.tickets import questions
from db.tickets.questions import Wording

log = logging.getLogger(__name__)

_LONGEST_PERIOD = timedelta(days=90)  # that Trends shows
_BATCH = 10  # the most that some providers take
_MOST_AT_ONCE = 200
# Some models score any two questions above 0.7, and others near 0. Taking away what these
# unrelated ones have in common lets one threshold serve both kinds.
_UNRELATED = (
    "How do I change my address?",
    "Is it available in blue?",
    "Why does the screen freeze?",
    "When do you open on Sunday?",
    "Can my colleague join?",
    "怎么修改昵称？",
    "有没有大一号的？",
    "为什么声音很小？",
    "周末可以预约吗？",
    "能不能寄到国外？",
)


@dataclass(frozen=True, slots=True)
class Gap:
    wordings: list[Wording]  # the most used first

    @property
    def times(self) -> int:
        """Whoever insists within one ticket counts once."""
        return len({ticket for each in self.wordings for ticket in each.tickets})


def gaps_among(wordings: Sequence[Wording]) -> list[Gap]:
    """The most asked first. It takes a moment, so run it in a thread."""
    gaps = [Gap(left) for group in _groups(wordings) if (left := _still_open(group))]
    return sorted(gaps, key=lambda gap: -gap.times)


def _groups(wordings: Sequence[Wording]) -> Iterator[list[Wording]]:
    """Each forms around its most used wording, so that no chain of likenesses drifts away."""
    alike = alike_in_words([set(words(each.text)) for each in wordings])
    # After a change of model, the newest vectors are the new one's.
    newest_first = sorted(wordings, key=lambda each: -each.message_id)
    if model := next((each.model for each in newest_first if each.model), None):
        places = [place for place, each in enumerate(wordings) if each.model == model]
        vectors = [np.frombuffer(wordings[place].vector or b"", "<f4") for place in places]
        alike[np.ix_(places, places)] |= alike_in_meaning(np.stack(vectors))
    for places in groups_of(alike):
        yield [wordings[each] for each in places]


def _still_open(group: list[Wording]) -> list[Wording]:
    """What was asked after the group got its article is a gap again."""
    answered_at = max((each.answered_at for each in group if each.answered_at), default=None)
    return [each for each in group if answered_at is None or each.asked_at > answered_at]


async def embed_questions(db: Database, embedder: Embeds | None) -> None:
    """A worker's chore, so that no page waits for a model. Until then, words are compared."""
    if embedder is None:
        return
    async with db.connection() as conn:
        waiting = await questions.without_vector(
            conn, embedder.model, _LONGEST_PERIOD, _MOST_AT_ONCE
        )
    if not waiting:
        return
    try:
        common = (await embedder.embed(_UNRELATED, 30)).mean(axis=0)
        for start in range(0, len(waiting), _BATCH):
            batch = waiting[start : start + _BATCH]
            vectors = await embedder.embed([mask_numbers(each.asked) for each in batch], 30)
            found = {
                each.message_id: _unit(vector - common).astype("<f4").tobytes()
                for each, vector in zip(batch, vectors, strict=True)
            }
            async with db.transaction() as conn:
                await questions.store_vectors(conn, embedder.model, found)
    except ModelFailed as failure:
        log.warning("Some unanswered questions are grouped by their words for now: %s", failure)


def _unit(vector: NDArray[np.float32]) -> NDArray[np.float32]:
    return vector / np.float32(np.linalg.norm(vector) or 1)
