"""A stand-in Zendesk."""

import base64
import hmac
import html
import secrets

from fastapi import Depends, HTTPException, Request
from fastapi.responses import JSONResponse

from tests.support.helpdesks.desk import AGENT, BOT, CUSTOMER, USER_IDS, Desk, Entry, now

PAGE = 2  # so that paging is always exercised
# `trusted` comes only with flags, so an ordinary comment has neither.
FLAGS = {"typed": 3, "automatic": 4, "doubtful": 15}


class Zendesk(Desk):
    name = "zendesk"
    shows_identities = True

    def settings(self):
        return {
            "ZENDESK_BASE_URL": self.url,
            "ZENDESK_CLIENT_ID": "client",
            "ZENDESK_CLIENT_SECRET": "client-secret",
            "ZENDESK_WEBHOOK_SECRET": self.secret,
            "ZENDESK_GROUP_ID": "5",
        }

    def sign(self, body):
        stamp = f"{now():%Y-%m-%dT%H:%M:%SZ}"
        digest = hmac.digest(self.secret.encode(), stamp.encode() + body, "sha256")
        return {
            "X-Zendesk-Webhook-Signature-Timestamp": stamp,
            "X-Zendesk-Webhook-Signature": base64.b64encode(digest).decode(),
        }

    def event(self, case, entry):
        author = {"id": str(_user_id(case, entry.by)), "is_staff": entry.by in (AGENT, BOT)}
        comment = {"id": str(entry.id), "body": entry.text, "is_public": entry.public}
        is_first = entry is case.entries[0]
        return {
            "type": f"zen:event-type:ticket.{'created' if is_first else 'comment_added'}",
            "detail": {"id": str(case.id), "status": case.status.upper(), "tags": None},
            "event": {} if is_first else {"comment": comment | {"author": author}},
        }

    def attached(self, entry, with_inline):
        return [
            {
                "content_url": f"{self.url}/attachments/token/{each.id}/?name={each.name}",
                "file_name": each.name,
                "content_type": each.media_type,
                "size": len(each.content),
                "inline": each.is_inline,
            }
            for each in entry.files
            if with_inline or not each.is_inline
        ]

    def add_routes(self, app):
        self.tokens = set()

        def authorised(request: Request):
            if request.headers.get("authorization", "").removeprefix("Bearer ") not in self.tokens:
                raise HTTPException(401)

        signed_in = [Depends(authorised)]

        @app.post("/oauth/tokens")
        async def issue_token(body: dict):
            expected = ("client_credentials", "client", "client-secret")
            if (body["grant_type"], body["client_id"], body["client_secret"]) != expected:
                raise HTTPException(401)
            self.tokens.add(token := secrets.token_hex(8))
            return {"access_token": token, "token_type": "bearer"}

        @app.get("/api/v2/tickets", dependencies=signed_in)
        async def list_tickets(request: Request, sort: str):
            assert sort == "-updated_at"
            return _page("tickets", list(map(_ticket, self.newest_first())), request)

        @app.get("/api/v2/tickets/{number}", dependencies=signed_in)
        async def show(number: int):
            case = self.case(number)
            return {"ticket": _ticket(case), "users": [_user(case, CUSTOMER)]}

        @app.get("/api/v2/tickets/{number}/comments", dependencies=signed_in)
        async def comments(
            request: Request, number: int, include: str, include_inline_images: bool = False
        ):
            case = self.case(number)
            users = [_user(case, who) for who in {each.by for each in case.entries}]
            found = [
                _comment(case, entry) | {"attachments": self.attached(entry, include_inline_images)}
                for entry in case.entries
            ]
            return _page("comments", found, request) | {include: users}

        @app.get("/attachments/token/{file_id}/", dependencies=signed_in)
        async def download(file_id: int):
            return self.download(file_id)

        @app.get("/api/v2/users/{number}/identities", dependencies=signed_in)
        async def identities(number: int):
            if not self.shows_identities:
                raise HTTPException(403)
            (case,) = [each for each in self.cases.values() if _user_id(each, CUSTOMER) == number]
            return {
                "identities": [
                    {"type": "phone_number", "value": "+8613800000000", "verified": True},
                    {"type": "email", "value": "their.own@example.net", "verified": True},
                    {"type": "email", "value": case.email, "verified": case.is_confirmed},
                ]
            }

        @app.put("/api/v2/tickets/{number}", dependencies=signed_in)
        async def update(number: int, body: dict):
            case, changes, events = self.case(number), body["ticket"], [{"id": 1, "type": "Change"}]
            if case.status == "closed":
                details = {"status": [{"description": "Status: closed prevents ticket update"}]}
                return JSONResponse({"error": "RecordInvalid", "details": details}, 422)
            case.status = changes.get("status", case.status)
            case.team = changes.get("group_id", case.team)
            if comment := changes.get("comment"):
                text = comment["body"].replace("{{ticket.requester.email}}", case.email)
                entry = await self.add(case, Entry(next(self.ids), BOT, text, comment["public"]))
                events.append({"id": entry.id, "type": "Comment"})
            return {"ticket": _ticket(case), "audit": {"events": events}}


def _page(name, items, request):
    start = int(request.query_params.get("page[after]", 0))
    meta = {"has_more": start + PAGE < len(items), "after_cursor": str(start + PAGE)}
    return {name: items[start : start + PAGE], "meta": meta}


def _ticket(case):
    return {
        "id": case.id,
        "subject": None,
        "status": case.status,
        "requester_id": _user_id(case, CUSTOMER),
        "updated_at": case.entries[-1].at,
    }


def _user(case, who):
    role = "agent" if who in (AGENT, BOT) else "end-user"
    return {
        "id": _user_id(case, who),
        "name": who,
        "email": case.address_of(who),
        "role": role,
        "verified": True,  # of any one identity, such as their phone
    }


def _user_id(case, who):
    return USER_IDS[who] + case.id * 1000 * (who == CUSTOMER)


def _metadata(flag):
    doubts = {"flags": [flag], "flags_options": {str(flag): {"trusted": True}}, "trusted": True}
    return {"system": {}, "custom": {}} | (doubts if flag else {})


def _comment(case, entry):
    return {
        "id": entry.id,
        "author_id": _user_id(case, entry.by),
        "public": entry.public,
        "body": entry.text,
        "html_body": f'<div class="zd-comment"><p>{html.escape(entry.text)}</p></div>',
        "metadata": _metadata(FLAGS.get(entry.how)),
        "via": {"channel": "email" if entry.how in ("mail", "automatic") else "web"},
        "created_at": entry.at,
    }
