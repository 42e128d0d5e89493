"""What failed to deliver, to be tried again or dismissed."""

from fastapi import APIRouter, Request, Response

from db.outbox import deliveries
from db.reporting import listings
from handlers.console.rendering import PageRoute, render, see_other
from handlers.console.visitors import Form, SignedIn
from handlers.context import AppContext
from handlers.http.bodies import RowId

router = APIRouter(prefix="/deliveries", route_class=PageRoute)

_SHOWN = 200


@router.get("")
async def in_trouble(
    request: Request,
    context: AppContext,
    visitor: SignedIn,
    queued: int | None = None,
    outdated: int = 0,
    dismissed: int | None = None,
) -> Response:
    async with context.db.connection() as conn:
        found = await deliveries.in_trouble(conn, limit=_SHOWN + 1)
        labels = await listings.ticket_labels(conn, [each.ticket_id for each in found])
    return render(
        request,
        "deliveries.html",
        deliveries=found[:_SHOWN],
        has_more=len(found) > _SHOWN,
        labels=labels,
        queued=queued,
        outdated=outdated,
        dismissed=dismissed,
    )


@router.post("")
async def retry(
    context: AppContext, visitor: SignedIn, form: Form, only: RowId | None = None
) -> Response:
    async with context.db.transaction() as conn:
        retried = await deliveries.retry_failed(conn, visitor.person.name, only)
    return see_other(f"/console/deliveries?queued={retried.queued}&outdated={retried.outdated}")


@router.post("/{outbox_id}/dismiss")
async def dismiss(context: AppContext, visitor: SignedIn, form: Form, outbox_id: RowId) -> Response:
    async with context.db.transaction() as conn:
        was_failed = await deliveries.dismiss(conn, visitor.person.name, outbox_id)
    return see_other(f"/console/deliveries?dismissed={int(was_failed)}")
