"""A stand-in Zammad."""

import hmac
import html

from fastapi import APIRouter, Depends, HTTPException, Request

from tests.support.helpdesks.desk import AGENT, BOT, USER_IDS, Desk, Entry

PAGE = 2


class Zammad(Desk):
    name = "zammad"

    def settings(self):
        return {
            "ZAMMAD_BASE_URL": self.url,
            "ZAMMAD_TOKEN": "agent-token",
            "ZAMMAD_WEBHOOK_SECRET": self.secret,
            "ZAMMAD_GROUP": "5",
        }

    def sign(self, body):
        return {"X-Hub-Signature": "sha1=" + hmac.digest(self.secret.encode(), body, "sha1").hex()}

    def event(self, case, entry):
        ticket = _ticket(case) | {
            "customer": {"id": case.id, "email": case.email, "verified": True}
        }
        return {"ticket": ticket, "article": _article(case, entry)}

    def add_routes(self, app):
        def authorised(request: Request):
            if request.headers.get("authorization") != "Token token=agent-token":
                raise HTTPException(401)

        routes = APIRouter(dependencies=[Depends(authorised)])

        @routes.get("/tickets/search")
        async def search(query: str, sort_by: str, order_by: str, expand: bool, page: int):
            assert (sort_by, order_by) == ("updated_at", "desc")
            return list(map(_ticket, self.newest_first()))[(page - 1) * PAGE : page * PAGE]

        @routes.get("/tickets/{number}")
        async def show(number: int, expand: bool):
            return _ticket(self.case(number))

        @routes.get("/users/{number}")
        async def user(number: int):
            return {"id": number, "email": self.case(number).email}

        @routes.get("/ticket_articles/by_ticket/{number}")
        async def articles(number: int):
            return [_article(self.case(number), each) for each in self.case(number).entries]

        @routes.get("/ticket_attachment/{number}/{article}/{file_id}")
        async def download(number: int, article: int, file_id: int):
            entries = self.case(number).entries
            if (article, file_id) not in [(e.id, each.id) for e in entries for each in e.files]:
                raise HTTPException(403)
            return self.download(file_id)

        @routes.post("/ticket_articles", status_code=201)
        async def post(body: dict):
            case, is_mailed = self.case(body["ticket_id"]), body.get("type") == "email"
            if is_mailed and body.get("to") != case.email:
                raise HTTPException(422)
            # What reaches the customer is decided by the type alone, whatever `internal` says.
            entry = Entry(next(self.ids), BOT, body["body"], public=is_mailed)
            return _article(case, await self.add(case, entry))

        @routes.put("/tickets/{number}")
        async def update(number: int, body: dict):
            case = self.case(number)
            case.status, case.team = body["state"], int(body.get("group", 0)) or case.team
            return _ticket(case)

        app.include_router(routes, prefix="/api/v1")


def _ticket(case):
    return {
        "id": case.id,
        "title": None,
        "state": case.status,
        "article_ids": [each.id for each in case.entries],
        "customer_id": case.id,
        "customer": case.email,
        "updated_at": case.entries[-1].at.isoformat(),
    }


def _attachment(file):
    headers = {"Mime-Type": file.media_type} | ({"Content-ID": "a@b"} if file.is_inline else {})
    size = str(len(file.content))
    return {"id": file.id, "filename": file.name, "size": size, "preferences": headers}


def _article(case, entry):
    is_staff = entry.by in (AGENT, BOT)
    history = '<span class="js-signatureMarker"></span><blockquote>an earlier mail</blockquote>'
    # A picture that is pasted on the web is in the body only, as in some releases.
    pasted = [each for each in entry.files if each.is_inline and entry.how != "mail"]
    path = f"/api/v1/ticket_attachment/{case.id}/{entry.id}"
    history = "".join(f'<img src="{path}/{each.id}?view=inline">' for each in pasted) + history
    return {
        "attachments": [_attachment(each) for each in entry.files if each not in pasted],
        "id": entry.id,
        "type": "email" if entry.how in ("mail", "automatic") else "web",
        "sender": "Agent" if is_staff else "Customer",
        "internal": not entry.public,
        "from": f"{entry.by} <{case.address_of(entry.by)}>",
        "content_type": "text/plain" if is_staff else "text/html",
        "body": entry.text if is_staff else f"<div>{html.escape(entry.text)}</div>{history}",
        "preferences": {"is-auto-response": entry.how == "automatic"},
        "created_by_id": case.id if entry.by == "customer" else USER_IDS[entry.by],
        "origin_by_id": None,
        "created_at": entry.at.isoformat(),
    }
