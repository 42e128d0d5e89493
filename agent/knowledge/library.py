"""The help centre as a worker holds it: reloaded when it changes, hybrid when it can be."""

import asyncio
import logging
from typing import TYPE_CHECKING
from uuid import UUID

import numpy as np

from agent.knowledge.index import Hit, Index
from agent.llm.errors import ModelFailed
from cards.wording import mask_numbers
from db.core.connection import Database
from db.core.languages import Language
from db.knowledge import help_centre
from db.knowledge.help_centre import Passage

if TYPE_CHECKING:
    from agent.llm.embedder import Embedder

log = logging.getLogger(__name__)

_BATCH = 10  # the most that some providers take


class Library:
    def __init__(self, db: Database, embedder: "Embedder | None" = None) -> None:
        self._db = db
        self.embedder = embedder
        self._index = Index([])
        self._loading = asyncio.Lock()
        self.revision: UUID | None = None

    async def search(
        self,
        query: str,
        limit: int,
        *,
        language: Language | None = None,
        one_per_article: bool = False,
    ) -> list[Hit]:
        index, vector = await self.current(), None
        if self.embedder and index.vectors is not None and query.strip():
            try:
                (vector,) = await self.embedder.embed([mask_numbers(query)], seconds=3)
            except ModelFailed as failure:
                log.warning("Searching by words alone: %s", failure)
        return index.search(
            query, vector, limit, language=language, one_per_article=one_per_article
        )

    async def embed_missing(self) -> None:
        """Until every passage has its vector, search goes by words alone. Raises ModelFailed."""
        if self.embedder is None:
            return
        async with self._db.connection() as conn:
            missing = await help_centre.without_vector(conn, self.embedder.model)
        found = {}
        try:
            for start in range(0, len(missing), _BATCH):
                batch = missing[start : start + _BATCH]
                texts = list(map(_to_embed, batch))
                vectors = await self.embedder.embed_cutting(texts, seconds=60)
                for passage, vector in zip(batch, vectors, strict=True):
                    found[passage] = vector.astype("<f4").tobytes()
        finally:
            if found:
                async with self._db.transaction() as conn:
                    await help_centre.store_vectors(conn, self.embedder.model, found)

    async def current(self) -> Index:
        async with self._loading:
            async with self._db.connection() as conn:
                revision = await help_centre.revision(conn)
                if revision == self.revision:
                    return self._index
                passages = await help_centre.passages(conn)
                stored = (
                    await help_centre.vectors(conn, self.embedder.model) if self.embedder else {}
                )
            rows = [np.frombuffer(stored.get(each.id, b""), "<f4") for each in passages]
            is_whole = len({len(row) for row in rows}) == 1 and len(rows[0]) > 0
            self._index = await asyncio.to_thread(
                Index, passages, np.stack(rows) if is_whole else None
            )
            self.revision = revision
            return self._index


def _to_embed(passage: Passage) -> str:
    # A file's name that stands in for a title is mostly noise to a model.
    titled = not passage.article.endswith(passage.title)
    return f"{passage.full_title if titled else passage.heading}\n{passage.text}".strip()
