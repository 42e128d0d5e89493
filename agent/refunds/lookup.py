"""The policy's verdict on invoices that are named by id."""

from collections.abc import AsyncIterator, Sequence
from datetime import date
from itertools import groupby
from operator import itemgetter

from agent.refunds.policy import Verdict, assess
from agent.settings import AgentConfig
from db.billing import invoices
from db.core.connection import Connection


async def verdicts_on(
    conn: Connection, invoice_ids: Sequence[str] | None, config: AgentConfig, day: date
) -> AsyncIterator[Verdict]:
    """None means every invoice. An id that is not known is skipped."""
    for customer_id, group in groupby(await invoices.owners_of(conn, invoice_ids), itemgetter(1)):
        theirs = await invoices.invoices_of(conn, customer_id)
        by_id = {invoice.id: invoice for invoice in theirs}
        for invoice_id, _ in group:
            yield assess(by_id[invoice_id], theirs, config, day)
