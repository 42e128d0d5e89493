"""Works out and stores what search needs of each new passage: its terms, and its vector."""

import asyncio
import logging
from collections.abc import Callable, Sequence

from agent.knowledge import terms
from agent.knowledge.postings import pack_terms
from agent.llm.errors import Filtered
from agent.llm.search_models import Embeds
from db.core.connection import Connection, Database
from db.knowledge import help_centre, search_data
from db.knowledge.help_centre import Passage

log = logging.getLogger(__name__)

_EMBEDDED_AT_ONCE = 10  # the most that some providers take


async def cut_missing(conn: Connection, source: str | None = None) -> None:
    """Cuts passages into terms: those of one source, or of all."""
    last = ""
    while passages := await search_data.without_terms(conn, terms.version(), last, source):
        packed = await asyncio.to_thread(_terms_of, passages)
        await search_data.store_terms(conn, terms.version(), packed)
        last = passages[-1].id


async def embed_missing(
    db: Database, embedder: Embeds, on_progress: Callable[[int], None] = lambda count: None
) -> None:
    """Raises ModelFailed, and keeps the vectors that it got until then."""
    last = ""
    try:
        while True:
            async with db.connection() as conn:
                passages = await search_data.without_vector(
                    conn, embedder.model, last, _EMBEDDED_AT_ONCE
                )
            if not passages:
                return
            found = await _vectors_of(passages, embedder)
            async with db.connection() as conn:
                await search_data.store_vectors(conn, embedder.model, found)
            last = passages[-1].id
            on_progress(len(passages))
    finally:
        if last:
            async with db.connection() as conn:
                await help_centre.touch(conn)


def text_for_a_model(passage: Passage) -> str:
    # A file's name that stands in for a title is mostly noise to a model.
    titled = not passage.article.endswith(passage.title)
    return f"{passage.full_title if titled else passage.heading}\n{passage.text}".strip()


async def _vectors_of(passages: Sequence[Passage], embedder: Embeds) -> dict[Passage, bytes]:
    try:
        vectors = await embedder.embed_cutting(list(map(text_for_a_model, passages)), 60)
    except Filtered:
        if len(passages) == 1:
            log.warning("The provider refuses to embed %s. Only words find it.", passages[0].id)
            return {passages[0]: b""}
        # One text fails the whole request, and the error does not say which.
        return {each: (await _vectors_of([each], embedder))[each] for each in passages}
    return dict(zip(passages, (each.astype("<f4").tobytes() for each in vectors), strict=True))


def _terms_of(passages: Sequence[Passage]) -> dict[Passage, bytes]:
    return {passage: pack_terms(passage) for passage in passages}
