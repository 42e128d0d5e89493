"""What the product is measured against. Each runs in a process of its own, as the product does."""

import asyncio
import os
import sys
import time
import uuid
from contextlib import asynccontextmanager
from itertools import pairwise
from pathlib import Path
from typing import TypedDict

import uvicorn
import uvloop
from fastapi import FastAPI, Request
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool


def pool():
    options = {"autocommit": True, "row_factory": dict_row}
    return AsyncConnectionPool(os.environ["DATABASE_URL"], kwargs=options, max_size=12, open=False)


def serve(flag, port, *other_flags):
    """FastAPI with one INSERT, on the same event loop and HTTP parser as the product."""
    connections = pool()

    @asynccontextmanager
    async def lifespan(app):
        async with connections:
            async with connections.connection() as conn:
                await conn.execute(
                    "CREATE TABLE IF NOT EXISTS bare (id bigserial PRIMARY KEY, body text)"
                )
            yield

    app = FastAPI(lifespan=lifespan)

    @app.post("/webhooks/tickets", status_code=202)
    async def receive(request: Request):
        body = (await request.body()).decode()
        async with connections.connection() as conn:
            await conn.execute("INSERT INTO bare (body) VALUES (%s)", [body])
        return {"status": "accepted"}

    uvicorn.run(app, port=int(port), log_level="warning", access_log=False)


class State(TypedDict):
    number: int


async def pause_and_resume(runs):
    from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
    from langgraph.graph import START, StateGraph
    from langgraph.types import Command, interrupt

    async def empty(state):
        return {}

    async def pause(state):
        interrupt("waiting")

    builder = StateGraph(State)
    for name in "abcdef":
        builder.add_node(name, pause if name == "e" else empty)
    for edge in pairwise([START, *"abcdef"]):
        builder.add_edge(*edge)

    async def lane(graph, count):
        for _ in range(count):
            thread = {"configurable": {"thread_id": f"bare:{uuid.uuid4()}"}}
            assert "__interrupt__" in await graph.ainvoke({"number": 1}, thread)
            assert "__interrupt__" not in await graph.ainvoke(Command(resume=True), thread)

    async with pool() as connections:
        saver = AsyncPostgresSaver(connections)
        await saver.setup()
        graph = builder.compile(checkpointer=saver)
        await lane(graph, 10)
        began = time.perf_counter()
        await asyncio.gather(*(lane(graph, runs // 20) for _ in range(20)))
        return runs / (time.perf_counter() - began)


def graph(runs, answer):
    """Six empty nodes that pause and resume on the stock saver. Writes the runs a second."""
    Path(answer).write_text(str(uvloop.run(pause_and_resume(int(runs)))))


if __name__ == "__main__":
    {"serve": serve, "graph": graph}[sys.argv[1]](*sys.argv[2:])
