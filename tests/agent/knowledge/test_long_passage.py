"""One passage over the embedding model's limit does not cost the others their vectors."""

from contextlib import asynccontextmanager

import pytest
from fastapi import FastAPI, Request

from agent.knowledge.library import Audience
from agent.knowledge.preparing import embed_missing
from agent.llm.errors import ModelFailed
from bot.imports.help_centre import load_help_centre
from bot.runtime.agents import open_agent_alone
from bot.runtime.server import address_of, listen, serving
from tests.support.model_server import fails

CODES = ", ".join(f"E{number}" for number in range(1001, 1200))


async def best_hit(library, query):
    return (await library.search(await library.index(), query, Audience(), 1, 1))[0]


@pytest.fixture
def library_with(env, tmp_path):
    """A library whose endpoint gives `refusal` for any text of more than `limit` characters."""

    @asynccontextmanager
    async def start(refusal, limit):
        app, requests = FastAPI(), []

        @app.post("/v1/embeddings")
        async def embeddings(request: Request):
            texts = (await request.json())["input"]
            requests.append(texts)
            if max(map(len, texts)) > limit:
                return refusal
            vectors = ([1, 0] if "Export" in text or "下载" in text else [0, 1] for text in texts)
            return {"data": [{"index": n, "embedding": each} for n, each in enumerate(vectors)]}

        folder = tmp_path / "long"
        folder.mkdir()
        (folder / "codes.md").write_text(f"# Import errors\n{CODES}")
        (folder / "export.md").write_text("# Export\nChoose a report and press the button.")
        listener = listen("127.0.0.1")
        settings = {"EMBEDDING_BASE_URL": f"{address_of(listener)}/v1", "EMBEDDING_MODEL": "small"}
        async with serving(app, listener), open_agent_alone(env | settings) as context:
            await load_help_centre(context.db, folder)
            yield context.library, requests

    return start


@pytest.mark.parametrize(
    "refusal",
    [
        fails(400, message="Range of input length should be [1, 512]"),
        fails(413, message="input must have less than 512 tokens", code=20042),
        fails(500, message="input is too large to process. increase the physical batch size"),
    ],
    ids=["400", "413", "500"],
)
async def test_a_long_passage_is_cut_and_search_is_hybrid(library_with, refusal):
    async with library_with(refusal, limit=512) as (library, requests):
        await embed_missing(library.db, library.embedder)
        requests.clear()
        await embed_missing(library.db, library.embedder)
        assert requests == []

        assert (await best_hit(library, "下载")).passage.id == "export#1"
        hit = await best_hit(library, "E1199")
        assert hit.passage.text == CODES
        assert hit.match.similarity == 1


@pytest.mark.parametrize(("status", "most_requests"), [(500, 1), (503, 1), (401, 1), (400, 10)])
async def test_an_endpoint_that_refuses_everything_still_fails(library_with, status, most_requests):
    async with library_with(fails(status, message="broken"), limit=0) as (library, requests):
        with pytest.raises(ModelFailed):
            await embed_missing(library.db, library.embedder)

        assert len(requests) <= most_requests
        assert (await best_hit(library, "export")).match.similarity is None
