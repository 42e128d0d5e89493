"""Feishu over HTTP: the signature, the encryption and the challenge."""

import base64
import hashlib
import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request

from db.audit import audit_log
from handlers.chat.feishu import events
from handlers.context import Context
from handlers.http.bodies import is_same, json_object, read_body
from handlers.http.errors import BadRequest

log = logging.getLogger(__name__)

# Clicks are never redelivered, so an old one is a replay. Messages are, hours later.
_CLICK_WINDOW_SECONDS = 300


@dataclass(frozen=True, slots=True)
class Keys:
    app_id: str
    encrypt_key: str
    verification_token: str


def router(context: Context, keys: Keys, lookups: events.Lookups) -> APIRouter:
    routes = APIRouter()

    @routes.post("/webhooks/feishu")
    async def receive(request: Request) -> dict[str, Any]:
        try:
            envelope = _open(keys, request.headers, await read_body(request))
            if envelope.get("type") == "url_verification":
                return {"challenge": envelope.get("challenge")}
            header = envelope["header"]
            kind = str(header.get("event_type"))
            if kind == events.CLICK and _is_stale(header):
                async with context.db.connection() as conn:
                    await audit_log.record(conn, "click.refused", actor="feishu", why="stale")
                raise ValueError("a click is over five minutes old; check this machine's clock")
        except ValueError as error:
            log.warning("Refused a request to the Feishu webhook: %s", error)
            # One answer for all: an unsigned challenge is decrypted, so details would be an oracle.
            raise BadRequest(401, "not_authentic", "The request could not be verified.") from None
        return await events.dispatch(context, lookups, kind, envelope.get("event"))

    return routes


def _open(keys: Keys, headers: Mapping[str, str], body: bytes) -> dict[str, Any]:
    """The decrypted envelope. Raises ValueError, naming the setting that may be wrong."""
    signature = headers.get("x-lark-signature")
    if signature is not None:
        # The timestamp is hashed as it stands: on a click it is not a number.
        prefix = headers.get("x-lark-request-timestamp", "") + headers.get(
            "x-lark-request-nonce", ""
        )
        digest = hashlib.sha256(prefix.encode("latin-1") + keys.encrypt_key.encode() + body)
        if not is_same(signature, digest.hexdigest()):
            raise ValueError("the signature does not match FEISHU_ENCRYPT_KEY")

    envelope = _decrypt(keys.encrypt_key, body)
    is_challenge = envelope.get("type") == "url_verification"
    if signature is None and not is_challenge:
        raise ValueError("it is not signed")
    header = envelope if is_challenge else envelope.get("header")
    if not isinstance(header, dict) or not is_same(header.get("token"), keys.verification_token):
        raise ValueError("the token is not FEISHU_VERIFICATION_TOKEN")
    if not is_challenge and header.get("app_id") != keys.app_id:
        raise ValueError("it is for another app than FEISHU_APP_ID")
    return envelope


def _decrypt(encrypt_key: str, body: bytes) -> dict[str, Any]:
    # Imported here, since the long connection needs none of it.
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
    from cryptography.hazmat.primitives.padding import PKCS7

    try:
        sealed = base64.b64decode(json_object(body)["encrypt"], validate=True)
        key = hashlib.sha256(encrypt_key.encode()).digest()
        cipher = Cipher(algorithms.AES(key), modes.CBC(sealed[:16])).decryptor()
        unpadder = PKCS7(128).unpadder()
        padded = cipher.update(sealed[16:]) + cipher.finalize()
        return json_object(unpadder.update(padded) + unpadder.finalize())
    except (KeyError, TypeError, ValueError):
        raise ValueError("it is not encrypted with FEISHU_ENCRYPT_KEY") from None


def _is_stale(header: dict[str, Any]) -> bool:
    # Milliseconds on some events and microseconds on others; the seconds come first in both.
    seconds = int(str(header.get("create_time"))[:10])
    return abs(time.time() - seconds) > _CLICK_WINDOW_SECONDS
