"""Naming a stand-in and ending that. Everyone concerned is told, and the cards are redrawn."""

from datetime import date, datetime, timedelta
from typing import Literal
from uuid import uuid4

from agent.settings import Person
from db.actions import decisions as action_decisions
from db.approvals import absences
from db.approvals.absences import Absence
from db.audit.actors import Actor
from db.core.connection import Connection
from db.outbox import deliveries
from db.outbox.payloads import Notice
from db.refunds import decisions
from db.tickets.tickets import Thread
from handlers.settings import Config

MOST_DAYS = 30


class Unsuitable(Exception):
    def __init__(self, why: Literal["oneself", "cannot_act", "is_away", "stands_in"]) -> None:
        super().__init__(why)
        self.why = why


async def name(
    conn: Connection, config: Config, absent: Actor, stand_in: Person, days: int
) -> Absence:
    """From now until the end of the last day. Today is the first."""
    finance, running = config.group_for("finance"), await absences.running(conn, lock=True)
    if stand_in.is_among([absent]):
        raise Unsuitable("oneself")
    if not (stand_in.roles and finance and finance.platform in stand_in.ids):
        raise Unsuitable("cannot_act")
    if any(each.name == stand_in.name for each in running):
        raise Unsuitable("is_away")
    if any(each.stand_in == absent.name for each in running):
        raise Unsuitable("stands_in")

    for earlier in running:
        if earlier.name == absent.name and earlier.stand_in != stand_in.name:
            await end(conn, config, earlier, absent)
    today = datetime.now(config.timezone).replace(hour=0, minute=0, second=0, microsecond=0)
    account = f"{finance.platform}:{stand_in.ids[finance.platform]}"
    absence = Absence(absent.name, absent.account, stand_in.name, account, today + timedelta(days))
    await absences.begin(conn, absence)
    await redraw_pending(conn)
    day = last_day(config, absence)
    await _tell(conn, account, config.say("finance.you_stand_in", absent=absent.name, day=day))
    # Also in the group, since a platform may not let the bot write to them directly.
    text = config.say("finance.stands_in_for", name=stand_in.name, absent=absent.name, day=day)
    await _send(conn, Notice(text=text, to="finance", calls_on=(stand_in.name,)))
    return absence


async def end(conn: Connection, config: Config, absence: Absence, by: Actor) -> None:
    await absences.end(conn, absence, by)
    await redraw_pending(conn)
    the_other = absence.stand_in_account if by.name == absence.name else absence.account
    text = config.say("finance.ended", name=absence.stand_in, absent=absence.name)
    await _tell(conn, the_other, text)


async def redraw_pending(conn: Connection) -> None:
    await decisions.redraw_pending(conn)
    await action_decisions.redraw_pending(conn)


def last_day(config: Config, absence: Absence) -> date:
    return absence.ends_at.astimezone(config.timezone).date() - timedelta(days=1)


async def _tell(conn: Connection, account: str, text: str) -> None:
    platform, _, user_id = account.partition(":")
    await _send(conn, Notice(text=text, to=Thread(platform, f"user:{user_id}")))


async def _send(conn: Connection, notice: Notice) -> None:
    await deliveries.add(conn, notice, cause=f"absence:{uuid4()}", ticket_id=None)
