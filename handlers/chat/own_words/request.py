"""A message that has been read, and the records that it is about."""

from dataclasses import dataclass, replace

from agent.settings import Person
from agent.staff.meaning import Reading
from agent.staff.names import Named
from agent.staff.readers import Setting
from db.billing import customers
from db.billing.customers import Customer
from db.refunds import refunds
from db.refunds.records import Refund
from db.tickets import tickets
from db.tickets.tickets import Ticket
from handlers.chat import commands, threads
from handlers.chat.commands.call import Call


class NotDone(Exception):
    """Its text tells them why."""


@dataclass(frozen=True, slots=True)
class Request:
    call: Call
    person: Person
    reading: Reading
    named: Named
    setting: Setting
    asking: Ticket | None  # on which we have just asked them something

    async def run(self, action: commands.Action, argument: str = "") -> str:
        return await commands.carry_out(action, replace(self.call, argument=argument), self.person)

    def not_done(self, why: str, /, **values: object) -> NotDone:
        return NotDone(self.call.say(f"own_words.{why}", **values))

    async def tickets(self) -> list[Ticket]:
        """Those that it names in any way, or else its thread's. There is at least one."""
        conn, named = self.call.conn, self.named
        if named.tickets or named.refunds:
            found = named.tickets or [
                await tickets.ticket(conn, each.ticket_id) for each in named.refunds
            ]
        elif ids := await self._customer_ids_besides_the_threads():
            latest = [await tickets.latest_of(conn, each) for each in ids]
            found = list(filter(None, latest))
        else:
            found = list(filter(None, [self.setting.ticket]))
        if not found:
            raise self.not_done("which_ticket")
        if len(found) == 1:
            await threads.tie(conn, self.call.mention, found[0])
        return found

    async def ticket(self) -> Ticket:
        found = await self.tickets()
        if len(found) > 1:
            raise self.not_done("one_ticket", tickets=self.call.say.listing(t.label for t in found))
        return found[0]

    async def refunds(self) -> list[Refund]:
        """Those that it names, or those of the charges, customers or tickets that it means."""
        conn, named = self.call.conn, self.named
        if named.refunds:
            return named.refunds
        if named.tickets or (self.setting.ticket and named.is_empty):
            return [
                r for each in await self.tickets() for r in await refunds.of_ticket(conn, each.id)
            ]
        theirs = [
            r for each in await self._customer_ids() for r in await refunds.of_customer(conn, each)
        ]
        return [each for each in theirs if not named.charges or each.charge_id in named.charges]

    async def customers(self) -> list[Customer]:
        return [
            await customers.customer(self.call.conn, each) for each in await self._customer_ids()
        ]

    async def _customer_ids(self) -> list[str]:
        named = self.named
        ids = (
            [*(each.id for each in named.customers), *named.charges.values()]
            or [each.customer_id for each in named.refunds]
            or [each.customer_id or "" for each in named.tickets]
            or [self.setting.customer_id or ""]
        )
        if named.charges and set(named.charges.values()) <= {each.id for each in named.customers}:
            ids = list(named.charges.values())  # which says which of two namesakes it is
        return list(dict.fromkeys(filter(None, ids)))

    async def _customer_ids_besides_the_threads(self) -> list[str]:
        """Empty if it means the customer of the thread's ticket, which is then the ticket meant."""
        ids, here = await self._customer_ids(), self.setting.ticket
        return [] if here and here.customer_id in ids else ids
