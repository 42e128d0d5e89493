"""Jobs, enqueued in the caller's transaction. Their names and arguments are a stored format.

A job runs at least once, and is deleted when it is done. The jobs of one lane run one at a time,
in order. Across lanes, an urgent job goes first. `leases` is the worker's side.
"""

from datetime import timedelta

from psycopg.types.json import Jsonb

from db.core import telemetry
from db.core.connection import Connection
from db.core.writes import Write, write

# Each queue has its own slots in a worker, so money and messages never wait behind slow tickets.
TICKETS = "tickets"
DELIVERIES = "deliveries"
MONEY = "money"
CLOCK = "clock"  # chores, which are put off and never deleted

# A job that is due this far in the past overtakes a backlog, yet comes after the urgent ones.
HEAD_START = timedelta(hours=1)
_BUNDLE_EVERY = timedelta(seconds=10)

# For statements that queue a job along with the row that it is about, in one round trip.
INSERT = "INSERT INTO jobs (queue, task, lane, arguments, trace, due_at, is_urgent)"
_HURRY = """
    UPDATE jobs SET is_urgent = true WHERE id = ANY(ARRAY(SELECT id FROM jobs
        WHERE lane = %(lane)s AND worker IS NULL AND NOT is_urgent FOR UPDATE SKIP LOCKED))
"""


async def dry_run(conn: Connection, run_id: str) -> None:
    await _enqueue(conn, TICKETS, "dry_run", f"run:{run_id}", run_id=run_id)


def resuming_ticket(ticket_id: int, refund_id: str) -> Write:
    """It hurries its lane, since the customer's "any news?" may be deep in a backlog."""
    job = _job(MONEY, "resume_ticket", f"ticket:{ticket_id}", refund_id=refund_id)
    return Write(f"hurried AS ({_HURRY}), {job.steps}", job.params)


async def resume_apart(conn: Connection, refund_id: str) -> None:
    await _enqueue(conn, MONEY, "resume_apart", f"report:{refund_id}", refund_id=refund_id)


def approving_automatically(refund_id: str) -> Write:
    return _job(MONEY, "approve_automatically", f"refund:{refund_id}", refund_id=refund_id)


def paying(refund_id: str) -> Write:
    return _job(MONEY, "pay", f"refund:{refund_id}", refund_id=refund_id)


async def check_payout(conn: Connection, refund_id: str) -> None:
    # Not in the payout's own lane, where it would wait out that job's back-off.
    await _enqueue(conn, MONEY, "check_payout", f"check:{refund_id}", refund_id=refund_id)


async def run_action(conn: Connection, action_id: str) -> None:
    await _enqueue(conn, MONEY, "run_action", f"action:{action_id}", action_id=action_id)


async def report_action(conn: Connection, ticket_id: int | None, action_id: str) -> None:
    lane = f"ticket:{ticket_id}" if ticket_id else f"report:{action_id}"
    await hurry(conn, lane)
    await _enqueue(conn, MONEY, "report_action", lane, action_id=action_id)


async def deliver(conn: Connection, outbox_id: int, lane: str) -> None:
    await _enqueue(conn, DELIVERIES, "deliver", lane, outbox_id=outbox_id)


async def read_conversation(conn: Connection, helpdesk: str, ticket_id: str) -> None:
    lane = f"{helpdesk}:{ticket_id}"
    await _enqueue(conn, DELIVERIES, "read_conversation", lane, name=helpdesk, ticket_id=ticket_id)


async def offer_reply(conn: Connection, ticket_id: int, text: str) -> None:
    """A colleague has answered a customer in these words, which may be worth keeping."""
    lane = f"ticket:{ticket_id}"
    await _enqueue(conn, TICKETS, "offer_reply", lane, ticket_id=ticket_id, text=text)


async def offer_note(conn: Connection, ticket_id: int | None, cause: str, note: str) -> None:
    """A colleague has said "remember". `note` is JSON."""
    lane = f"ticket:{ticket_id}" if ticket_id else cause
    await _enqueue(conn, TICKETS, "offer_note", lane, cause=cause, note=note)


async def read_mention(conn: Connection, lane: str, mention: str) -> None:
    """A colleague has written in their own words. `mention` is JSON."""
    await hurry(conn, lane)
    await _enqueue(conn, TICKETS, "read_mention", lane, is_urgent=True, mention=mention)


async def carry_out(conn: Connection, interaction_id: str, place: int, account: str) -> None:
    """Somebody has confirmed the option at this place on a card."""
    arguments: dict[str, str | int] = {
        "interaction_id": interaction_id,
        "place": place,
        "account": account,
    }
    await _enqueue(conn, MONEY, "carry_out", interaction_id, is_urgent=True, **arguments)


def bundle_soon_if(condition: str) -> str:
    """A statement. A job that waits will do: we lock it, so it cannot begin before we commit."""
    return f"""
        {INSERT} SELECT '{DELIVERIES}', 'bundle', 'bundle', '{{}}', NULL,
                        now() + interval '{_BUNDLE_EVERY.seconds} s', true
        WHERE {condition}
          AND NOT EXISTS (SELECT FROM jobs WHERE lane = 'bundle' AND worker IS NULL FOR SHARE)
    """


async def bundle_soon(conn: Connection) -> None:
    await conn.execute(bundle_soon_if("true"))


async def send_mass_reply(conn: Connection, reply_id: str) -> None:
    """They share a lane, so two for one incident never wait for each other's tickets."""
    await _enqueue(
        conn, DELIVERIES, "send_mass_reply", "mass_reply", is_urgent=True, reply_id=reply_id
    )


async def hurry(conn: Connection, lane: str) -> None:
    """Makes all that wait in it urgent, since no job can pass those before it in its lane."""
    await conn.execute(_HURRY, {"lane": lane})


async def embed_passages_now(conn: Connection) -> None:
    """Brings the chore forward, unless a worker is at it."""
    await conn.execute(
        "UPDATE jobs SET due_at = now() WHERE id IN (SELECT id FROM jobs WHERE queue = %s"
        " AND task = 'sweep_vectors' AND worker IS NULL FOR UPDATE SKIP LOCKED)",
        [CLOCK],
    )


async def _enqueue(
    conn: Connection,
    queue: str,
    task: str,
    lane: str,
    *,
    is_urgent: bool = False,
    **arguments: str | int,
) -> None:
    await write(conn, _job(queue, task, lane, is_urgent=is_urgent, **arguments))


def _job(
    queue: str, task: str, lane: str, *, is_urgent: bool = False, **arguments: str | int
) -> Write:
    values = f"'{queue}', '{task}', %(lane)s, %(arguments)s, %(trace)s, now(), {is_urgent}"
    return Write(
        f"queued AS ({INSERT} VALUES ({values}))",
        {"lane": lane, "arguments": Jsonb(arguments), "trace": telemetry.traceparent()},
    )
