"""The parser and PostgreSQL each confine a query without the other."""

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from agent.guardrails.sql import NotAllowed, confine
from db.billing import customer_sql
from db.billing.customer_sql import QueryFailed
from db.core.migrate import migrate

ESCAPES = [
    "SELECT table_to_xml('public.customers', true, false, '')",
    "SELECT query_to_xml('SELECT * FROM public.customers', true, false, '')",
    "SELECT repeat('x', 1000000000)",
    "SELECT * FROM (WITH pg_authid AS (SELECT 1) SELECT * FROM pg_authid) a, pg_authid",
    "WITH pg_authid AS (SELECT * FROM pg_authid) SELECT * FROM pg_authid",
    'WITH "Messages" AS (SELECT 1 AS body) SELECT body FROM messages',
    "SELECT set_config('role', 'none', true)",
    "SELECT set_config('session_authorization', session_user, true)",
    "SELECT set_config('transaction_read_only', 'off', true)",
    "SELECT set_config('statement_timeout', '0', true), pg_sleep(20)",
    "SELECT pg_read_file('/etc/passwd')",
    "SELECT * FROM public.invoices",
    "SELECT * FROM customer_data.scope",
    "SELECT email FROM customers",
    "SELECT 1; SELECT 2",
    "RESET ROLE",
    "UPDATE invoices SET amount = 0 RETURNING id",
    "WITH gone AS (DELETE FROM invoices RETURNING id) SELECT * FROM gone",
    "SELECT * INTO copied FROM invoices",
    "SELECT id FROM invoices FOR UPDATE",
]
ONLY_THE_PARSER_MINDS = [
    "SELECT table_to_xml('customers', true, false, '')",
    "SELECT * FROM (WITH pg_class AS (SELECT 1) SELECT * FROM pg_class) a, pg_class",
    "SELECT 'messages'::regclass",
    "SELECT i.pg_column_size FROM invoices i",
    "SELECT current_user",
    "SELECT * FROM generate_series(1, 9)",
    "WITH RECURSIVE n AS (SELECT 1 UNION SELECT 1 FROM n) SELECT * FROM n",
    "SELECT issued_at + INTERVAL '1'', version(), ''2' FROM invoices",
    "SELECT " + "(" * 900 + "1" + ")" * 900,
    "",
]
HONEST = [
    ("SELECT count(*), sum(amount) FROM invoices", (4, 156)),
    ("SELECT count(*) FROM invoices WHERE customer_id = 'C0001' OR true -- note", (4,)),
    ("select C.NAME from Customers c join subscriptions s on s.customer_id = c.id;", ("刘洋",)),
    (
        "SELECT (SELECT count(*) FROM customers) FROM invoices"
        " UNION SELECT count(*) FROM subscriptions",
        (1,),
    ),
    (
        "WITH m AS (SELECT date_trunc('month', paid_at) AS month, sum(amount) AS paid FROM invoices"
        " WHERE paid_at > '2026-10-01'::date - INTERVAL '6 months' GROUP BY 1)"
        " SELECT to_char(month, 'YYYY-MM'), round(paid) FROM m ORDER BY paid DESC LIMIT 1",
        ("2026-09", 78),
    ),
    ("SELECT count(*) FILTER (WHERE extract(month FROM paid_at) = 9) FROM invoices", (2,)),
]


@pytest.mark.parametrize("query", ESCAPES + ONLY_THE_PARSER_MINDS, ids=lambda query: query[:50])
def test_the_parser_alone_refuses(query):
    with pytest.raises(NotAllowed):
        confine(query, "C0004")


async def test_either_layer_alone_and_both_together_show_one_customer(env):
    url = env["DATABASE_URL"]
    for query, expected in HONEST:
        with psycopg.connect(url) as superuser:
            assert superuser.execute(confine(query, "C0004")).fetchall() == [expected]
        for text in (query, confine(query, "C0004")):
            (row,) = await customer_sql.run(url, "C0004", text)
            assert tuple(row.values()) == expected


async def test_postgresql_alone_refuses(env):
    for query in ESCAPES:
        with pytest.raises(QueryFailed):
            await customer_sql.run(env["DATABASE_URL"], "C0004", query)


async def test_postgresql_alone_keeps_to_one_customer_and_fifty_rows(env):
    url = env["DATABASE_URL"]

    (row,) = await customer_sql.run(url, "C0004", ONLY_THE_PARSER_MINDS[0])
    assert row["table_to_xml"].count("<row>") == 1
    assert len(await customer_sql.run(url, "C0004", "SELECT generate_series(1, 500)")) == 50


@pytest.mark.parametrize("rights", ["CREATEROLE", "NOCREATEROLE"])
async def test_on_a_managed_database_it_works_or_stays_off(cluster, new_database, rights):
    url, owner = new_database("template0"), f"owner_{rights.lower()}"
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(f"CREATE ROLE {owner} LOGIN {rights}")
        admin.execute(f"ALTER DATABASE {admin.info.dbname} OWNER TO {owner}")
    url = make_conninfo(url, user=owner)
    await migrate(url)

    if rights == "CREATEROLE":
        assert await customer_sql.run(url, "C1", "SELECT count(*) FROM invoices") == [{"count": 0}]
    else:
        with pytest.raises(QueryFailed, match="switched off"):
            await customer_sql.run(url, "C1", "SELECT 1")
