"""The policy's verdict on charges that are named by id, each as a whole."""

from collections.abc import AsyncIterator, Sequence
from datetime import date
from itertools import groupby
from operator import itemgetter

from agent.refunds.facts import Claim, Twins, facts_of
from agent.refunds.policy import Verdict, judge
from agent.settings import AgentConfig
from db.billing import books, customers
from db.core.connection import Connection


async def verdicts_on(
    conn: Connection, charge_ids: Sequence[str] | None, config: AgentConfig, day: date
) -> AsyncIterator[Verdict]:
    """None means every charge. An id that is not known is skipped."""
    for customer_id, group in groupby(await books.owners_of(conn, charge_ids), itemgetter(1)):
        wanted = [charge_id for charge_id, _ in group]
        theirs = await (
            books.all_of(conn, customer_id)
            if charge_ids is None
            else books.of_customer(conn, customer_id, wanted)
        )
        by_id, twins = {charge.id: charge for charge in theirs}, Twins(theirs)
        claim = Claim(is_vip=(await customers.customer(conn, customer_id)).is_vip)
        for charge_id in wanted:
            yield judge(facts_of(by_id[charge_id], twins, claim, day), config)
