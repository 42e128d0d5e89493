"""Bytes off the wire: bounded, parsed, and made safe to store."""

import hmac
import json
from typing import Annotated, Any

from fastapi import FastAPI, Request
from pydantic import BeforeValidator, Field

from db.core.text import storable
from handlers.http.errors import BadRequest

LARGEST_BODY = 1024 * 1024
DEEPEST_NESTING = 64

_TOO_DEEP = f"it is nested too deeply, over {DEEPEST_NESTING} levels"


Text = Annotated[str, BeforeValidator(storable)]
Key = Annotated[Text, Field(max_length=256)]  # another system's id, which we may index
RowId = Annotated[int, Field(ge=1, le=2**53)]


def new_app() -> FastAPI:
    # FastAPI's own spans hold the query string, and a sign-in link's secret is in one.
    return FastAPI(openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False})


async def read_body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_BODY:
            raise BadRequest(413, "too_large", f"The body is over {LARGEST_BODY} bytes.")
    return bytes(body)


def json_object(raw: bytes | str) -> dict[str, Any]:
    """Raises ValueError for anything else."""
    try:
        parsed = json.loads(raw)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    if not isinstance(parsed, dict):
        raise ValueError("it is not an object")
    level: list[Any] = [parsed]
    for _ in range(DEEPEST_NESTING):
        inside = (each.values() if isinstance(each, dict) else each for each in level)
        level = [each for items in inside for each in items if isinstance(each, dict | list)]
        if not level:
            return parsed
    raise ValueError(_TOO_DEEP)


def json_body(body: bytes) -> dict[str, Any]:
    try:
        return json_object(body)
    except ValueError as error:
        raise BadRequest(400, "not_json", f"The body is not a JSON object: {error}.") from None


def is_same(given: object, expected: str) -> bool:
    """In constant time, whatever was given."""
    return hmac.compare_digest(str(given).encode(errors="replace"), expected.encode())
