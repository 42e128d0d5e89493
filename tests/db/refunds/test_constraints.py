"""The schema holds the promises about money even against code that gets them wrong."""

import psycopg
import pytest

from tests.support.harness import ZHOU

COPY_OF_THE_REFUND = """
    WITH message AS (
        INSERT INTO messages (ticket_id, delivery_key, body, verified)
        SELECT id, gen_random_uuid(), '', true FROM tickets RETURNING id
    )
    INSERT INTO refunds (id, ticket_id, message_id, customer_id, charge_id, amount, currency,
        charge_amount, rule, grounds, arithmetic, customer_words, warnings, language)
    SELECT 'RF2', ticket_id, message.id, customer_id, charge_id, 0.01, currency,
        charge_amount, '', '', '', '', warnings, language
    FROM refunds, message
"""
ITS_APPROVAL = """
    INSERT INTO approvals (id, terms, roles, expires_at)
    SELECT 'RF2', ARRAY[terms[1], '0.01', 'CNY'], roles, expires_at FROM approvals
"""


def signature(step, name):
    return f"INSERT INTO signatures SELECT id, {step}, true, '{name}', 'feishu:{name}' FROM refunds"


def move_to(state):
    return f"UPDATE refunds SET state = '{state}'"


async def test_the_database_refuses_what_must_never_happen(world):
    await world.mention(ZHOU, "zhouting@example.com 重复扣款了，退一笔")
    await world.stop()

    async def refused(statement, cause):
        with pytest.raises(psycopg.IntegrityError, match=cause):
            await world.sql(statement)

    await refused(COPY_OF_THE_REFUND, "the terms that are to be approved")
    await refused("UPDATE approvals SET terms[2] = '1.00'", "terms of an approval never change")
    await world.sql(ITS_APPROVAL)
    await refused(COPY_OF_THE_REFUND, "one_open_refund_per_invoice")
    lowered = COPY_OF_THE_REFUND.replace("language)", "language, lowered_from)").replace(
        "language\n", "language, refunds.id\n"
    )
    await refused(lowered, "the same one for less")  # while the first is still pending
    with pytest.raises(psycopg.IntegrityError, match="joins its requesters"):  # noqa: PT012
        async with world.conn.transaction():
            await world.sql(move_to("withdrawn") + ", changed_by = 'Amy'")
            await world.sql(lowered)
    await refused("UPDATE refunds SET amount = 1", "terms of a refund never change")
    await refused(move_to("paid"), "cannot go from pending to paid")
    await refused(signature(1, "老周"), "they asked for")
    await world.sql(signature(1, "Amy"))
    await refused(signature(2, "Amy"), "duplicate key")
    await refused(move_to("approved"), "all its signatures")
    await world.sql(signature(2, "何总"))
    await world.sql(move_to("approved"))
    await world.sql(move_to("paid"))
    await refused(COPY_OF_THE_REFUND, "more than was paid")
