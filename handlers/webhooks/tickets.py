"""The ticket system's webhook, signed as Standard Webhooks."""

import logging
from typing import Annotated

from fastapi import APIRouter, Request
from pydantic import BaseModel, StringConstraints, ValidationError

from agent.language.patterns import may_want_money
from db.billing import customers
from db.billing.customers import address_of
from db.core.connection import Database
from db.tickets import messages
from handlers.http.bodies import Text
from handlers.http.errors import BadRequest, faults_in
from handlers.http.standard_webhooks import verified_event

log = logging.getLogger(__name__)

_MESSAGE_EVENTS = ("ticket.message", "ticket.created")


class Requester(BaseModel, coerce_numbers_to_str=True):
    email: Annotated[Text, StringConstraints(strip_whitespace=True, max_length=320)] | None = None
    phone: Annotated[Text, StringConstraints(max_length=40)] | None = None
    customer_id: Annotated[Text, StringConstraints(max_length=128)] | None = None
    verified: bool = True


class TicketMessage(BaseModel, coerce_numbers_to_str=True):
    ticket_id: Annotated[str, StringConstraints(min_length=1, max_length=128, pattern="^[^\x00]*$")]
    subject: Text | None = None
    body: Text
    requester: Requester


class TicketEvent(BaseModel):
    data: TicketMessage


def router(db: Database, secret: str) -> APIRouter:
    routes = APIRouter()

    @routes.post("/webhooks/tickets", status_code=202)
    async def receive(request: Request) -> dict[str, str]:
        delivery_id, event = await verified_event(request, secret)
        if event["type"] not in _MESSAGE_EVENTS:
            log.info("Ignored a ticket event of type %.80r", event["type"])
            return {"status": "ignored"}
        try:
            message = TicketEvent.model_validate(event).data
        except ValidationError as error:
            raise BadRequest(422, "invalid", faults_in(error)) from None
        received = messages.FromCustomer(
            source="webhook",
            delivery_id=delivery_id,
            external_id=message.ticket_id,
            subject=message.subject or "",
            body=message.body,
            email=await _address_of(db, message.requester),
            verified=message.requester.verified,
            goes_first=may_want_money(f"{message.subject or ''} {message.body}"),
        )
        is_new = await db.batches.call(messages.receive_from_customers, received, message.ticket_id)
        db.tell_of_commit()
        return {"status": "accepted" if is_new else "duplicate"}

    return routes


async def _address_of(db: Database, requester: Requester) -> str | None:
    """Of several ways to name them, the first that names a customer."""
    ways = (
        address_of(requester.email),
        address_of(customer_id=requester.customer_id),
        address_of(phone=requester.phone),
    )
    given = list(filter(None, ways))
    for address in given if len(given) > 1 else ():
        async with db.connection() as conn:
            if len(await customers.customers_at(conn, address)) == 1:
                return address
    return next(iter(given), None)
