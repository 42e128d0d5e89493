import asyncio
import secrets
import time
from datetime import datetime
from functools import cached_property
from zoneinfo import ZoneInfo

from fastapi import FastAPI, Response

from bot.sandbox.faults import Faults


class Gateway:
    """It holds one payment, which the shop knows by `reference` and the gateway by `ID`."""

    def __init__(self, reference, cents):
        self.reference, self.total, self.currency = reference, cents, "CNY"
        self.coupon = 0
        self.refunds = []
        self.faults = Faults()
        self.has_balance = True
        self.status = None  # of new refunds, in the gateway's own word, if not that of success
        self.calls_to_throttle = 0
        self.meanwhile = lambda: None  # happens as a request for a refund arrives
        self.signer = "gateway"
        self.may_answer = asyncio.Event()
        self.may_answer.set()

    @cached_property
    def app(self):
        app = FastAPI()
        app.add_api_route("/{path:path}", self.handle, methods=["GET", "POST"])
        return app

    @property
    def paid(self):
        return [each["cents"] for each in self.refunds if not each["failed"]]

    def settings(self, url, folder):
        """The schedule is off, so that only the calls that a test is about arrive."""
        self.url = url
        return self.credentials(url, folder) | {"SYNC_ON_SCHEDULE": "false"}

    def find(self, key):
        return next((each for each in self.refunds if each["key"] == key), None)

    def is_throttled(self):
        self.calls_to_throttle -= 1
        return self.calls_to_throttle >= 0

    def refusal_of(self, cents):
        self.meanwhile()
        left = self.total - sum(self.paid)
        if not 0 < cents <= left:
            return "too_much" if left else "nothing_left"
        return None if self.has_balance else "balance"

    def record(self, cents, key=None, **more):
        """Without a key, it is a refund made in the gateway's own console."""
        refund = {"key": key, "cents": cents, "failed": False, "status": self.status, **more}
        self.refunds.append(refund | {"created": int(time.time())})
        return self.refunds[-1]

    async def move_money(self, key, cents, **more):
        refund = self.record(cents, key, **more)
        await self.may_answer.wait()
        self.faults.maybe_lose_answer()
        return refund

    def let_a_day_pass(self):
        """Only Stripe forgets anything."""


class DailyBills(Gateway):
    """One that also serves a bill for each day, behind a link that works once."""

    def __init__(self, reference, cents):
        super().__init__(reference, cents)
        self.bills = {}  # the CSV of each day on which something happened
        self.unfinished = set()  # days whose bill is still being made
        self.days_asked = []
        self.link_host = None  # if not its own
        self.in_transit = lambda content: content  # what becomes of a download; may be a Response
        self._links = {}

    def age_of(self, day):
        self.days_asked.append(day)
        return (datetime.now(ZoneInfo("Asia/Shanghai")).date() - day).days

    def link_to(self, content, path):
        token = secrets.token_hex(8)
        self._links[token] = content
        return f"{self.link_host or self.url}{path}?token={token}"

    def download(self, request):
        if (content := self._links.pop(request.query_params["token"], None)) is None:
            return Response(status_code=400)
        sent = self.in_transit(content)
        return sent if isinstance(sent, Response) else Response(sent)
