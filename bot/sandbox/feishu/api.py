"""The stand-in's REST API. It refuses what Feishu refuses, with Feishu's codes."""

import json
import re
import secrets
import time
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Query, Request, Response
from fastapi.responses import JSONResponse

from bot.sandbox.chat import BOT
from bot.sandbox.feishu import card_rules
from bot.sandbox.feishu.card_rules import Json
from bot.sandbox.feishu.tenant import FeishuMessage, Tenant
from bot.sandbox.files import ChatFile, form_in

_LARGEST = {"text": 150 * 1024, "interactive": 30 * 1024}
_CONTACT_DETAILS = re.compile(r"(?<![\d\w])1[3-9]\d{9}(?![\d\w])|\w@\w+\.\w", re.ASCII)
_DAY = 24 * 3600
_NO_REPLY_TO = {
    "hidden": (230050, "The message is invisible to the operator."),
    "system": (230054, "This operation is not supported for this message type."),
    "self_destructing": (230111, "Action unavailable as the message will self-destruct soon."),
}


class Refusal(Exception):
    def __init__(self, code: int, msg: str) -> None:
        self.body = {"code": code, "msg": msg}


def create_api(tenant: Tenant) -> FastAPI:
    """To be mounted at /open-apis."""
    api = FastAPI(openapi_url=None, dependencies=[Depends(tenant.faults.outage)])

    async def authorised(request: Request) -> None:
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if token not in tenant.access_tokens:
            raise Refusal(99991663 if token else 99991661, "Invalid access token")
        if not tenant.is_app_enabled:
            raise Refusal(99991662, "The app is disabled.")
        needed = "im:message:readonly" if request.method == "GET" else "im:message:send_as_bot"
        needed = "im:resource" if request.url.path.endswith("/im/v1/files") else needed
        if "/im/" in request.url.path and needed not in tenant.scopes:
            raise Refusal(
                99991672,
                f"Access denied. One of the following scopes is required: [im:message, {needed}]",
            )

    signed_in = [Depends(authorised)]

    @api.exception_handler(Refusal)
    async def refuse(request: Request, refusal: Refusal) -> JSONResponse:
        tenant.refusals.append(refusal.body)
        return JSONResponse(refusal.body, 400, {"x-tt-logid": secrets.token_hex(8)})

    @api.post("/auth/v3/tenant_access_token/internal")
    async def issue_token(body: Json) -> Json:
        if (body.get("app_id"), body.get("app_secret")) != (tenant.app_id, tenant.app_secret):
            return {"code": 10014, "msg": "app secret invalid"}
        token = f"t-{secrets.token_hex(16)}"
        tenant.access_tokens.add(token)
        return {"code": 0, "msg": "ok", "tenant_access_token": token, "expire": 7200}

    @api.get("/bot/v3/info", dependencies=signed_in)
    async def bot_info() -> Json:
        return {
            "code": 0,
            "msg": "ok",
            "bot": {"open_id": tenant.bot_id, "app_name": "SupportPilot"},
        }

    @api.post("/im/v1/messages", dependencies=signed_in)
    async def send(body: Json, receive_id_type: str = "") -> Json:
        if receive_id_type == "open_id" and body.get("receive_id", "").startswith("ou_"):
            tenant.chats.add(direct := f"user:{body['receive_id']}")
            return _post(tenant, body, direct, None)
        if receive_id_type != "chat_id":
            raise Refusal(230001, "invalid receive_id_type")
        if body.get("receive_id") in tenant.connection_groups and body.get("msg_type") != "text":
            raise Refusal(230054, "This type of message is unavailable in the connection group.")
        return _post(tenant, body, body.get("receive_id", ""), None)

    @api.post("/im/v1/messages/{message_id}/reply", dependencies=signed_in)
    async def reply(message_id: str, body: Json) -> Json:
        parent = _existing(tenant, message_id)
        if parent.state in _NO_REPLY_TO:
            raise Refusal(*_NO_REPLY_TO[parent.state])
        if parent.chat_id in tenant.connection_groups and body.get("msg_type") != "text":
            raise Refusal(*_NO_REPLY_TO["system"])
        if parent.state == "aggregated" and body.get("reply_in_thread"):
            raise Refusal(230072, "Aggregated messages do not support reply in thread.")
        return _post(tenant, body, parent.chat_id, parent.root_id or parent.id)

    @api.get("/im/v1/messages/{message_id}", dependencies=signed_in)
    async def read(message_id: str) -> Json:
        message = _existing(tenant, message_id)
        if message.state == "hidden":
            raise Refusal(*_NO_REPLY_TO["hidden"])
        if not message.is_direct and "im:message.group_msg" not in tenant.scopes:
            raise Refusal(
                230027, "Lack of necessary permissions, ext=need scope: im:message.group_msg"
            )
        app = {"sender_type": "app", "id": tenant.app_id}
        item = {
            "msg_type": "interactive" if message.is_card else "text",
            "sender": app
            if message.sender == BOT
            else {"sender_type": "user", "id": message.sender},
            "body": {"content": json.dumps(message.content)},
        }
        return {"code": 0, "msg": "success", "data": {"items": message.items or [item]}}

    @api.get("/im/v1/messages/{message_id}/resources/{key}", dependencies=signed_in)
    async def download(
        message_id: str, key: str, kind: Annotated[str, Query(alias="type")] = ""
    ) -> Response:
        message = _existing(tenant, message_id)
        if message.file is None or key != message.file_key:
            raise Refusal(234003, "File not in message.")
        if kind != ("file" if message.file.name else "image"):
            raise Refusal(234001, "Invalid request param.")
        if message.state == "confidential":
            raise Refusal(
                234038, "Do not allow downloading of message resources in restricted mode."
            )
        return Response(message.file.content, media_type="application/octet-stream")

    @api.post("/im/v1/files", dependencies=signed_in)
    async def upload(request: Request) -> Json:
        form = await form_in(request)
        if form.keys() != {"file_type", "file_name", "file"} or not form["file"].name:
            raise Refusal(234001, "Invalid request param.")
        if not (content := form["file"].content):
            raise Refusal(234010, "File's size can't be 0.")
        if len(content) > 30 * 2**20:
            raise Refusal(234006, "The file size exceed the max value.")
        key = f"file_v3_{secrets.token_hex(8)}"
        tenant.uploads[key] = ChatFile(form["file_name"].content.decode(), content)
        return {"code": 0, "msg": "success", "data": {"file_key": key}}

    @api.patch("/im/v1/messages/{message_id}", dependencies=signed_in)
    async def update(message_id: str, body: Json) -> Json:
        message, card = _existing(tenant, message_id), _content(tenant, body, "interactive")
        if time.time() - message.sent_at > 14 * _DAY:
            raise Refusal(230031, "the message is too old to update")
        if message.clicks_in_flight:
            raise Refusal(230099, "ErrCode: 11310; ErrMsg: card action is lock")
        if not all(each.get("config", {}).get("update_multi") for each in (message.content, card)):
            raise Refusal(230001, "both cards need update_multi")
        message.content = card
        return {"code": 0, "msg": "success", "data": {}}

    return api


def _post(tenant: Tenant, body: Json, chat_id: str, root_id: str | None) -> Json:
    uuid = body.get("uuid", "")
    if len(uuid) > 50:
        raise Refusal(230001, "uuid is over 50 characters")
    if chat_id not in tenant.chats:
        raise Refusal(230002, "Bot/User can NOT be out of the chat.")
    message = tenant.by_uuid.get(uuid) if uuid else None
    if message is None or time.time() - message.sent_at > 3600:
        file = _uploaded(tenant, body) if body.get("msg_type") == "file" else None
        content = {"text": file.name} if file else _content(tenant, body, body.get("msg_type"))
        if tenant.is_rate_limited and _is_too_soon(tenant, chat_id):
            raise Refusal(230020, "This operation triggers the frequency limit.")
        message = tenant.by_uuid[uuid] = tenant.add(
            FeishuMessage(chat_id, BOT, content, root_id, file=file)
        )
    tenant.faults.maybe_lose_answer()
    return {"code": 0, "msg": "success", "data": {"message_id": message.id, "chat_id": chat_id}}


def _uploaded(tenant: Tenant, body: Json) -> ChatFile:
    if file := tenant.uploads.get(json.loads(body["content"]).get("file_key")):
        return file
    raise Refusal(230001, "the file_key is not of a file that this app has uploaded")


def _is_too_soon(tenant: Tenant, chat_id: str) -> bool:
    ours = [each for each in tenant.chat(chat_id) if each.sender == BOT]
    return len(ours) >= 5 and time.time() - ours[-5].sent_at < 1


def _existing(tenant: Tenant, message_id: str) -> FeishuMessage:
    if message_id not in tenant.messages:
        raise Refusal(230011, "The message was withdrawn.")
    if tenant.messages[message_id].state == "deleted":
        raise Refusal(230110, "Action unavailable as the message has been deleted.")
    return tenant.messages[message_id]


def _content(tenant: Tenant, body: Json, kind: Any) -> Json:
    serialised = body.get("content")
    if kind not in _LARGEST or not isinstance(serialised, str):
        raise Refusal(230001, "content must be a JSON string of a known msg_type")
    if len(serialised.encode()) > _LARGEST[kind]:
        raise Refusal(230025, "The length of the message content reaches its limit.")
    if _CONTACT_DETAILS.search(serialised):
        raise Refusal(230028, "The messages do NOT pass the audit.")
    if any(word in serialised for word in tenant.banned_words):
        raise Refusal(230022, "The content of the message contains sensitive information.")
    content: Json = json.loads(serialised)
    if kind == "interactive":
        try:
            card_rules.check(content)
        except card_rules.BadCard as fault:
            raise Refusal(230099, str(fault)) from None
    elif card_rules.mentions_everyone(content["text"]):
        raise Refusal(230018, "@all is not allowed in this chat")
    return content
