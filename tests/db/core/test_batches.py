import asyncio

import psycopg

from db.core.connection import open_database, value
from db.tickets.messages import FromCustomer, receive_from_customers


def message(delivery_id, ticket, body="hi"):
    return FromCustomer(
        source="webhook",
        delivery_id=delivery_id,
        external_id=ticket,
        subject="",
        body=body,
        email=None,
        verified=True,
    )


async def test_messages_of_one_moment_share_a_commit_and_each_gets_its_own_answer(env):
    async with open_database(env["DATABASE_URL"]) as db:

        def receive(*given):
            calls = (db.batches.call(receive_from_customers, e, e.external_id) for e in given)
            return asyncio.gather(*calls, return_exceptions=True)

        async def count(sql):
            async with db.connection() as conn:
                return await value(conn, sql)

        assert await receive(*(message(f"d{n}", f"T{n}") for n in range(5))) == [True] * 5
        assert await count("SELECT count(DISTINCT xmin::text) FROM messages") == 1

        seen, bad, new, follow_up = await receive(
            message("d0", "T0"),
            message("d5", "T5", body="\0"),
            message("d6", "T6"),
            message("d7", "T6"),
        )
        assert (seen, new, follow_up) == (False, True, True)
        assert isinstance(bad, psycopg.DataError)
        assert await count("SELECT count(*) FROM jobs WHERE task = 'run_ticket'") == 7
        assert await count("SELECT count(*) FROM tickets") == 6
