"""What failed to deliver."""

from fastapi import APIRouter, Request, Response

from db.audit import audit_log
from db.outbox import deliveries
from handlers.console.rendering import PageRoute, render, see_other
from handlers.console.visitors import Form, SignedIn
from handlers.context import AppContext
from handlers.http.bodies import RowId

router = APIRouter(prefix="/deliveries", route_class=PageRoute)


@router.get("")
async def in_trouble(
    request: Request, context: AppContext, visitor: SignedIn, queued: int | None = None
) -> Response:
    async with context.db.connection() as conn:
        found = await deliveries.in_trouble(conn, limit=200)
    return render(request, "deliveries.html", deliveries=found, queued=queued)


@router.post("")
async def retry(
    context: AppContext, visitor: SignedIn, form: Form, only: RowId | None = None
) -> Response:
    async with context.db.transaction() as conn:
        revived = await deliveries.retry_failed(conn, only)
        for each in revived:
            await audit_log.record(
                conn,
                "delivery.retried",
                actor=visitor.person.name,
                ticket_id=each.ticket_id,
                id=each.id,
            )
    return see_other(f"/console/deliveries?queued={len(revived)}")
