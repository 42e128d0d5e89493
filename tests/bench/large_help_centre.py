"""Loads a large help centre beside a running server: `make bench ONLY=help_centre`."""

import asyncio
import os
import random
import statistics
import subprocess
import time
from dataclasses import dataclass

from agent.knowledge.choosing.ranking import rank
from agent.knowledge.library import Audience, Library
from db.core.connection import open_database
from tests.measure.help_centres import OUR_OWN
from tests.measure.public_data import read

ARTICLES = int(os.environ.get("ARTICLES", 5000))
CENTRES = [each for each in OUR_OWN if (each / "help").is_dir()]


@dataclass
class Figures:
    passages: int
    seconds_to_load: float
    slowest_ticket: float  # of those that came while it was loaded and indexed
    megabytes: float  # by which the server grew
    search_median: float
    search_p95: float


def write_articles(folder):
    """Copies of our test articles, each with rare words of its own as a real one has."""
    texts = [path.read_text() for each in CENTRES for path in sorted(each.glob("help/**/*.md"))]
    chance = random.Random(1)
    folder.mkdir()
    for number in range(ARTICLES):
        rare = " ".join("".join(chance.choices("bcdfgklmnprstaeiou", k=8)) for _ in range(20))
        (folder / f"{number}.md").write_text(f"{texts[number % len(texts)]}\n\n{rare}\n")
    (folder / "last.md").write_text("# Zebra crossings\nThey are striped.")


def megabytes(process):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)])) / 1024


async def answer_to(rig, text):
    began, name = time.perf_counter(), f"T{time.time_ns()}"
    ticket = await rig.sandbox.tickets.write(f"{name}@example.com", text, name)
    while not ticket.replies:
        await asyncio.sleep(0.005)
    return ticket.replies[0], time.perf_counter() - began


async def seconds_to_load(rig):
    began = time.perf_counter()
    loading = await rig.spawn("kb", "load", rig.home / "help", LOCAL_MODELS="false")
    assert await loading.wait() == 0
    return time.perf_counter() - began


async def search_seconds(url):
    questions = [row["text"] for each in CENTRES for row in read(each / "questions.jsonl")]
    seconds = []
    async with open_database(url) as db:
        library = Library(db)
        await rank(library, "Ready? 好了吗", Audience())
        for question in questions:
            began = time.perf_counter()
            await rank(library, question, Audience())
            seconds.append(time.perf_counter() - began)
        return len((await library.index()).ids), seconds


async def measure(rig):
    write_articles(rig.home / "help")
    async with rig.serving(LOCAL_MODELS="false") as server:
        await answer_to(rig, "怎么关闭自动续费")
        before, waits = megabytes(server), []
        loading = asyncio.create_task(seconds_to_load(rig))
        while True:
            reply, seconds = await answer_to(rig, "What are zebra crossings?")
            waits.append(seconds)
            if reply["citations"] == ["last#1"]:
                break
            assert not (loading.done() and loading.exception()), rig.log[-5:]
            await asyncio.sleep(0.5)
        growth = megabytes(server) - before
    passages, seconds = await search_seconds(rig.env["DATABASE_URL"])
    median, p95 = statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1]
    return Figures(passages, await loading, max(waits), growth, median, p95)
