"""A stand-in for a source of fund quotes. It refuses what docs/funds.md does not promise."""

import asyncio
import re
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from uuid import uuid4

from fastapi import FastAPI, Request, Response
from fastapi.responses import StreamingResponse

from bot.runtime.server import address_of, listen, serving

TOKEN = "stand-in-token"


def quote(code, name, nav="1.2340", change="-0.50", **others):
    return {
        "code": code,
        "name": name,
        "nav": nav,
        "nav_date": "2026-10-09",
        "change_percent": change,
        "quoted_at": "2026-10-09T13:30:00Z",
    } | others


def trickles():
    async def spaces():
        while True:
            yield b" "
            await asyncio.sleep(0.02)

    return StreamingResponse(spaces(), media_type="application/json")


def _funds():
    return {
        "000001": quote("000001", "远山成长混合A"),
        "000002": quote("000002", "远山成长混合C", "1.1980", "0.00"),
        "110011": quote("110011", "海岳医药股票", "4.1000", "1.20"),
        "000198": quote("000198", "Harbour Cash Fund", "1.0000", None, currency="USD"),
    }


@dataclass
class FundSource:
    url: str
    funds: dict = field(default_factory=_funds)  # a code whose quote is None is left out
    instead: Response | None = None
    asked: list = field(default_factory=list)

    async def answer(self, request: Request):
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            return Response(status_code=401)
        given = request.query_params.get("codes", "")
        codes = given.split(",")
        if not re.fullmatch(r"[0-9]{6}(,[0-9]{6}){0,19}", given) or len(set(codes)) < len(codes):
            return Response(status_code=400)
        self.asked.append(codes)
        return self.instead or {
            "quotes": [self.funds[code] for code in codes if self.funds.get(code)],
            "unknown": [code for code in codes if code not in self.funds],
        }


@asynccontextmanager
async def running_fund_source():
    app, listener = FastAPI(), listen()
    # A path of its own, since quotes are cached by address and a port can be given out again.
    path = f"/{uuid4().hex}/quotes"
    source = FundSource(address_of(listener) + path)
    app.get(path)(source.answer)
    async with serving(app, listener):
        yield source
