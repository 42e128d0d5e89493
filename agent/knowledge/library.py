"""The help centre as a worker holds it: an index that is built aside, and then swapped in."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from uuid import UUID

import psycopg
from cachetools import LRUCache

from agent.knowledge.index import Floats, Index, Match, Parts
from agent.knowledge.preparing import cut_missing, text_for_a_model
from agent.llm.errors import ModelFailed
from agent.llm.search_models import Embeds, Reranks
from cards.wording import mask_numbers
from db.core.connection import Database
from db.core.languages import Language
from db.core.tasks import cancel_and_wait
from db.knowledge import help_centre, search_data
from db.knowledge.help_centre import Passage

log = logging.getLogger(__name__)

_SMALL = 500  # passages; such an index is built sooner than anyone would notice
_LOOK_EVERY_SECONDS = 2
_EMBED_SECONDS, _RERANK_SECONDS = 3, 5


@dataclass(frozen=True, slots=True)
class Audience:
    """Whom a search is for."""

    language: Language | None = None
    is_staff: bool = False


@dataclass(frozen=True, slots=True)
class Hit:
    passage: Passage
    match: Match
    relevance: float | None = None  # the reranker's log-odds


class Library:
    def __init__(
        self, db: Database, embedder: Embeds | None = None, reranker: Reranks | None = None
    ) -> None:
        self.db, self.embedder, self.reranker = db, embedder, reranker
        self._revision: UUID | None = None
        self._index = Index(Parts())
        self._building = asyncio.Lock()
        self._is_kept_fresh = False
        # A question is searched for the plain reply, and then again for the model's.
        self._scores: LRUCache[object, list[float]] = LRUCache(256)

    @asynccontextmanager
    async def kept_fresh(self) -> AsyncIterator[None]:
        """Meanwhile a search waits for no large index, and uses the last one."""
        await self._refresh()
        watching, self._is_kept_fresh = asyncio.create_task(self._watch()), True
        try:
            yield
        finally:
            await cancel_and_wait(watching)

    async def index(self) -> Index:
        await self._catch_up()
        return self._index

    async def revision(self) -> UUID | None:
        """It changes whenever an article does. None while the index is behind the articles."""
        return self._revision if await self._catch_up() else None

    async def search(
        self, index: Index, query: str, audience: Audience, limit: int, per_article: int
    ) -> list[Hit]:
        found = await asyncio.to_thread(
            index.search,
            query,
            await self._vector_of(query) if index.has_vectors else None,
            limit,
            language=audience.language,
            for_staff=audience.is_staff,
            per_article=per_article,
        )
        passages = await self.passages(list(found), audience)
        return [Hit(passage, found[passage.id]) for passage in passages]

    async def passages(self, ids: Sequence[str], audience: Audience) -> list[Passage]:
        """Those that still exist, and that this audience may see."""
        async with self.db.connection() as conn:
            found = await help_centre.by_id(conn, ids, for_staff=audience.is_staff)
        return [found[each] for each in ids if each in found]

    async def article(self, article: str, audience: Audience) -> list[Passage]:
        async with self.db.connection() as conn:
            return await help_centre.of_article(conn, article, for_staff=audience.is_staff)

    async def rerank(self, question: str, hits: list[Hit]) -> list[Hit]:
        """The same hits, each with its relevance if there is a reranker and it answers."""
        if not (self.reranker and hits):
            return hits
        asked = (mask_numbers(question), tuple(text_for_a_model(hit.passage) for hit in hits))
        scores = self._scores.get(asked)
        try:
            scores = scores or await self.reranker.rerank(*asked, _RERANK_SECONDS)
        except ModelFailed as failure:
            log.warning("Searching without the reranker: %s", failure)
            return hits
        self._scores[asked] = scores
        return [replace(hit, relevance=score) for hit, score in zip(hits, scores, strict=True)]

    async def _vector_of(self, query: str) -> Floats | None:
        if not (self.embedder and query.strip()):
            return None
        try:
            vectors = await self.embedder.embed([mask_numbers(query)], _EMBED_SECONDS)
        except ModelFailed as failure:
            log.warning("Searching by words alone: %s", failure)
            return None
        return vectors.reshape(-1)

    async def _catch_up(self) -> bool:
        """False if the index is out of date, and is left to be built in the background."""
        async with self.db.connection() as conn:
            now = await search_data.revision(conn, _SMALL)
        if now.revision == self._revision:
            return True
        if self._is_kept_fresh and not now.is_small:
            return False
        await self._refresh()
        return True

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_EVERY_SECONDS)
            try:
                await self._refresh()
            except psycopg.Error as error:
                log.warning("The help centre's index may be out of date: %s", error)
            except Exception:
                log.exception("The help centre's index could not be built. The last one stays.")

    async def _refresh(self) -> None:
        async with self._building:
            async with self.db.connection() as conn:
                now = await search_data.revision(conn, _SMALL)
                if now.revision == self._revision:
                    return
                await cut_missing(conn)
                parts, model = Parts(), self.embedder.model if self.embedder else None
                async with conn.transaction():
                    async for entries in search_data.entries(conn, model):
                        await asyncio.to_thread(parts.add, entries)
            self._index, self._revision = await asyncio.to_thread(Index, parts), now.revision
