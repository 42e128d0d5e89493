"""A month's refunds as a file, for approvers. The `export` command links here."""

import asyncio
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Annotated

from fastapi import APIRouter, Path, Request, Response
from psycopg.rows import DictRow

from cards import ledger
from db.audit import audit_log
from db.core.money import Money, totals
from db.reporting import reports
from handlers.console.rendering import PageRoute, render
from handlers.console.visitors import SignedIn, Visitor
from handlers.context import AppContext, Context
from handlers.http.errors import BadRequest

router = APIRouter(prefix="/export", route_class=PageRoute)

Month = Annotated[str, Path(pattern=r"^20[0-9]{2}-(0[1-9]|1[0-2])$")]
_MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


@router.get("/{month}")
async def summary(
    request: Request, context: AppContext, visitor: SignedIn, month: Month
) -> Response:
    rows = await _refunds_of(context, visitor, month)
    paid = [Money(Decimal(row["amount"]), row["currency"]) for row in rows if row["paid_at"]]
    figures = {"count": len(rows), "paid": len(paid), "totals": totals(paid)}
    return render(request, "export.html", month=month, **figures)


@router.get("/{month}/{form}")
async def download(
    context: AppContext, visitor: SignedIn, month: Month, form: ledger.Format
) -> Response:
    rows = await _refunds_of(context, visitor, month)
    content = await asyncio.to_thread(ledger.as_file, form, rows, context.config().timezone)
    async with context.db.connection() as conn:
        await audit_log.record(
            conn, "refunds.exported", actor=visitor.person.name, month=month, rows=len(rows)
        )
    headers = {"content-disposition": f'attachment; filename="refunds-{month}.{form}"'}
    return Response(content, media_type=_MEDIA_TYPES[form], headers=headers)


async def _refunds_of(context: Context, visitor: Visitor, month: str) -> list[DictRow]:
    config = context.config()
    if not config.is_approver(visitor.person):
        raise BadRequest(403, "not_an_approver", "Only an approver can export refunds.")
    start = datetime.strptime(month, "%Y-%m").replace(tzinfo=config.timezone)
    end = (start + timedelta(days=31)).replace(day=1)
    async with context.db.connection() as conn:
        return await reports.ledger(conn, None, start, end)
