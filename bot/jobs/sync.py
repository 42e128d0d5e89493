"""Reads the gateways' new payments and refunds into the books."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from functools import partial

from psycopg import OperationalError

from bot.clients.errors import CallFailed, Refused
from bot.clients.gateways.feeds import BILL_ZONE, BillNotReady, DailyBills, Lists, newest_bill_day
from bot.clients.gateways.gateway import Gateway
from bot.config.environment import SyncSettings
from db.billing import merging, sync_cursors
from db.billing.merging import Merged
from db.billing.reported import Reported, ReportedRefund
from db.core.connection import Connection, Database
from db.core.errors import SetupError
from db.outbox import deliveries
from db.outbox.payloads import Notice
from db.queue import leases
from db.refunds import payouts
from handlers.settings import Config

log = logging.getLogger(__name__)

_DAY = timedelta(days=1)
_FIRST_LOOK_BACK = timedelta(days=30)
# Lists are read and stored a stretch at a time, so that a long run which is cut short is not lost.
_STRETCH = timedelta(hours=6)
_OVERLAP = timedelta(hours=1)  # for what is listed late, and for clocks that differ
_TELL_FINANCE_AFTER = timedelta(hours=1)

# What was found, and the moment up to which everything has now been read.
Batch = tuple[Sequence[Reported], datetime]


@dataclass(slots=True)
class Outcome:
    gateway: str
    read_until: datetime
    added: int = 0
    changed: int = 0
    new_refunds: int = 0
    notes: list[str] = field(default_factory=list)
    error: str | None = None


@dataclass(frozen=True, slots=True)
class Sync:
    db: Database
    config: Callable[[], Config]
    gateways: Mapping[str, Gateway]
    settings: SyncSettings

    async def on_schedule(self) -> None:
        if not self.settings.sync_on_schedule:
            return
        for outcome in await self.run():
            for note in outcome.notes:
                log.info("Sync of %s: %s", outcome.gateway, note)
            if outcome.error:
                log.warning("Cannot sync %s: %s", outcome.gateway, outcome.error)
                await self._tell_finance_if_it_lasts(outcome)

    async def run(self, since: datetime | None = None) -> list[Outcome]:
        """The gateways are read side by side, and one that fails does not disturb the others."""
        return await asyncio.gather(
            *(
                self._sync(name, gateway, since)
                for name, gateway in self.gateways.items()
                if isinstance(gateway, Lists | DailyBills)
            )
        )

    async def _sync(self, name: str, feed: Lists | DailyBills, since: datetime | None) -> Outcome:
        async with self.db.connection() as conn:
            at_first = since or datetime.now(UTC) - _FIRST_LOOK_BACK
            cursor = await sync_cursors.position(conn, name, at_first)
        outcome = Outcome(name, cursor)
        start = min(cursor, since or cursor)  # a later start would leave a gap
        batches = (
            self._listed(feed, start)
            if isinstance(feed, Lists)
            else self._billed(feed, start, outcome.notes.append)
        )
        differing: set[str] = set()
        try:
            async for records, until in batches:
                store = partial(self._store, name, records, until)
                merged = await leases.when_unlocked(self.db, store)
                outcome.read_until = max(outcome.read_until, until)
                outcome.added += merged.added
                outcome.changed += merged.changed
                outcome.new_refunds += merged.new_refunds
                differing.update(merged.differing)
        except CallFailed as error:
            outcome.error = str(error)
        except OperationalError as error:
            outcome.error = f"the database failed ({str(error).splitlines()[0]})"
        except Exception as error:  # such as an answer of a shape that we have not met
            log.exception("The sync of %s broke off", name)
            outcome.error = f"an unexpected {type(error).__name__}, which is in the log"
        outcome.notes += (
            f"The books have another amount for {each}, and keep it." for each in sorted(differing)
        )
        async with self.db.connection() as conn:
            await sync_cursors.note_outcome(conn, name, has_failed=bool(outcome.error))
        return outcome

    async def _listed(self, feed: Lists, cursor: datetime) -> AsyncIterator[Batch]:
        start, now = cursor - _OVERLAP, datetime.now(UTC)
        while start < now:
            end = min(start + _STRETCH, now)
            records: list[Reported] = [*await feed.refunds_between(start, end)]
            if self.settings.sync_adds_charges:
                records += await feed.payments_between(start, end)
            yield records, end
            start = end

    async def _billed(
        self, feed: DailyBills, cursor: datetime, note: Callable[[str], None]
    ) -> AsyncIterator[Batch]:
        unread, newest = cursor.astimezone(BILL_ZONE).date(), newest_bill_day()
        if unread > newest:
            return
        day = unread - _DAY  # the overlap, in case that bill came late
        if feed.bills_kept_for and day < (oldest := newest - feed.bills_kept_for):
            if unread < oldest:
                note(f"Bills before {oldest} are no longer served. Import those from files.")
            day = oldest
        while day <= newest:
            try:
                records = await asyncio.to_thread(_records_in, await feed.bill_of(day), day)
            except BillNotReady as delay:
                if day < newest:
                    raise
                note(f"{delay}. It will be asked for again.")
                return
            except Refused as refusal:
                if day >= unread:
                    raise
                note(f"Passed over {day}, which was only the overlap: {refusal}")
                records = []
            if not self.settings.sync_adds_charges:
                records = [each for each in records if isinstance(each, ReportedRefund)]
            day += _DAY
            yield records, datetime.combine(day, time(), BILL_ZONE)

    async def _store(
        self, name: str, records: Sequence[Reported], until: datetime, conn: Connection
    ) -> Merged:
        """The cursor moves in the transaction that stores what it passes."""
        merged = Merged(payments=0, added=0, changed=0, new_refunds=0, differing=[])
        if records:
            merged = await merging.store(conn, records, self.config().timezone)
            await payouts.recheck_those_left_to_finance(conn)
        await sync_cursors.advance(conn, name, until)
        return merged

    async def _tell_finance_if_it_lasts(self, outcome: Outcome) -> None:
        config, name = self.config(), outcome.gateway
        until = f"{outcome.read_until.astimezone(config.timezone):%Y-%m-%d %H:%M}"
        text = config.say("sync.failing", gateway=name, until=until, error=outcome.error)
        once_a_day = f"sync:{name}:{datetime.now(config.timezone).date()}"
        async with self.db.transaction() as conn:
            if await sync_cursors.has_failed_for(conn, name, _TELL_FINANCE_AFTER):
                notice = Notice(text=text, to="finance", for_robots=True)
                await deliveries.add(conn, notice, cause=once_a_day, ticket_id=None)


def _records_in(files: Sequence[bytes], day: date) -> list[Reported]:
    from bot.imports.exports.reader import read_bill  # which brings the spreadsheet libraries

    try:
        return [record for file in files for record in read_bill(file)]
    except SetupError as error:
        raise Refused(f"the bill of {day} cannot be read: {error}") from None
