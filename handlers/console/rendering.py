"""Pages: their templates, their language, and the headers and error pages that all of them have."""

import re
from collections.abc import Callable, Coroutine
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.datastructures import URL
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, PackageLoader, StrictUndefined
from psycopg import OperationalError

from cards.wording import Phrasebook
from db.core.languages import Language
from handlers.console import repeats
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
            except repeats.Repeated as repeated:
                response = see_other(repeated.led_to)
            except BadRequest as error:
                response = _error_page(request, error.status, error.code)
            except RequestValidationError:
                response = _error_page(request, 404, "not_found")
            except OperationalError:
                response = _error_page(request, 503, "unavailable")
                response.headers["retry-after"] = "5"
            await repeats.finish(request, response)
            if (place := response.headers.get("location", "")).startswith("/console"):
                response.headers["location"] = root_of(request) + place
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


def root_of(request: Request) -> str:
    """What comes before /console for one company among many. Code leaves it out of its paths:
    a redirect gets it on its way out, and a template writes `{{ root }}`."""
    return str(request.scope.get("root_path", ""))


def _path_of(request: Request) -> str:
    return request.url.path.removeprefix(root_of(request))


def phrasebook(request: Request) -> Phrasebook:
    chosen = request.query_params.get("language") or request.cookies.get(_LANGUAGE_COOKIE)
    default = context_of(request).config().language
    return Phrasebook(next((each for each in _LANGUAGES if each == chosen), default))


def render(request: Request, template: str, status: int = 200, /, **values: object) -> Response:
    """A page that answers a form may give the `address` at which it can be seen again."""
    config, say = context_of(request).config(), phrasebook(request)

    def when(moment: datetime, form: str = "%Y-%m-%d %H:%M") -> str:
        return moment.astimezone(config.timezone).strftime(form)

    here = URL(str(values.get("address") or _address_of(request)))
    root = root_of(request) if here.path else ""
    other = here.include_query_params(language="en" if say.language != "en" else "zh-CN")
    shared = {
        "say": say,
        "when": when,
        "cost": config.model_cost,
        "company": config.company,
        "root": root_of(request),
        "path": _path_of(request),
        "other_language": f"{root}{other}",
        "visitor": getattr(request.state, "visitor", None),
    }
    return HTMLResponse(templates().get_template(template).render(shared | values), status)


def _address_of(request: Request) -> str:
    """A form's own address cannot be opened, so the page that it was on stands for its answer."""
    if request.method == "GET":
        return f"?{request.url.query}"
    a_page = rf"https?://[^/]+{re.escape(root_of(request))}(/console\b.*)"
    came_from = re.fullmatch(a_page, request.headers.get("referer", ""))
    return came_from[1] if came_from else "/console"


def see_other(path: str) -> Response:
    return RedirectResponse(path, 303)


def set_cookie(request: Request, response: Response, name: str, text: str, seconds: int) -> None:
    # Lax and not Strict, or a link on a card would open signed out.
    is_tls = "https" in (request.url.scheme, (context_of(request).public_url or "")[:5])
    path = f"{root_of(request)}/console"
    response.set_cookie(
        name, text, seconds, path=path, secure=is_tls, httponly=True, samesite="lax"
    )


def _error_page(request: Request, status: int, code: str) -> Response:
    page = render(request, "error.html", status, code=code)
    if code == "signed_out" and _path_of(request).startswith(
        ("/console/tickets/", "/console/export/", "/console/batch")
    ):
        set_cookie(request, page, NEXT_COOKIE, _path_of(request), 3600)
    return page
