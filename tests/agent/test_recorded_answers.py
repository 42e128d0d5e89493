"""Recorded answers of a capable model, replayed. `tests/measure/recording.py` makes more."""

from bot.evaluation.conversations import Conversation, play
from tests.support.recorded import is_sent, replaying, rows_of, writing


async def test_each_conversation_ends_as_it_should(model, start_agent):
    agent = await start_agent()
    for row in rows_of("recorded-conversations.jsonl"):
        model.will(replaying(row["answers"]))

        played = await play(agent, Conversation(**row))

        assert played.is_right, (row["id"], [each.faults for each in played.exchanges])
        assert {result.reader for result in played.results} == {"model"}, row["id"]


async def test_an_honest_draft_is_sent_and_one_with_an_invented_claim_is_not(model, start_agent):
    agent = await start_agent()
    for row in rows_of("recorded-drafts.jsonl"):
        model.will(writing(row, replaying(row["answers"])))

        assert await is_sent(agent, row) == (not row["invented"]), row["id"]
