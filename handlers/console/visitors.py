"""Who is looking at a page, and whether a form really came from one of ours."""

import hmac
import secrets
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import Depends, Request

from db.core.text import storable
from handlers.console import repeats
from handlers.context import AppContext
from handlers.http import access
from handlers.http.access import Caller
from handlers.http.bodies import is_same, read_body
from handlers.http.errors import BadRequest

SESSION_COOKIE = "supportpilot_session"


@dataclass(frozen=True, slots=True)
class Visitor(Caller):
    csrf: str


def csrf_token(cookie: str) -> str:
    """Only a page that was served to this cookie can know it. Its first part names that page."""
    return f"{secrets.token_hex(8)}.{_proof_of(cookie)}"


def _proof_of(cookie: str) -> str:
    return hmac.new(cookie.encode(errors="replace"), b"csrf", "sha256").hexdigest()


async def form_of(request: Request, cookie: str) -> dict[str, str]:
    fields = parse_qsl((await read_body(request)).decode(errors="replace"))
    form = {name: storable(text) for name, text in fields}
    is_ours = request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
    proof = form.get("csrf", "").rpartition(".")[2]
    if not (is_ours and is_same(proof, _proof_of(cookie))):
        raise BadRequest(403, "stale_form", "The form did not come from the console.")
    return form


async def _visitor(request: Request, context: AppContext) -> Visitor:
    secret = request.cookies.get(SESSION_COOKIE, "")
    async with context.db.connection() as conn:
        caller = await access.identify(conn, context.config(), "session", secret)
    if caller is None:
        raise BadRequest(401, "signed_out", "Sign in first.")
    if not caller.person.roles:
        raise BadRequest(403, "forbidden", "You have no role.")
    visitor = request.state.visitor = Visitor(
        caller.person, caller.credential_id, csrf_token(secret)
    )
    return visitor


SignedIn = Annotated[Visitor, Depends(_visitor)]


async def _posted(request: Request, visitor: SignedIn) -> dict[str, str]:
    form = await form_of(request, request.cookies[SESSION_COOKIE])
    await repeats.claim(request, form)
    return form


Form = Annotated[dict[str, str], Depends(_posted)]
