"""The demo's page: it shows what the stand-ins hold, and acts through them."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from bot.sandbox.chat import ChatMessage
from bot.sandbox.world import FINANCE, SUPPORT, Sandbox
from handlers import api, console
from handlers.console.rendering import see_other, set_cookie
from handlers.console.visitors import SESSION_COOKIE
from handlers.context import Context
from handlers.http import access


class TicketPost(BaseModel):
    sender: str
    text: str
    ticket_id: str | None = None


class MentionPost(BaseModel):
    user_id: str
    chat_id: str
    text: str
    thread_id: str | None = None


class ClickPost(BaseModel):
    user_id: str
    message_id: str
    label: str
    form: dict[str, str] = {}


def _as_json(message: ChatMessage) -> dict[str, Any]:
    drawn = ("id", "root_id", "sender", "content", "copies")
    return {name: value for name, value in vars(message).items() if name in drawn}


def mount(sandbox: Sandbox, context: Context) -> None:
    config, sample = context.config(), sandbox.sample
    say, routes = config.say, APIRouter(prefix="/sandbox")
    platform = sandbox.platform_of(SUPPORT)

    def everything_in(chat_id: str) -> list[ChatMessage]:
        return [*sandbox.wecom.everything_in(chat_id)] or sandbox.chat(chat_id)

    def find(message_id: str | None) -> ChatMessage | None:
        messages = everything_in(SUPPORT) + everything_in(FINANCE)
        return next((each for each in messages if each.id == message_id), None)

    @routes.get("/setup")
    async def setup() -> dict[str, Any]:
        return {
            "language": config.language,
            "platform": platform,
            "company": config.company,
            "words": say.section("sandbox")
            | {"write_as_staff": say(f"sandbox.staff_at_{sample.name}")},
            "chats": {"support": SUPPORT, "finance": FINANCE},
            "people": [
                {
                    "id": person.ids["feishu"],
                    "id_here": person.ids[platform],
                    "name": person.name,
                    "roles": say.listing(say.term("role", role) for role in person.roles),
                }
                for person in config.people
            ],
            "customers": {row[sample.known_by]: row["name"] for row in sample.rows("customers")},
            "examples": [
                {"label": say(f"sandbox.example_{name}"), **example._asdict()}
                for name, example in sample.examples.items()
            ],
        }

    @routes.get("/state")
    async def state() -> dict[str, Any]:
        return {
            "tickets": list(sandbox.tickets.tickets.values()),
            "support": list(map(_as_json, everything_in(SUPPORT))),
            "finance": list(map(_as_json, everything_in(FINANCE))),
            "direct": [
                _as_json(each)
                for each in sandbox.dingtalk.messages.values()
                if each.chat_id.startswith("user:")
            ],
            "payouts": list(sandbox.billing.payouts.values()),
            "actions": list(sandbox.billing.actions.values()),
        }

    @routes.post("/tickets")
    async def write(post: TicketPost) -> dict[str, str]:
        return {"id": (await sandbox.tickets.write(post.sender, post.text, post.ticket_id)).id}

    @routes.post("/mentions")
    async def mention(post: MentionPost) -> dict[str, str]:
        thread = find(post.thread_id)
        message = await sandbox.mention(post.user_id, post.chat_id, post.text, thread)
        return {"id": message.id}

    @routes.post("/clicks")
    async def click(post: ClickPost) -> dict[str, Any]:
        card = find(post.message_id)
        if card is None or not card.has_button(post.label):
            raise HTTPException(409, say("toast.already_decided"))
        return await sandbox.click(post.user_id, card, post.label, post.form)

    @routes.get("/console")
    async def open_console(request: Request, user_id: str = "ou_amy", page: str = "") -> Response:
        if (person := config.person("feishu", user_id)) is None:
            raise HTTPException(404)
        async with context.db.transaction() as conn:
            session = await access.open_session(conn, person)
        response = see_other(f"/console/{page}".rstrip("/"))
        set_cookie(
            request, response, SESSION_COOKIE, session, int(access.SESSION_LIFE.total_seconds())
        )
        return response

    sandbox.app.state.context = context
    sandbox.app.include_router(console.router)
    sandbox.app.get("/api/v1/docs")(api.docs)
    sandbox.app.get("/api/v1/openapi.json")(api.openapi)
    sandbox.app.include_router(routes)
    sandbox.app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
