"""The routes by which each platform creates an app from a QR scan, and the person who scans."""

import base64
import gzip
import json
import secrets
import time
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import parse_qsl, urlsplit

from fastapi import APIRouter, Depends, Request
from fastapi.responses import JSONResponse

from bot.sandbox.faults import Faults

INTERVAL = 0.1
OTHERS_NAMES = ("DING_DWS_CLAW", "wecom_cli_external", "python-sdk", "node-sdk")


@dataclass
class Attempt:
    code: str = field(default_factory=partial(secrets.token_urlsafe, 24))
    user_code: str = field(default_factory=partial(secrets.token_hex, 4))
    state: str = "waiting"  # then scanned, declined or expired
    polled_at: float = field(default_factory=time.monotonic)


@dataclass
class Scans:
    url: str
    app_id: str
    secret: str
    attempts: list[Attempt] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)  # the names that we were given
    faults: Faults = field(default_factory=Faults)

    def attempt(self, code):
        return next((each for each in self.attempts if each.code == code), None)

    def begin(self):
        self.attempts.append(attempt := Attempt())
        return attempt

    def scan(self, link=None):
        self.attempts[-1].state = "scanned"

    def new_router(self):
        return APIRouter(dependencies=[Depends(self.faults.outage)])


@dataclass
class FeishuScans(Scans):
    """Lark's host is at /lark."""

    scanner: str = "ou_amy"
    brand: str = "feishu"
    addons: dict | None = None

    def scan(self, link=None):
        if link:
            query = dict(parse_qsl(urlsplit(link).query))
            assert query["user_code"] == self.attempts[-1].user_code
            assert "=" not in query["addons"]
            self.addons = json.loads(
                gzip.decompress(base64.urlsafe_b64decode(query["addons"] + "=="))
            )
            self.sources.append(query["source"])
        super().scan()

    def router(self):
        routes = self.new_router()
        for prefix in ("", "/lark"):
            routes.post(f"{prefix}/oauth/v1/app/registration")(self.register)
        return routes

    async def register(self, request: Request):
        if request.headers.get("content-type") != "application/x-www-form-urlencoded":
            return _oauth_error("invalid_request")
        host = "lark" if request.url.path.startswith("/lark") else "feishu"
        match dict(parse_qsl((await request.body()).decode())):
            case {"action": "init"}:
                return {"supported_auth_methods": ["client_secret"]}
            case {
                "action": "begin",
                "archetype": "PersonalAgent",
                "auth_method": "client_secret",
                "request_user_info": "open_id",
            }:
                attempt = self.begin()
                return {
                    "device_code": attempt.code,
                    "user_code": attempt.user_code,
                    "verification_uri_complete": f"{self.url}/page?user_code={attempt.user_code}",
                    "interval": INTERVAL,
                    "expires_in": 600,
                }
            case {"action": "poll", "device_code": code}:
                return self.poll(self.attempt(code), host)
        return _oauth_error("invalid_request")

    def poll(self, attempt, host):
        if attempt is None:
            return _oauth_error("invalid_grant")
        before, attempt.polled_at = attempt.polled_at, time.monotonic()
        if attempt.polled_at - before < INTERVAL * 0.9:
            return _oauth_error("slow_down")
        errors = {
            "waiting": "authorization_pending",
            "declined": "access_denied",
            "expired": "expired_token",
        }
        if attempt.state in errors:
            return _oauth_error(errors[attempt.state])
        who = {"user_info": {"open_id": self.scanner, "tenant_brand": self.brand}}
        keys = {"client_id": self.app_id, "client_secret": self.secret}
        return who | keys if host == self.brand else who


def _oauth_error(error):
    return JSONResponse({"error": error, "error_description": error.replace("_", " ")}, 400)


@dataclass
class DingTalkScans(Scans):
    takes_our_name: bool = True  # nobody knows whether the real one does
    nonces: set[str] = field(default_factory=set)

    def router(self):
        routes = self.new_router()
        routes.post("/app/registration/{step}")(self.register)
        return routes

    async def register(self, step: str, body: dict):
        match step, body:
            case "init", {"source": str(source)} if self.takes_our_name:
                self.sources.append(source)
                self.nonces.add(nonce := secrets.token_hex(8))
                return {"errcode": 0, "nonce": nonce}
            case "begin", {"nonce": nonce} if nonce in self.nonces:
                self.nonces.remove(nonce)
                attempt = self.begin()
                return {
                    "errcode": 0,
                    "device_code": attempt.code,
                    "user_code": attempt.user_code,
                    "verification_uri_complete": f"{self.url}/page?user_code={attempt.user_code}",
                    "expires_in": 7200,
                    "interval": INTERVAL,
                }
            case "poll", {"device_code": code} if attempt := self.attempt(code):
                keys = {"client_id": self.app_id, "client_secret": self.secret}
                return {"errcode": 0} | {
                    "waiting": {"status": "WAITING"},
                    "scanned": {"status": "SUCCESS", **keys},
                    "declined": {"status": "FAIL", "fail_reason": f"{code} was declined"},
                    "expired": {"status": "EXPIRED"},
                }[attempt.state]
        return {"errcode": 40035, "errmsg": "invalid parameter"}


@dataclass
class WeComScans(Scans):
    @property
    def link(self):
        """The real one's form is not known. This one holds the code, which is the harder case."""
        return f"{self.url}/ai/qc/c?s={self.attempts[-1].code}"

    def router(self):
        routes = self.new_router()

        @routes.get("/ai/qc/generate")
        async def generate(source: str, plat: int):
            assert plat in range(4)
            self.sources.append(source)
            return {"data": {"scode": self.begin().code, "auth_url": self.link}}

        @routes.get("/ai/qc/query_result")
        async def result(scode: str):
            attempt = self.attempt(scode)
            if attempt is None or attempt.state != "scanned":
                return {"data": {"status": "init"}}
            robot = {"botid": self.app_id, "secret": self.secret}
            return {"data": {"status": "success", "bot_info": robot}}

        return routes
