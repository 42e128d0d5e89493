from dataclasses import dataclass
from datetime import date

from cards.wording import Phrasebook
from db.audit.actors import Actor
from db.core.connection import Connection
from db.refunds import refunds
from db.refunds.records import Refund
from db.tickets import tickets
from db.tickets.tickets import Ticket
from handlers.chat import threads
from handlers.chat.events import Mention
from handlers.settings import Config


class NotACommand(Exception):
    """It only looked like one, and is for the staff's reader."""


class Unclear(Exception):
    """The command was not carried out. `sentence` names the answer that says why."""

    def __init__(self, sentence: str, why: str = "") -> None:
        super().__init__(sentence)
        self.sentence = sentence
        self.why = why


@dataclass(frozen=True, slots=True)
class Call:
    """One use of a command, inside the transaction that also queues its answer."""

    conn: Connection
    config: Config
    say: Phrasebook
    mention: Mention
    staff: Actor
    thread_ticket: Ticket | None
    argument: str
    today: date | None
    public_url: str | None
    writer: Actor | None = None  # of the words, if `staff` only confirmed them on a button

    async def ticket(self) -> Ticket:
        """The one named, by its own id or a refund's, or else the thread's. It ties the thread."""
        ticket = await self._ticket_meant()
        await threads.tie(self.conn, self.mention, ticket)
        return ticket

    async def _ticket_meant(self) -> Ticket:
        if not self.argument:
            if self.thread_ticket is None:
                raise Unclear("which_ticket")
            return await tickets.ticket(self.conn, self.thread_ticket.id)
        if refund := await refunds.lock(self.conn, self.argument.upper()):
            return await tickets.ticket(self.conn, refund.ticket_id)
        if ticket := await tickets.labelled(self.conn, self.argument):
            return ticket
        if self.argument.isalpha() and not self.argument.upper().startswith(refunds.PREFIX):
            raise NotACommand  # such as "withdraw it"
        raise Unclear("not_found")

    async def refunds(self) -> list[Refund]:
        """The one named, or else those of `ticket`."""
        if refund := await refunds.lock(self.conn, self.argument.upper()):
            return [refund]
        return await refunds.of_ticket(self.conn, (await self.ticket()).id)
