"""What the stand-in helpdesks share. Each sends signed events, its own echoes among them."""

import json
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count

import httpx
from fastapi import Depends, FastAPI, HTTPException, Response
from fastapi.responses import RedirectResponse

from bot.runtime.server import address_of, listen, serving
from bot.sandbox.faults import Faults

CUSTOMER, AGENT, BOT, STRANGER = "customer", "agent", "bot", "stranger"
USER_IDS = {CUSTOMER: 900100, AGENT: 900200, BOT: 900300, STRANGER: 900777}
STRANGERS_ADDRESS = "wang.wu@example.net"


def now():
    return datetime.now(UTC)


@dataclass
class File:
    content: bytes
    name: str = "13800138000.png"
    media_type: str = "image/png"
    is_inline: bool = False
    stored_at: str = ""  # another server, to which the helpdesk redirects
    misses: int = 0  # downloads that come before it has been stored
    id: int = field(default_factory=count(501).__next__)


@dataclass
class Entry:
    id: int
    by: str
    text: str
    public: bool = True
    how: str = "signed_in"  # or typed, mail, automatic, doubtful, reply_to
    at: datetime = field(default_factory=now)
    files: tuple = ()


@dataclass
class Case:
    id: int
    email: str
    status: str = "new"
    team: object = None
    is_confirmed: bool = True  # the address, by its link
    entries: list = field(default_factory=list)

    @property
    def replies(self):
        return [each.text for each in self.entries if each.by == BOT and each.public]

    @property
    def notes(self):
        return [each.text for each in self.entries if each.by == BOT and not each.public]

    def address_of(self, who):
        return {CUSTOMER: self.email, STRANGER: STRANGERS_ADDRESS}.get(who, f"{who}@example.org")


@dataclass
class Desk:
    http: httpx.AsyncClient
    webhook_url: str
    url: str = ""
    secret: str = "the-webhook-secret"
    cases: dict = field(default_factory=dict)
    faults: Faults = field(default_factory=Faults)
    signature: str = ""  # added to what the bot posts
    sends_webhooks: bool = True
    ids: count = field(default_factory=lambda: count(7001))

    async def write(self, email, text, case=None, by=CUSTOMER, **details):
        if case is None:
            case = Case(next(self.ids), email)
            self.cases[case.id] = case
        await self.add(case, Entry(next(self.ids), by, text, **details))
        return case

    async def add(self, case, entry):
        """The event goes out before the API has answered, as it can in life."""
        entry.text += self.signature * (entry.by == BOT)
        case.entries.append(entry)
        if self.sends_webhooks:
            (await self.announce(case, entry)).raise_for_status()
        if entry.by == BOT:
            self.faults.maybe_lose_answer()
        return entry

    async def announce(self, case, entry):
        body = json.dumps(self.event(case, entry)).encode()
        return await self.http.post(self.webhook_url, content=body, headers=self.sign(body))

    def case(self, case_id):
        if case_id not in self.cases:
            raise HTTPException(404)
        return self.cases[case_id]

    def download(self, file_id):
        entries = (entry for case in self.cases.values() for entry in case.entries)
        file = next((each for entry in entries for each in entry.files if each.id == file_id), None)
        if file is None:
            raise HTTPException(404)
        if file.misses:
            file.misses -= 1
            raise HTTPException(404)
        if file.stored_at:
            return RedirectResponse(file.stored_at, 302)
        return Response(file.content, media_type=file.media_type)

    def newest_first(self):
        return sorted(self.cases.values(), key=lambda case: case.entries[-1].at, reverse=True)


@asynccontextmanager
async def running(kind, world):
    desk = kind(world.http, f"{world.url}/webhooks/{kind.name}")
    app = FastAPI(dependencies=[Depends(desk.faults.outage)])
    desk.add_routes(app)
    with listen() as listener:
        desk.url = address_of(listener)
        async with serving(app, listener):
            yield desk
