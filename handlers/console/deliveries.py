"""What failed to deliver."""

from fastapi import APIRouter, Request, Response

from db import audit, outbox
from handlers.console.rendering import PageRoute, render, see_other
from handlers.console.visitors import Form, SignedIn
from handlers.context import AppContext
from handlers.wire import RowId

router = APIRouter(prefix="/deliveries", route_class=PageRoute)


@router.get("")
async def in_trouble(
    request: Request, context: AppContext, visitor: SignedIn, queued: int | None = None
) -> Response:
    async with context.db.connection() as conn:
        deliveries = await outbox.in_trouble(conn, limit=200)
    return render(request, "deliveries.html", deliveries=deliveries, queued=queued)


@router.post("")
async def retry(
    context: AppContext, visitor: SignedIn, form: Form, only: RowId | None = None
) -> Response:
    async with context.db.transaction() as conn:
        revived = await outbox.retry_failed(conn, only)
        for each in revived:
            await audit.record(
                conn,
                "delivery.retried",
                actor=visitor.person.name,
                ticket_id=each.ticket_id,
                id=each.id,
            )
    return see_other(f"/console/deliveries?queued={len(revived)}")
