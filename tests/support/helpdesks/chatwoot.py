"""A stand-in Chatwoot, with the product as its agent bot."""

import hmac

from fastapi import APIRouter, Depends, HTTPException, Request
from fastapi.responses import RedirectResponse

from tests.support.helpdesks.desk import AGENT, BOT, Desk, Entry, now

PAGE = 2
BLOBS = "/rails/active_storage/blobs/redirect"
TEMPLATE = "template"  # the inbox's own greeting or out-of-office text
STATUSES = {"new": "pending", "closed": "resolved"}


class Chatwoot(Desk):
    name = "chatwoot"

    def settings(self):
        return {
            "CHATWOOT_BASE_URL": self.url,
            "CHATWOOT_ACCOUNT_ID": "1",
            "CHATWOOT_BOT_TOKEN": "bot-token",
            "CHATWOOT_USER_TOKEN": "user-token",
            "CHATWOOT_WEBHOOK_SECRET": self.secret,
            "CHATWOOT_TEAM_ID": "5",
        }

    def sign(self, body):
        stamp = str(int(now().timestamp()))
        digest = hmac.digest(self.secret.encode(), f"{stamp}.".encode() + body, "sha256")
        return {"X-Chatwoot-Timestamp": stamp, "X-Chatwoot-Signature": f"sha256={digest.hex()}"}

    def event(self, case, entry):
        message = _message(case, entry) | self.attached(entry)
        return message | {
            "event": "message_created",
            "message_type": {0: "incoming", 1: "outgoing", 3: "template"}[message["message_type"]],
            "created_at": entry.at.isoformat(),
            "conversation": _conversation(case),
        }

    def attached(self, entry):
        """A mail's inline pictures are in its HTML only."""
        files = [
            {
                "file_type": "image" if each.media_type.startswith("image/") else "file",
                "data_url": f"{self.url}{BLOBS}/{each.id}/{each.name}",
            }
            for each in entry.files
            if not (each.is_inline and entry.how == "mail")
        ]
        return {"attachments": files} if files else {}

    def add_routes(self, app):
        @app.get(BLOBS + "/{file_id}/{name}")
        async def blob(file_id: int):
            return RedirectResponse(f"/rails/active_storage/disk/{file_id}", 302)

        @app.get("/rails/active_storage/disk/{file_id}")
        async def download(file_id: int):
            return self.download(file_id)

        def authorised(request: Request):
            allowed = ["user-token"] if request.method == "GET" else ["user-token", "bot-token"]
            if request.headers.get("api_access_token") not in allowed:
                raise HTTPException(401)

        routes = APIRouter(dependencies=[Depends(authorised)])

        @routes.get("")
        async def list_conversations(status: str = "open", page: int = 1):
            found = [
                each for each in map(_conversation, self.newest_first()) if each["status"] == status
            ]
            return {"data": {"payload": found[(page - 1) * PAGE : page * PAGE]}}

        @routes.get("/{number}")
        async def show(number: int):
            return _conversation(self.case(number))

        @routes.get("/{number}/messages")
        async def messages(number: int, after: int):
            case = self.case(number)
            later = [
                _message(case, each) | self.attached(each)
                for each in case.entries
                if each.id > after
            ]
            return {"payload": later[:PAGE]}

        @routes.post("/{number}/messages")
        async def post(number: int, body: dict):
            if body["message_type"] != "outgoing" or "source_id" in body:
                raise HTTPException(422)
            case = self.case(number)
            text = body["content"].replace("{{contact.email}}", case.email)
            return _message(
                case, await self.add(case, Entry(next(self.ids), BOT, text, not body["private"]))
            )

        @routes.post("/{number}/toggle_status")
        async def toggle(number: int, body: dict):
            case = self.case(number)
            case.status = body.get("status", "closed" if case.status == "open" else "open")
            return {"payload": {"success": True}}

        @routes.post("/{number}/assignments")
        async def assign(number: int, body: dict):
            self.case(number).team = body["team_id"]
            return {"id": body["team_id"]}

        app.include_router(routes, prefix="/api/v1/accounts/1/conversations")


def _contact(case):
    is_signed_in = case.entries[0].how == "signed_in"
    return {
        "id": 77,
        "email": case.email,
        "identifier": case.email if is_signed_in else "visitor-9",
    }


def _conversation(case):
    return {
        "id": case.id,
        "status": STATUSES.get(case.status, case.status),
        # True even for a typed address: it vouches for the identifier alone.
        "meta": {"sender": _contact(case), "assignee": None, "hmac_verified": True},
        "last_activity_at": int(case.entries[-1].at.timestamp()),
    }


def _message(case, entry):
    staff = {AGENT: {"type": "user", "name": AGENT}, BOT: {"type": "agent_bot"}, TEMPLATE: None}
    attributes = {}
    if entry.by not in staff and entry.how in ("mail", "automatic", "reply_to"):
        attributes["email"] = {
            # Reply-To takes the place of From, and then the true sender is not in the payload.
            "from": [case.email if entry.how == "reply_to" else case.address_of(entry.by)],
            "auto_reply": entry.how == "automatic",
            "text_content": {"quoted": entry.text},
            "html_content": {},
        }
    return {
        "id": entry.id,
        "content": entry.text + "\n> an earlier mail" * bool(attributes) or None,
        "content_attributes": attributes,
        "message_type": 3 if entry.by == TEMPLATE else int(entry.by in staff),
        "private": not entry.public,
        "sender": staff.get(entry.by, _contact(case)),
        "created_at": int(entry.at.timestamp()),
    }
