"""Works out and stores what search needs of each new passage: its terms, and its vector."""

import asyncio
from collections.abc import Callable, Sequence

from agent.knowledge import terms
from agent.knowledge.postings import pack_terms
from agent.llm.search_models import Embeds
from db.core.connection import Connection, Database
from db.knowledge import help_centre, search_data
from db.knowledge.help_centre import Passage

_EMBEDDED_AT_ONCE = 10  # the most that some providers take


async def cut_missing(conn: Connection) -> None:
    last = ""
    while passages := await search_data.without_terms(conn, terms.version(), last):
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
            vectors = await embedder.embed_cutting(list(map(text_for_a_model, passages)), 60)
            packed = (vector.astype("<f4").tobytes() for vector in vectors)
            async with db.connection() as conn:
                found = dict(zip(passages, packed, strict=True))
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


def _terms_of(passages: Sequence[Passage]) -> dict[Passage, bytes]:
    return {passage: pack_terms(passage) for passage in passages}
