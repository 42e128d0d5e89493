"""What a help centre gives a customer: a quote, suggestions, or a model's reply."""

import asyncio
import json
from pathlib import Path

import pytest

from agent.knowledge import library as libraries
from agent.knowledge.library import Audience
from bot.imports.help_centre import load_help_centre
from bot.runtime.agents import open_agent_alone
from tests.measure.help_centres import verdict_on
from tests.measure.public_data import read
from tests.support.harness import DATA, LIN
from tests.support.model_server import calls, says

BIKES = """# Hiring a bike
## Helmets
A helmet and a lock come with each bike.
## Flat tyres
Call us, and a mechanic comes to you.
## Returning a bike
Leave it at any dock before midnight.
"""
PUBLISHED = '[knowledge]\nbase_url = "https://example.com/help"\n'


@pytest.fixture
def bikes(tmp_path):
    folder = tmp_path / "help"
    folder.mkdir()
    (folder / "hire a bike.md").write_text(BIKES)
    (folder / "gifts.md").write_text("---\nslug: /vouchers\n---\n# Gift vouchers\nThey last.")
    return folder


@pytest.fixture
def command(cli):
    """A command beside a stand-in, which needs the event loop meanwhile."""
    return lambda *given, **settings: asyncio.to_thread(cli, *given, **settings)


def test_a_sure_answer_is_quoted_and_a_doubtful_one_only_suggested(cli, env, bikes):
    config = Path(env["SUPPORTPILOT_CONFIG"])
    config.write_text(config.read_text() + PUBLISHED)
    (bikes / "docks").mkdir()
    (bikes / "docks/index.md").write_text("# Broken docks\nPress the red button.")
    cli("kb", "load", bikes)

    (folder,) = cli("ask", "What about broken docks?", "--json").rows
    (sure,) = cli("ask", "Hi, I got a flat tyre", "--json").rows
    (unsure,) = cli("ask", "Can a voucher pay for my son's scooter lessons?", "--json").rows
    (foreign,) = cli("ask", "Which mattress suits side sleepers?", "--json").rows

    assert (sure["citations"], sure["suggested"]) == (["hire a bike#2"], [])
    assert sure["reply"].endswith("Flat tyres\nhttps://example.com/help/hire%20a%20bike")
    assert folder["reply"].endswith("https://example.com/help/docks/")
    assert (unsure["outcome"], unsure["citations"]) == ("escalated", [])
    assert unsure["suggested"] == ["gifts"]
    assert unsure["reply"].endswith("- Gift vouchers https://example.com/help/vouchers")
    assert (foreign["citations"], foreign["suggested"]) == ([], [])


def test_a_question_that_reads_as_small_talk_is_still_searched(cli, bikes):
    (bikes / "api.md").write_text("# Do you have an API?\nYes, on every plan.")
    (bikes / "night.md").write_text("# Night theme\nSwitch it on under Settings.")
    cli("kb", "load", bikes)

    for question, cited in [("Do you have an API?", "api#1"), ("Any night theme?", "night#1")]:
        assert cli("ask", question, "--json").rows[0]["citations"] == [cited]


def test_search_says_why(cli, bikes):
    cli("kb", "load", bikes)

    (row,) = cli("kb", "search", "flat tyre on a tandem", "--json").rows
    printed = cli("kb", "search", "flat tyre on a tandem").stdout

    why = row["hits"][0]["why"]
    assert (why["has"], why["lacks"]) == (["flat", "tyre"], ["tandem"])
    assert why["points"]["coverage"] > 0 > why["points"]["missing subjects"]
    assert "has: flat tyre; lacks: tandem" in printed


def test_the_level_holds_on_a_help_centre_of_another_trade(cli):
    """The points were fitted on these questions too, so this only catches a step back."""
    centre = DATA / "help-centres/parking"
    questions = read(centre / "questions.jsonl")[::3]
    Path("some.jsonl").write_text("\n".join(map(json.dumps, questions)))
    cli("kb", "load", centre / "help")

    verdicts = list(map(verdict_on, cli("ask", "--file", "some.jsonl", "--json").rows, questions))

    assert verdicts.count("right") >= 0.25 * sum(bool(each["articles"]) for each in questions)
    assert verdicts.count("wrong") <= 0.05 * len(questions)


@pytest.mark.parametrize(
    ("path", "scores"),
    [("", (0.999, 0.001)), ("/services/rerank/text-rerank/text-rerank", (7.5, -9))],
)
async def test_endpoints_find_what_words_cannot_and_words_do_while_they_are_down(
    command, model, env, bikes, path, scores
):
    del env["LLM_BASE_URL"], env["LLM_MODEL"]
    env |= {"EMBEDDING_BASE_URL": model.url, "EMBEDDING_MODEL": "vectors"}
    env |= {"RERANK_BASE_URL": model.url + path, "RERANK_MODEL": "scores"}
    model.embed = lambda text: [1, 0] if "mechanic" in text or "punctur" in text else [0, 1]
    model.score = lambda query, text: scores["mechanic" not in text]
    await command("kb", "load", bikes)
    await command("kb", "load", bikes)
    assert len(model.requests) == 1  # unchanged passages keep their vectors

    (row,) = (await command("kb", "search", "I have a puncture", "--json")).rows
    assert (row["level"], row["hits"][0]["id"]) == ("vectors and reranker", "hire a bike#2")
    assert row["hits"][0]["why"]["relevance"] == pytest.approx(7.2, abs=0.4)

    model.embed = model.score = None
    (row,) = (await command("kb", "search", "flat tyre", "--json")).rows
    assert (row["level"], row["hits"][0]["id"]) == ("words", "hire a bike#2")


async def test_a_model_reads_a_neighbouring_passage_and_the_reply_links_to_it(
    command, model, env, bikes
):
    config = Path(env["SUPPORTPILOT_CONFIG"])
    config.write_text(config.read_text() + PUBLISHED)
    await command("kb", "load", bikes)
    model.will_write(
        calls("read_help", '{"id": "hire a bike#2"}'),
        says("请在午夜前还到任一停车点。[hire a bike#3]"),
    )

    (row,) = (await command("ask", "tyres 补好以后呢", "--json")).rows

    shown = json.loads(model.writing[-1]["messages"][-1]["content"])["passages"]
    assert [each["id"][-1] for each in shown] == ["2", "3", "1"]
    assert row["citations"] == ["hire a bike#3"]
    assert row["reply"].endswith("https://example.com/help/hire%20a%20bike")


async def test_a_staff_only_article_reaches_only_staff_even_before_the_index_knows(world):
    question = "怎么关闭自动续费"
    ticket = await world.write("lina@example.com", question)
    await world.sql("UPDATE passages SET is_for_staff = true WHERE article LIKE 'renewal%%'")

    await world.write("lina@example.com", "那怎么操作？", ticket)
    again = await world.write("lina@example.com", question)
    _, to_staff = await world.mention(LIN, question)

    assert ticket.replies[0]["citations"] == ["renewal-and-cancellation#1"]
    source = ticket.replies[0]["text"].rpartition("《")[2].partition(" > ")[0]
    assert source in to_staff.text
    assert not any(source in each["text"] for each in (ticket.replies[1], again.replies[0]))


async def test_a_search_uses_the_last_index_while_a_large_one_is_built(env, bikes, monkeypatch):
    monkeypatch.setattr(libraries, "_SMALL", 0)
    monkeypatch.setattr(libraries, "_LOOK_EVERY_SECONDS", 0.05)
    async with open_agent_alone(env) as context, context.library.kept_fresh():
        library, before = context.library, await context.library.index()
        async with library._building:
            await load_help_centre(context.db, bikes)
            assert await library.index() is before
            assert await library.search(before, "自动续费", Audience(), 3, 1) == []
        while (index := await library.index()) is before:
            await asyncio.sleep(0.02)
        assert await library.search(index, "helmet", Audience(), 3, 1)
