"""The help centre while it changes: loads, learned answers and workers beside each other."""

import asyncio

import pytest

from agent.dry_run import DryRun
from agent.knowledge import library as libraries
from agent.knowledge import preparing
from agent.knowledge.library import Audience
from agent.learning import articles
from bot.imports.help_centre import load_help_centre
from bot.runtime.agents import open_agent_alone
from bot.sandbox.world import COMPANY
from db.audit.actors import Actor
from db.knowledge import help_centre, search_data
from db.knowledge.learned import Lesson
from tests.support.model_server import says

RENEWAL = "怎么关闭自动续费"


@pytest.fixture
async def context(env):
    async with open_agent_alone(env) as opened:
        yield opened


async def learn(db, question, answer):
    async with db.transaction() as conn:
        await articles.save(conn, Lesson(question, answer), Actor("Amy", "console"))


async def found(library, query, audience):
    hits = await library.search(await library.index(), query, audience, 3, 1)
    return [each.passage.article for each in hits]


async def test_a_learned_answer_is_found_in_either_language(context):
    await learn(context.db, "Do you support Zapier?", "支持，在应用市场里搜索我们就可以了。")

    for question in ("Do you support Zapier?", "支持 Zapier 吗？"):
        assert (await DryRun(context).ask(question, None)).citations == ("learned:1#1",)


async def test_a_staff_handbook_in_their_language_hides_nothing_from_customers(context):
    async with context.db.connection() as conn:
        await conn.execute("UPDATE passages SET is_for_staff = (language = 'zh-CN')")

    assert "export.en" in await found(context.library, "CSV export", Audience("zh-CN"))


@pytest.mark.parametrize("when", ["after the reply", "while the model writes"])
async def test_a_cached_reply_goes_when_its_article_becomes_staff_only(
    model, context, monkeypatch, when
):
    async def restrict():
        async with context.db.transaction() as conn:
            await help_centre.set_for_staff(conn, ["renewal-and-cancellation"], is_for_staff=True)

    async def write(request):
        if when == "while the model writes":
            await restrict()
            await context.library._refresh()
        return says("可以在设置里关闭。[renewal-and-cancellation#1]")

    monkeypatch.setattr(libraries, "_SMALL", 0)
    monkeypatch.setattr(libraries, "_LOOK_EVERY_SECONDS", 600)
    model.will_write(write)
    async with context.library.kept_fresh():
        first = await DryRun(context).ask(RENEWAL, None)
        if when == "after the reply":
            await restrict()
        second = await DryRun(context).ask(RENEWAL, None)

    assert "可以在设置里关闭" in first.reply
    assert "可以在设置里关闭" not in second.reply


async def test_the_index_is_built_again_after_a_failure(context, monkeypatch, caplog):
    def fails_once(parts):
        monkeypatch.setattr(libraries, "Index", real)
        raise MemoryError

    real, library = libraries.Index, context.library
    monkeypatch.setattr(libraries, "_SMALL", 0)
    monkeypatch.setattr(libraries, "_LOOK_EVERY_SECONDS", 0.02)
    async with library.kept_fresh(), asyncio.timeout(20):
        monkeypatch.setattr(libraries, "Index", fails_once)
        await learn(context.db, "Is there a Zapier app?", "Yes.")
        while await found(library, "Zapier", Audience()) != ["learned:1"]:
            await asyncio.sleep(0.02)

    assert "could not be built" in caplog.text


async def test_neither_learning_nor_embedding_waits_for_a_load(context, monkeypatch):
    async def meanwhile(conn, *source):
        async with asyncio.timeout(10), context.db.connection() as other:
            await learn(context.db, "Is there a Zapier app?", "Yes.")
            passages = await help_centre.passages(other)
            await search_data.store_vectors(other, "model", dict.fromkeys(passages, b"1234"))
        await cut_missing(conn, *source)

    cut_missing = preparing.cut_missing
    monkeypatch.setattr(preparing, "cut_missing", meanwhile)
    await load_help_centre(context.db, COMPANY.parent / "companies/gym/help")

    assert await found(context.library, "Zapier", Audience()) == ["learned:1"]
    assert await found(context.library, "私教", Audience())


async def test_a_passage_that_the_provider_refuses_holds_up_no_other(model, env):
    model.embed = lambda text: None if "自动续费" in text else [1, 0]
    settings = {"EMBEDDING_BASE_URL": model.url, "EMBEDDING_MODEL": "vectors"}
    async with open_agent_alone(env | settings) as context:
        async with context.db.connection() as conn:
            await conn.execute("DELETE FROM passages WHERE article NOT LIKE 'renewal%'")
        library = context.library
        await preparing.embed_missing(context.db, library.embedder)
        requests = len(model.requests)
        await preparing.embed_missing(context.db, library.embedder)

        assert len(model.requests) == requests
        assert (await library.index()).has_vectors
        assert "renewal-and-cancellation" in await found(library, RENEWAL, Audience())
