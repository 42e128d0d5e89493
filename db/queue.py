"""Jobs, enqueued in the caller's transaction. Their names and arguments are a stored format."""

from datetime import UTC, datetime, timedelta

from procrastinate import PsycopgConnector
from procrastinate.jobs import Job
from procrastinate.manager import JobManager

from db.connection import Connection

# Each queue has its own slots in a worker, so money and messages never wait behind slow tickets.
TICKETS = "tickets"
DELIVERIES = "deliveries"
MONEY = "money"

# A worker that has been silent for this long loses its jobs to the others.
PRESUMED_DEAD = timedelta(seconds=12)


async def run_ticket(conn: Connection, ticket_id: int, message_id: int, run_id: str | None) -> None:
    lock = f"ticket:{ticket_id}"
    await _enqueue(conn, TICKETS, "run_ticket", lock, message_id=message_id, run_id=run_id)


async def dry_run(conn: Connection, run_id: str) -> None:
    await _enqueue(conn, TICKETS, "dry_run", f"run:{run_id}", run_id=run_id)


async def resume_ticket(conn: Connection, ticket_id: int, refund_id: str) -> None:
    await _enqueue(conn, TICKETS, "resume_ticket", f"ticket:{ticket_id}", refund_id=refund_id)


async def approve_automatically(conn: Connection, refund_id: str) -> None:
    await _enqueue(conn, MONEY, "approve_automatically", f"refund:{refund_id}", refund_id=refund_id)


async def pay(conn: Connection, refund_id: str) -> None:
    await _enqueue(conn, MONEY, "pay", f"refund:{refund_id}", refund_id=refund_id)


async def check_payout(conn: Connection, refund_id: str) -> None:
    # Not under the payout's own lock, behind which it would wait out that job's back-off.
    await _enqueue(conn, MONEY, "check_payout", f"check:{refund_id}", refund_id=refund_id)


async def deliver(conn: Connection, outbox_id: int, lane: str, delay: timedelta | None) -> None:
    await _enqueue(conn, DELIVERIES, "deliver", f"lane:{lane}", delay, outbox_id=outbox_id)


async def read_conversation(conn: Connection, helpdesk: str, ticket_id: str) -> None:
    lock = f"{helpdesk}:{ticket_id}"
    await _enqueue(conn, DELIVERIES, "read_conversation", lock, name=helpdesk, ticket=ticket_id)


async def _enqueue(
    conn: Connection,
    queue: str,
    task: str,
    lock: str,
    delay: timedelta | None = None,
    **arguments: str | int | None,
) -> None:
    job = Job(
        queue=queue,
        task_name=task,
        lock=lock,
        queueing_lock=None,
        task_kwargs=dict(arguments),
        scheduled_at=datetime.now(UTC) + delay if delay else None,
    )
    await JobManager(PsycopgConnector()).defer_job_async(job, connection=conn)
