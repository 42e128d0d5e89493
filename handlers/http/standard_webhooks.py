from typing import Any

from fastapi import Request
from standardwebhooks import Webhook, WebhookVerificationError

from handlers.http.bodies import json_body, read_body
from handlers.http.errors import BadRequest

_LONGEST_DELIVERY_ID = 512


async def verified_event(request: Request, secret: str) -> tuple[str, dict[str, Any]]:
    """The delivery's id, and its envelope, which has a `type`."""
    body = await read_body(request)
    try:
        Webhook(secret).verify(body, dict(request.headers), json_parse=False)
    except WebhookVerificationError as error:
        raise BadRequest(401, "bad_signature", f"{error}.") from None
    delivery_id = request.headers["webhook-id"]
    if len(delivery_id) > _LONGEST_DELIVERY_ID:
        raise BadRequest(422, "invalid", f"webhook-id: over {_LONGEST_DELIVERY_ID} characters")
    event = json_body(body)
    if not isinstance(event.get("type"), str):
        raise BadRequest(422, "invalid", "type: it has to name the event")
    return delivery_id, event
