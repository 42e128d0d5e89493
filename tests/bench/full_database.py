"""Fills a database as years of use would, by copying the rows of one real paused refund."""

from db.audit import audit_chain
from db.core.connection import open_database
from tests.bench.work import ticket_to_card

INVOICES, TICKETS, PAUSED = 1_000_000, 100_000, 10_000

# For each table: what it has a row for, and what differs in copy n.
# Ids start well past the real ones.
_ID, _REFUND = "1000000000 + n", "'RFH' || n"
_CUSTOMER = "'L' || (%(first)s + (n - 1) %% %(customers)s)"
_THREAD = f"thread_id, 'message:' || ({_ID})"
_COPIES = [
    ("tickets", "ticket", f"id, {_ID}; external_id, 'H' || n; customer_id, {_CUSTOMER}"),
    (
        "messages",
        "ticket",
        f"id, {_ID}; ticket_id, {_ID}; delivery_key, 'h' || n; email, {_CUSTOMER}",
    ),
    ("approvals", "refund", f"id, {_REFUND}; terms, ARRAY[{_CUSTOMER} || '-2', '1', 'CNY']"),
    (
        "refunds",
        "refund",
        f"id, {_REFUND}; ticket_id, {_ID}; message_id, {_ID}; customer_id, {_CUSTOMER};"
        f" charge_id, {_CUSTOMER} || '-2'; twin_id, {_CUSTOMER} || '-1'; amount, 1",
    ),
    ("turns", "ticket", f"message_id, {_ID}; refund_id, NULL; customer_id, {_CUSTOMER}"),
    ("posted_cards", "refund", f"subject_id, {_REFUND}; message_id, 'om_h' || n"),
    ("chat_messages", "ticket", f"ticket_id, {_ID}; message_id, 'om_h' || n"),
    ("outbox", "delivery", f"id, {_ID}; cause, 'h' || n; ticket_id, 1000000000 + (n + 1) / 2"),
    ("checkpoints", "refund", _THREAD),
    ("checkpoint_writes", "refund", _THREAD),
]


async def fill(rig, scale=1, times=1):
    """`times` multiplies the tickets, with their messages, deliveries and audit rows."""
    async with rig.serving():
        await ticket_to_card(rig, 1)
        await rig.until_idle()
    customers, tickets = int(INVOICES * scale) // 10, int(TICKETS * scale) * times
    counts = {"ticket": tickets, "delivery": 2 * tickets, "refund": int(PAUSED * scale)}
    first = (await rig.add_customers(customers, invoices=10))[0]
    await rig.sql("ANALYZE")
    for table, of_each, changes in _COPIES:
        given = dict(change.strip().split(", ", 1) for change in changes.split(";"))
        columns = await rig.sql(
            "SELECT column_name FROM information_schema.columns"
            " WHERE (table_schema, table_name, is_generated) = ('public', %s, 'NEVER')",
            [table],
        )
        names = [name for (name,) in columns]
        values = ", ".join(given.get(name, f'real."{name}"') for name in names)
        await rig.sql(
            f"INSERT INTO {table} ({', '.join(names)}) OVERRIDING SYSTEM VALUE SELECT {values}"
            f" FROM (TABLE {table} LIMIT 1) real, generate_series(1, {counts[of_each]}) n",
            {"first": first, "customers": customers},
        )
        await rig.sql(f"ANALYZE {table}")  # or the next table's checks would scan this one
    for table in ("tickets", "messages", "outbox"):
        await rig.sql(f"ALTER TABLE {table} ALTER id RESTART 2000000000")
    await rig.sql(
        "INSERT INTO audit_log (action, actor, ticket_id, detail)"
        " SELECT 'ticket.answered', 'supportpilot', id, '{}' FROM tickets"
    )
    async with open_database(rig.env["DATABASE_URL"]) as db:
        while await rig.sql("SELECT 1 FROM audit_unsealed LIMIT 1"):
            async with db.transaction() as conn:
                await audit_chain.seal(conn)
    await rig.sql("VACUUM ANALYZE")
    await rig.sql("CHECKPOINT")
