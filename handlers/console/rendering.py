"""Pages: their templates, their language, and the headers and error pages that all of them have."""

from collections.abc import Callable, Coroutine
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, PackageLoader, StrictUndefined
from psycopg import OperationalError

from cards.wording import Phrasebook
from db.core.languages import Language
from handlers.context import context_of
from handlers.http.errors import BadRequest

SECURITY_HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'self'; script-src 'self';"
    " connect-src 'self'; img-src 'self'; form-action 'self'; frame-ancestors 'none';"
    " base-uri 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}

_LANGUAGES: tuple[Language, ...] = ("zh-CN", "en")
_LANGUAGE_COOKIE, NEXT_COOKIE = "supportpilot_language", "supportpilot_next"
_YEAR_SECONDS = 365 * 24 * 3600


class PageRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def as_a_page(request: Request) -> Response:
            try:
                response = await handle(request)
            except BadRequest as error:
                response = _error_page(request, error.status, error.code)
            except RequestValidationError:
                response = _error_page(request, 404, "not_found")
            except OperationalError:
                response = _error_page(request, 503, "unavailable")
                response.headers["retry-after"] = "5"
            if (chosen := request.query_params.get("language", "")) in _LANGUAGES:
                set_cookie(request, response, _LANGUAGE_COOKIE, chosen, _YEAR_SECONDS)
            response.headers.update(SECURITY_HEADERS)
            return response

        return as_a_page


router = APIRouter(route_class=PageRoute)


@router.get("/static/{name}")
async def static(name: Literal["console.css", "trial.js", "icon.svg"]) -> FileResponse:
    return FileResponse(Path(__file__).parent / "static" / name)


@router.get("/{anything_else:path}")
async def elsewhere(anything_else: str) -> Response:
    if anything_else:
        raise BadRequest(404, "not_found", "There is no such page.")
    return see_other("/console")


@cache
def templates() -> Environment:
    loader = PackageLoader("handlers.console")
    return Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def phrasebook(request: Request) -> Phrasebook:
    chosen = request.query_params.get("language") or request.cookies.get(_LANGUAGE_COOKIE)
    default = context_of(request).config().language
    return Phrasebook(next((each for each in _LANGUAGES if each == chosen), default))


def render(request: Request, template: str, status: int = 200, /, **values: object) -> Response:
    config, say = context_of(request).config(), phrasebook(request)

    def when(moment: datetime, form: str = "%Y-%m-%d %H:%M") -> str:
        return moment.astimezone(config.timezone).strftime(form)

    other = request.url.include_query_params(language="en" if say.language != "en" else "zh-CN")
    shared = {
        "say": say,
        "when": when,
        "cost": config.model_cost,
        "company": config.company,
        "path": request.url.path,
        "other_language": f"?{other.query}",
        "visitor": getattr(request.state, "visitor", None),
    }
    return HTMLResponse(templates().get_template(template).render(shared | values), status)


def see_other(path: str) -> Response:
    return RedirectResponse(path, 303)


def set_cookie(request: Request, response: Response, name: str, text: str, seconds: int) -> None:
    # Lax and not Strict, or a link on a card would open signed out.
    is_tls = "https" in (request.url.scheme, (context_of(request).public_url or "")[:5])
    response.set_cookie(
        name, text, seconds, path="/console", secure=is_tls, httponly=True, samesite="lax"
    )


def _error_page(request: Request, status: int, code: str) -> Response:
    page = render(request, "error.html", status, code=code)
    if code == "signed_out" and request.url.path.startswith(
        ("/console/tickets/", "/console/export/", "/console/batch")
    ):
        set_cookie(request, page, NEXT_COOKIE, request.url.path, 3600)
    return page
