import asyncio
from typing import Any

import httpx

from bot.clients.errors import network_faults

# For the whole call: httpx times each read, which a trickling answer never trips.
DEADLINE_SECONDS = 15


async def call(
    http: httpx.AsyncClient, service: str, method: str, url: str, **options: Any
) -> httpx.Response:
    with network_faults(service):
        async with asyncio.timeout(DEADLINE_SECONDS):
            return await http.request(method, url, **options)


def json_of(response: httpx.Response) -> dict[str, Any]:
    """The answer's JSON object, or an empty one if a proxy answered with something else."""
    try:
        parsed = response.json()
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}
