import asyncio
from typing import Any

import httpx2

from bot.clients.errors import network_faults
from db import leases, telemetry

# For the whole call: httpx2 times each read, which a trickling answer never trips.
DEADLINE_SECONDS = 15


async def call(
    http: httpx2.AsyncClient, service: str, method: str, url: str, **options: Any
) -> httpx2.Response:
    with telemetry.span(f"call {service}"), leases.waiting(), network_faults(service):
        async with asyncio.timeout(DEADLINE_SECONDS):
            return await http.request(method, url, **options)


def json_of(response: httpx2.Response) -> dict[str, Any]:
    """The answer's JSON object, or an empty one if a proxy answered with something else."""
    try:
        parsed = response.json()
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}
