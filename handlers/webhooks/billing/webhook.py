"""The billing system's webhook: the same upserts as an import, one row at a time."""

from typing import Any

from fastapi import APIRouter, Request
from pydantic import AwareDatetime, BaseModel, ValidationError

from db.billing import imports
from db.billing.imports import Table
from db.core.errors import SetupError
from db.refunds import payouts
from handlers.context import Context
from handlers.http.errors import BadRequest, faults_in
from handlers.http.standard_webhooks import verified_event
from handlers.webhooks.billing.columns import BadValue, columns_of, read_row
from handlers.webhooks.billing.values import Clock

_TABLES: dict[str, Table] = {
    "customer.updated": "customers",
    "subscription.updated": "subscriptions",
    "invoice.updated": "invoices",
    "package.updated": "packages",
}


class _Event(BaseModel):
    timestamp: AwareDatetime | None = None
    data: dict[str, str | bool | int | float | None]


def router(context: Context, secret: str) -> APIRouter:
    routes = APIRouter()

    @routes.post("/webhooks/billing", status_code=202)
    async def receive(request: Request) -> dict[str, Any]:
        delivery_id, envelope = await verified_event(request, secret)
        if (table := _TABLES.get(envelope["type"])) is None:
            return {"status": "ignored"}
        try:
            event = _Event.model_validate(envelope)
            known = columns_of(table, Clock(context.config().timezone))
            columns = [each for each in known if each.is_required or each.name in event.data]
            cells = (event.data.get(each.name) for each in columns)
            row = read_row(columns, ["" if cell is None else str(cell).strip() for cell in cells])
            async with context.db.transaction() as conn:
                if not await imports.is_news(conn, delivery_id, table, row[0], event.timestamp):
                    return {"status": "duplicate"}
                await imports.upsert(conn, table, [each.name for each in columns], [[1, *row]])
                await payouts.recheck_those_left_to_finance(conn)
        except ValidationError as error:
            raise BadRequest(422, "invalid", faults_in(error)) from None
        except (BadValue, SetupError) as error:
            raise BadRequest(422, "invalid", str(error).removeprefix("row 1, ")) from None
        return {"status": "accepted"}

    return routes
