"""What the stand-in sources share: articles that a test edits, and faults that it causes."""

import asyncio
import secrets
import time
from collections import defaultdict
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import count

from fastapi import Depends, FastAPI, Request
from fastapi.responses import JSONResponse

from bot.runtime.server import address_of, listen, serving

PAGE = 2  # so that paging is always exercised
_clock = count(1_760_000_000, 60)


@dataclass
class Article:
    id: str
    title: str
    text: str
    folder: str = ""
    edited: int = field(default_factory=lambda: next(_clock))
    extra: dict = field(default_factory=dict)  # what the platform says of it, beyond the usual


class Refusal(Exception):
    def __init__(self, status, body=None, headers=None):
        self.response = JSONResponse(body or {}, status, headers)


class Shelf:
    kind = ""
    url = ""

    def __init__(self):
        self.articles = {}
        self.reads = []  # the id of each article whose text was given out on its own
        self.calls = []
        self.forbidden = set()  # ids of articles and folders
        self.is_down = False
        self.calls_to_throttle = 0
        self.limits_broken = []
        self.tokens = set()
        self.hold_at, self.is_holding, self.go_on = None, asyncio.Event(), asyncio.Event()
        self._times = defaultdict(list)

    def put(self, id, title, text, folder="", **extra):
        self.articles[id] = Article(id, title, text, folder, extra=extra)

    def folders(self):
        return sorted({each.folder for each in self.articles.values()} - {""})

    def inside(self, folder):
        return [each for each in self.articles.values() if each.folder == folder]

    def new_token(self):
        self.tokens.add(token := secrets.token_hex(8))
        return token

    def limit(self, endpoint, most, seconds):
        now, times = time.monotonic(), self._times[endpoint]
        times.append(now)
        if sum(now - each < seconds for each in times[-most - 1 :]) > most:
            self.limits_broken.append(endpoint)
            raise self.throttled()
        if self.calls_to_throttle:
            self.calls_to_throttle -= 1
            raise self.throttled()

    def throttled(self):
        return Refusal(429, headers={"retry-after": "1"})

    async def reading(self, id):
        if id == self.hold_at:
            self.is_holding.set()
            await self.go_on.wait()
        self.reads.append(id)

    @classmethod
    @asynccontextmanager
    async def running(cls):
        shelf = cls()

        async def arrive(request: Request):
            shelf.calls.append(request.url.path)
            if shelf.is_down:
                raise Refusal(503)

        async def refuse(request, refusal):
            return refusal.response

        app = FastAPI(openapi_url=None, dependencies=[Depends(arrive)])
        app.add_exception_handler(Refusal, refuse)
        shelf.add_routes(app)
        shelf.url = address_of(listener := listen())
        async with serving(app, listener):
            yield shelf
            shelf.go_on.set()
        assert not shelf.limits_broken


def paged(items, token):
    """One page, and the token of the next if there is one."""
    start = int(token.removeprefix("at+")) if token else 0
    return items[start : start + PAGE], f"at+{start + PAGE}" if start + PAGE < len(items) else None
