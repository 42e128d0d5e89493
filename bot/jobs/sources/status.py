"""How the latest walk through a source went, in words for `kb sync`, `doctor` and the log."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from db.core.connection import Connection
from db.knowledge import sources
from db.knowledge.sources import Remark

_MOST_NAMED = 20


@dataclass(frozen=True, slots=True)
class Status:
    articles: int = 0
    walked_at: datetime | None = None
    is_under_way: bool = False
    problems: Sequence[str] = ()
    notes: Sequence[str] = ()


async def status_of(conn: Connection, name: str) -> Status:
    progress = await sources.get(conn, name)
    if progress is None:
        return Status()
    remarks = await sources.remarks(conn, name, progress.walk)
    problems = [f"{failure}." for failure in progress.failures[:_MOST_NAMED]]
    if problems:
        problems[-1] += " Nothing is removed until all of it can be listed."
    return Status(
        articles=(await sources.counts(conn, name, progress.walk)).articles,
        walked_at=progress.walked_at,
        is_under_way=bool(progress.places),
        problems=problems + [f"Cannot read {_worded(each)}" for each in remarks if each.is_failure],
        notes=[_worded(each) for each in remarks if not each.is_failure],
    )


def _worded(remark: Remark) -> str:
    named, others = remark.labels[:_MOST_NAMED], remark.labels[_MOST_NAMED:]
    return f"{', '.join(named)}{f' and {len(others)} more' if others else ''}: {remark.text}."
