"""The HTTP API under /api/v1, for programs that act in a person's name.
Its decisions pass the same checks as a click."""

from functools import cache
from typing import Any

from fastapi import APIRouter, Request
from fastapi.openapi.utils import get_openapi
from fastapi.responses import HTMLResponse

from handlers.api import records, runs
from handlers.api.plumbing import ERRORS
from handlers.console.rendering import SECURITY_HEADERS, root_of, templates

_ABOUT = """\
Send a person's token as `Authorization: Bearer spt_…`; `supportpilot tokens create NAME` makes one.
It carries that person's roles as they are at each call. Every error is
`{"error": {"code", "message"}}`. Lists are newest first: pass `next` as `before` to go on."""

router = APIRouter(prefix="/api/v1", responses=ERRORS)
router.include_router(runs.router)
router.include_router(records.router)


@router.get("/openapi.json", include_in_schema=False)
async def openapi(request: Request) -> dict[str, Any]:
    root = root_of(request)
    return _specification() | ({"servers": [{"url": root}]} if root else {})


@router.get("/docs", include_in_schema=False)
async def docs(request: Request) -> HTMLResponse:
    page = (
        templates()
        .get_template("api_docs.html")
        .render(spec=_specification(), root=root_of(request))
    )
    return HTMLResponse(page, headers=SECURITY_HEADERS)


@cache
def _specification() -> dict[str, Any]:
    return get_openapi(
        title="SupportPilot API", version="1", description=_ABOUT, routes=router.routes
    )
