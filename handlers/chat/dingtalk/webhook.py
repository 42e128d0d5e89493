"""DingTalk over HTTP. Its signatures cover only a timestamp, so each is bound to a body."""

import base64
import hmac
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from fastapi import APIRouter, Request

from db.access import signed_bodies
from handlers.chat.dingtalk import events
from handlers.context import Context
from handlers.http.bodies import json_object, read_body
from handlers.http.errors import BadRequest

log = logging.getLogger(__name__)

_MESSAGE_WINDOW_SECONDS = 3600
_CLICK_WINDOW_SECONDS = 300
_SILENCE = {"msgtype": "empty"}


@dataclass(frozen=True, slots=True)
class Keys:
    client_secret: str
    card_secret: str


def router(context: Context, app: events.App, keys: Keys) -> APIRouter:
    routes = APIRouter(prefix="/webhooks/dingtalk")

    @routes.api_route("/messages", methods=["GET", "HEAD"])
    async def probe() -> events.Json:
        """The developer console saves an address only if it answers an unsigned, empty request."""
        return _SILENCE

    @routes.post("/messages")
    async def message(request: Request) -> events.Json:
        body = await read_body(request)
        if body.strip() in (b"", b"{}"):
            return await probe()
        stamp = request.headers.get("timestamp", "")
        _check_time(stamp, (13,), _MESSAGE_WINDOW_SECONDS)
        signature = _signature(keys.client_secret, f"{stamp}\n{keys.client_secret}")
        await _check_signature(context, request.headers.get("sign", ""), signature, body)
        with _readable():
            await events.receive_message(context, app, json_object(body))
        return _SILENCE

    @routes.post("/cards")
    async def click(request: Request) -> events.Json:
        stamp = request.headers.get("x-ddpaas-signature-timestamp", "")
        _check_time(stamp, (10, 13), _CLICK_WINDOW_SECONDS)  # its unit is not documented
        signature = _signature(keys.card_secret, stamp)
        given, body = request.headers.get("x-ddpaas-signature", ""), await read_body(request)
        await _check_signature(context, given, signature, body)
        with _readable():
            return await events.receive_click(context, app, json_object(body))

    return routes


def _signature(secret: str, text: str) -> bytes:
    return base64.b64encode(hmac.digest(secret.encode(), text.encode(), "sha256"))


def _check_time(stamp: str, lengths: tuple[int, ...], window: int) -> None:
    is_a_time = stamp.isascii() and stamp.isdigit() and len(stamp) in lengths
    if not is_a_time or abs(time.time() - int(stamp[:10])) > window:
        raise _refused("its timestamp is missing or too far from this machine's clock")


async def _check_signature(context: Context, given: str, expected: bytes, body: bytes) -> None:
    if not hmac.compare_digest(given.encode("latin-1"), expected):
        raise _refused(
            "its signature does not match DINGTALK_CLIENT_SECRET or DINGTALK_CARD_SECRET"
        )
    async with context.db.connection() as conn:
        if not await signed_bodies.binds(conn, expected, body):
            raise _refused("its signature came with another body: a replay, or two at one instant")


def _refused(cause: str) -> BadRequest:
    log.warning("Refused a request to a DingTalk webhook: %s", cause)
    return BadRequest(401, "not_authentic", "The request could not be verified.")


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except ValueError:
        raise BadRequest(400, "invalid", "The body is not a DingTalk callback.") from None
