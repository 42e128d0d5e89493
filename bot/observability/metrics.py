"""Prometheus metrics. The gauges are read from the database, so every replica reports the same."""

from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from psycopg import OperationalError

from db.core.connection import Connection, Database
from db.queue import jobs
from db.refunds import payouts
from db.reporting import health

_BUCKETS = (0.005, 0.025, 0.1, 0.5, 2, 10, 60)
_QUEUES = (jobs.TICKETS, jobs.DELIVERIES, jobs.MONEY)
_OPEN_STATES = ("pending", "approved", "held", "paying", "unknown", "failed")

REQUEST_SECONDS = Histogram(
    "supportpilot_request_seconds", "HTTP requests.", ["route", "status"], buckets=_BUCKETS
)
JOB_SECONDS = Histogram(
    "supportpilot_job_seconds", "Attempts at jobs.", ["task", "result"], buckets=_BUCKETS
)


def router(db: Database) -> APIRouter:
    routes = APIRouter()

    @routes.get("/metrics")
    async def metrics() -> Response:
        try:
            async with db.connection() as conn:
                gauges = await _read(conn)
        except OperationalError:
            gauges = []
        gauges.append(_gauge("database_up", "Whether the database answered.", bool(gauges)))
        text = generate_latest(REGISTRY) + generate_latest(_Fixed(gauges))
        return Response(text, media_type=CONTENT_TYPE_LATEST)

    return routes


@dataclass(frozen=True, slots=True)
class _Fixed:
    gauges: list[Metric]

    def collect(self) -> list[Metric]:
        return self.gauges


async def _read(conn: Connection) -> list[Metric]:
    pulse = await health.pulse(conn)
    chores = GaugeMetricFamily(
        "supportpilot_chore_age_seconds", "Since it last ended well.", labels=["task"]
    )
    for chore in await health.chores(conn):
        chores.add_metric([chore.name], chore.oldest_seconds)
    return [
        chores,
        *_backlogs("job", "queue", _QUEUES, await health.jobs(conn)),
        *_backlogs("open_refund", "state", _OPEN_STATES, await health.open_refunds(conn)),
        _gauge("workers", "Workers that are alive.", pulse.workers),
        _gauge("undelivered", "Deliveries that were given up on.", pulse.undelivered),
        _gauge("payouts_stopped", "The stop switch.", await payouts.is_stopped(conn)),
    ]


def _backlogs(
    noun: str, label: str, names: tuple[str, ...], found: list[health.Backlog]
) -> Iterator[Metric]:
    """Every label is always there, since an alert on a missing series never fires."""
    counts = GaugeMetricFamily(f"supportpilot_{noun}s", f"By {label}.", labels=[label])
    ages = GaugeMetricFamily(f"supportpilot_oldest_{noun}_seconds", f"By {label}.", labels=[label])
    by_name = {each.name: each for each in found}
    for name in names:
        backlog = by_name.get(name, health.Backlog(name, 0, 0))
        counts.add_metric([name], backlog.count)
        ages.add_metric([name], backlog.oldest_seconds)
    yield from (counts, ages)


def _gauge(name: str, about: str, reading: float) -> Metric:
    return GaugeMetricFamily(f"supportpilot_{name}", about, reading)
