import re
import secrets

from fastapi import APIRouter, Request, Response

from db.access import credentials
from handlers.console.rendering import NEXT_COOKIE, PageRoute, render, see_other, set_cookie
from handlers.console.visitors import SESSION_COOKIE, Form, SignedIn, csrf_token, form_of
from handlers.context import AppContext
from handlers.http import access
from handlers.http.errors import BadRequest

router = APIRouter(route_class=PageRoute)

_NONCE_COOKIE = "supportpilot_sign_in"


@router.get("/sign-in")
async def offer(request: Request, context: AppContext, link: str = "") -> Response:
    """Opening the link does not use it up, since chat apps open links to draw a preview."""
    async with context.db.connection() as conn:
        caller = await access.identify(conn, context.config(), "link", link)
    if caller is None:
        raise BadRequest(401, "link_used" if link else "signed_out", "The link is not valid.")
    nonce = request.cookies.get(_NONCE_COOKIE) or secrets.token_hex(16)
    page = render(
        request, "sign_in.html", name=caller.person.name, link=link, csrf=csrf_token(nonce)
    )
    set_cookie(request, page, _NONCE_COOKIE, nonce, int(access.LINK_LIFE.total_seconds()))
    return page


@router.post("/sign-in")
async def sign_in(request: Request, context: AppContext) -> Response:
    # Without the nonce, another site could sign a visitor in under a colleague's name.
    nonce = request.cookies.get(_NONCE_COOKIE) or secrets.token_hex(16)
    form = await form_of(request, csrf_token(nonce))
    async with context.db.transaction() as conn:
        caller = await access.identify(conn, context.config(), "link", form.get("link", ""))
        if caller is None or not await credentials.end(
            conn, caller.credential_id, caller.person.name
        ):
            raise BadRequest(401, "link_used", "The link is not valid.")
        session = await access.open_session(conn, caller.person)
    wanted = re.fullmatch(
        r"/console/(tickets/[0-9]+|export/[0-9-]+|batch)", request.cookies.get(NEXT_COOKIE, "")
    )
    response = see_other(wanted[0] if wanted else "/console")
    set_cookie(request, response, SESSION_COOKIE, session, int(access.SESSION_LIFE.total_seconds()))
    set_cookie(request, response, NEXT_COOKIE, "", 0)
    return response


@router.post("/sign-out")
async def sign_out(
    request: Request, context: AppContext, visitor: SignedIn, form: Form
) -> Response:
    async with context.db.transaction() as conn:
        await credentials.end(conn, visitor.credential_id, visitor.person.name)
    response = see_other("/console")
    set_cookie(request, response, SESSION_COOKIE, "", 0)
    return response
