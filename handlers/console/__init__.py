"""The console under /console: pages rendered on the server, for people with a role.
Its buttons pass the same checks as a click."""

from fastapi import APIRouter

from handlers.console import (
    actions,
    answers,
    batch,
    deliveries,
    export,
    refunds,
    rendering,
    sign_in,
    tickets,
    trends,
    trial,
)

router = APIRouter(include_in_schema=False)
for page in (
    batch,
    export,
    refunds,
    tickets,
    actions,
    deliveries,
    answers,
    trends,
    trial,
    sign_in,
    rendering,
):
    router.include_router(page.router, prefix="/console")
