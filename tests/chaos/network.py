"""A network that cannot be trusted, between the product and every stand-in."""

import asyncio
import random
from collections import Counter
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial

from fastapi.responses import JSONResponse

from bot.runtime.server import address_of, listen, serving

ODDS = {"throttled": 0.03, "answers lost": 0.03, "timed out": 0.005, None: 0.935}
THROTTLED = {
    "/open-apis": ({"code": 99991400, "msg": "request trigger frequency limit"}, 429),
    "/v1.0": ({"code": "Forbidden.AccessDenied.QpsLimitForApi", "message": "slow down"}, 403),
}


@dataclass
class Network:
    seed: int
    tally: Counter
    hang_seconds: float = 16  # over the product's 15 s, so the call times out
    is_faulty: bool = False
    calls: Counter = field(default_factory=Counter)  # to each service

    def next_trouble(self, service):
        self.calls[service] += 1
        chance = random.Random(f"{self.seed} {service} {self.calls[service]}")
        (trouble,) = chance.choices(list(ODDS), ODDS.values())
        if not (trouble and self.is_faulty):
            return None
        self.tally[f"calls {trouble}"] += 1
        return trouble

    @asynccontextmanager
    async def leading_to(self, app, name=""):
        """The address at which the product finds an app. Without a name, each path is a service."""
        with listen() as listener:
            async with serving(partial(self._carry, app, name), listener):
                yield address_of(listener)

    async def _carry(self, app, name, scope, receive, send):
        service = name or "/" + scope["path"].split("/")[1]
        trouble = self.next_trouble(service) if scope["type"] == "http" else None
        if trouble is None:
            return await app(scope, receive, send)
        answer = JSONResponse(*THROTTLED.get(service, ({}, 429)))
        if trouble != "throttled":  # the call takes effect, and its answer goes nowhere
            await app(scope, receive, lambda message: asyncio.sleep(0))
            await asyncio.sleep(self.hang_seconds if trouble == "timed out" else 0)
            answer = JSONResponse({}, 504)
        return await answer(scope, receive, send)
