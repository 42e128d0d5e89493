"""The ticket system's webhook, signed as Standard Webhooks."""

import logging
from typing import Annotated

from fastapi import APIRouter, Request
from pydantic import BaseModel, StringConstraints, ValidationError
from standardwebhooks import Webhook, WebhookVerificationError

from db import tickets
from db.connection import Database
from handlers.wire import BadRequest, Text, faults_in, json_object, read_body

log = logging.getLogger(__name__)

_MESSAGE_EVENTS = ("ticket.message", "ticket.created")
_LONGEST_DELIVERY_ID = 512


class Requester(BaseModel):
    email: Annotated[Text, StringConstraints(strip_whitespace=True, max_length=320)] | None = None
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
    webhook = Webhook(secret)

    @routes.post("/webhooks/tickets", status_code=202)
    async def receive(request: Request) -> dict[str, str]:
        body = await read_body(request)
        try:
            webhook.verify(body, dict(request.headers), json_parse=False)
        except WebhookVerificationError as error:
            raise BadRequest(401, "bad_signature", f"{error}.") from None
        delivery_id = request.headers["webhook-id"]
        if len(delivery_id) > _LONGEST_DELIVERY_ID:
            raise BadRequest(422, "invalid", f"webhook-id: over {_LONGEST_DELIVERY_ID} characters")

        message = _parse(body)
        if message is None:
            return {"status": "ignored"}
        async with db.connection() as conn:
            is_new = await tickets.receive_from_customer(
                conn,
                source="webhook",
                delivery_id=delivery_id,
                external_id=message.ticket_id,
                subject=message.subject or "",
                body=message.body,
                email=message.requester.email,
                verified=message.requester.verified,
            )
        return {"status": "accepted" if is_new else "duplicate"}

    return routes


def _parse(body: bytes) -> TicketMessage | None:
    try:
        event = json_object(body)
    except ValueError as error:
        raise BadRequest(400, "not_json", f"The body is not a JSON object: {error}.") from None
    if not isinstance(event.get("type"), str):
        raise BadRequest(422, "invalid", 'type: expected "ticket.message"')
    if event["type"] not in _MESSAGE_EVENTS:
        log.info("Ignored a ticket event of type %.80r", event["type"])
        return None
    try:
        return TicketEvent.model_validate(event).data
    except ValidationError as error:
        raise BadRequest(422, "invalid", faults_in(error)) from None
