"""Prometheus metrics. The gauges are read from the database, so every replica reports the same."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from psycopg import OperationalError

from db.core import telemetry
from db.core.connection import Connection, Database
from db.queue import jobs
from db.refunds import payouts
from db.reporting import health

_BUCKETS = (0.005, 0.025, 0.1, 0.5, 2, 10, 60)
_QUEUES = (jobs.TICKETS, jobs.DELIVERIES, jobs.MONEY)
_OPEN_STATES = ("pending", "approved", "held", "paying", "unknown", "failed")
_SECONDS_FOR_GAUGES = 2  # of one company among many, whose dead database must not fail the scrape


class _Timings:
    """A histogram for each company."""

    def __init__(self, name: str, about: str, labels: list[str]) -> None:
        self.of_company: defaultdict[str, Histogram] = defaultdict(
            lambda: Histogram(name, about, labels, buckets=_BUCKETS, registry=None)
        )

    def labels(self, *values: object) -> Histogram:
        return self.of_company[telemetry.company.get()].labels(*values)


REQUEST_SECONDS = _Timings("supportpilot_request_seconds", "HTTP requests.", ["route", "status"])
JOB_SECONDS = _Timings("supportpilot_job_seconds", "Attempts at jobs.", ["task", "result"])


def router(db: Database) -> APIRouter:
    routes = APIRouter()

    @routes.get("/metrics")
    async def metrics() -> Response:
        company = telemetry.company.get()
        of_the_process = () if company else REGISTRY.collect()
        return _page([*of_the_process, *await _of_company(company, db)])

    return routes


async def of_companies(databases: Mapping[str, Database | None]) -> Response:
    """A company that is not served has no database."""
    found = await asyncio.gather(*(_of_company(name, db) for name, db in databases.items()))
    # Fifty companies have thousands of series, and a click must not wait while they are written.
    return await asyncio.to_thread(_page, chain(REGISTRY.collect(), *found))


async def _of_company(company: str, db: Database | None) -> list[Metric]:
    found: list[Metric] = []
    if db:
        with suppress(OperationalError, TimeoutError):
            async with (
                asyncio.timeout(_SECONDS_FOR_GAUGES if company else None),
                db.connection() as conn,
            ):
                found = await _read(conn)
    found.append(_gauge("database_up", "Whether the database answered.", bool(found)))
    for timings in (REQUEST_SECONDS, JOB_SECONDS):
        found += timings.of_company[company].collect()
    if company:
        found.append(_gauge("company_up", "Whether it is served.", db is not None))
        for metric in found:
            for sample in metric.samples:
                sample.labels["company"] = company
    return found


def _page(metrics: Iterable[Metric]) -> Response:
    """Prometheus wants the series of one name together."""
    by_name: dict[str, Metric] = {}
    for metric in metrics:
        if by_name.setdefault(metric.name, metric) is not metric:
            by_name[metric.name].samples += metric.samples
    return Response(generate_latest(_Fixed(list(by_name.values()))), media_type=CONTENT_TYPE_LATEST)


@dataclass(frozen=True, slots=True)
class _Fixed:
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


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
