"""A form that is posted twice acts once, and leads to the same page both times.

After a double click a browser shows only the second answer, so that one has to tell the truth.
"""

import asyncio
import json
from contextlib import suppress
from hashlib import sha256

from fastapi import Request, Response
from psycopg import OperationalError

from db.access import forms
from handlers.context import context_of

_LOOK_EVERY_SECONDS, _PATIENCE_SECONDS = 0.05, 10


class Repeated(Exception):
    def __init__(self, led_to: str) -> None:
        super().__init__(led_to)
        self.led_to = led_to


async def claim(request: Request, form: dict[str, str]) -> None:
    """Raises Repeated. Each page has a token of its own, so a new page's form is never a repeat."""
    posted = json.dumps([request.url.path, request.url.query, form])
    digest = sha256(posted.encode()).digest()
    # If the first never finishes, its process has died, and this one takes its place.
    for _ in range(int(_PATIENCE_SECONDS / _LOOK_EVERY_SECONDS)):
        async with context_of(request).db.connection() as conn:
            if await forms.claim(conn, digest):
                break
            if led_to := await forms.led_to(conn, digest):
                raise Repeated(led_to)
        await asyncio.sleep(_LOOK_EVERY_SECONDS)
    request.state.form_digest = digest


async def finish(request: Request, response: Response) -> None:
    """A form that acts leads to another page. One that was refused may be posted again."""
    if (digest := getattr(request.state, "form_digest", None)) is None:
        return
    with suppress(OperationalError):  # what the form did is done, and its answer must say so
        async with context_of(request).db.connection() as conn:
            if led_to := response.headers.get("location"):
                await forms.finish(conn, digest, led_to)
            else:
                await forms.release(conn, digest)
