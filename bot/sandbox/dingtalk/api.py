"""The stand-in's REST API and Stream. It refuses what DingTalk refuses, with DingTalk's codes."""

import json
import secrets
from contextlib import suppress

from fastapi import Depends, FastAPI, Request, WebSocket, WebSocketDisconnect
from fastapi.responses import JSONResponse

from bot.sandbox.chat import BOT, Json
from bot.sandbox.dingtalk import storage
from bot.sandbox.dingtalk.organisation import (
    BUTTONS_TEMPLATE,
    FORM_TEMPLATE,
    DingTalkMessage,
    Organisation,
)
from bot.sandbox.files import ChatFile


class Refusal(Exception):
    def __init__(self, code: str, status: int = 400) -> None:
        self.code = code
        self.status = status


def create_api(org: Organisation) -> FastAPI:
    """To be mounted at /v1.0."""
    api = FastAPI(openapi_url=None, dependencies=[Depends(org.faults.outage)])

    async def authorised(request: Request) -> None:
        if request.headers.get("x-acs-dingtalk-access-token") not in org.access_tokens:
            raise Refusal("InvalidAuthentication")
        if len(org.counted_calls) >= org.quota:
            raise Refusal("Forbidden.AccessDenied.ApiCountLimitForOrg", 403)
        org.counted_calls.append(request.url.path)

    counted = [Depends(authorised)]
    api.include_router(storage.links(org))

    @api.exception_handler(Refusal)
    async def refuse(request: Request, refusal: Refusal) -> JSONResponse:
        body = {"code": refusal.code, "message": "refused", "requestid": secrets.token_hex(8)}
        return JSONResponse(body, refusal.status)

    @api.post("/oauth2/accessToken")
    async def issue_token(body: Json) -> Json:
        _check_credentials(org, body.get("appKey"), body.get("appSecret"))
        org.access_tokens.add(token := secrets.token_hex(16))
        return {"accessToken": token, "expireIn": 7200}

    @api.post("/robot/groupMessages/send", dependencies=counted)
    async def send_to_group(body: Json) -> Json:
        if body["openConversationId"] not in org.chats:
            raise Refusal("invalid.openConversationId")
        return _send(org, body, body["openConversationId"])

    @api.post("/robot/oToMessages/batchSend", dependencies=counted)
    async def send_to_person(body: Json) -> Json:
        (user_id,) = body["userIds"]
        return _send(org, body, f"user:{user_id}") | {"invalidStaffIdList": []}

    @api.post("/robot/sendBySession")
    async def reply(body: Json, session: str) -> Json:
        if session not in org.sessions:
            return {"errcode": 300001, "errmsg": "session 不存在"}
        if _is_banned(org, body):
            return {"errcode": 430104, "errmsg": "unsafe"}
        org.add(DingTalkMessage(org.sessions[session], BOT, {"text": body["text"]["content"]}))
        return {"errcode": 0, "errmsg": "ok"}

    @api.post("/robot/messageFiles/download", dependencies=counted)
    async def link_to_file(request: Request, body: Json) -> Json:
        if not (body.get("robotCode") and body.get("downloadCode")):
            raise Refusal("invalidParameter.robotCode.empty")
        if body["robotCode"] != org.client_id:
            raise Refusal("invalidParameter.robotCode.auth")
        if body["downloadCode"] not in org.download_codes:
            raise Refusal("invalidParameter.robotCode.downloadCode")
        org.links[signature := secrets.token_hex(8)] = org.download_codes[body["downloadCode"]]
        host = org.links_begin or f"http://{request.url.netloc}"
        return {"downloadUrl": f"{host}/v1.0/ddmedia/{signature}.file"}

    @api.post("/card/callbacks/register", dependencies=counted)
    async def register(body: Json) -> Json:
        if body["callbackRouteKey"] in org.routes and not body.get("forceUpdate"):
            raise Refusal("param.callbackRouteKeyExist", 500)
        org.routes[body["callbackRouteKey"]] = body
        return {"success": True, "result": {"callbackUrl": body["callbackUrl"]}}

    @api.post("/card/instances/createAndDeliver", dependencies=counted)
    async def create_and_deliver(body: Json) -> Json:
        _create(org, body)
        return {"success": True, "result": {"deliverResults": _deliver(org, body)}}

    @api.post("/card/instances/deliver", dependencies=counted)
    async def deliver(body: Json) -> Json:
        return {"success": True, "result": _deliver(org, body)}

    @api.put("/card/instances", dependencies=counted)
    async def update(body: Json) -> Json:
        card = org.cards.get(body["outTrackId"])
        if card is None:
            raise Refusal("param.cardNotExist")
        if not card.clicks_in_flight:  # or the answer to the click overwrites it
            apply_update(org, card, body)
        return {"success": True, "result": True}

    @api.post("/gateway/connections/open")
    async def open_stream(request: Request, body: Json) -> Json:
        _check_credentials(org, body.get("clientId"), body.get("clientSecret"))
        org.stream_tickets.add(ticket := f"a+b/{secrets.token_hex(8)}=")
        return {"endpoint": f"ws://{request.url.netloc}/v1.0/connect", "ticket": ticket}

    @api.websocket("/connect")
    async def listen(socket: WebSocket, ticket: str) -> None:
        if ticket not in org.stream_tickets:
            return await socket.close()
        org.stream_tickets.remove(ticket)
        await socket.accept()
        org.sockets.open.append(socket)
        org.sockets.opened += 1
        with suppress(WebSocketDisconnect, RuntimeError):
            while True:
                ack = await socket.receive_json()
                org.sockets.answered(ack["headers"]["messageId"], ack)
        return org.sockets.forget(socket)

    return api


def apply_update(org: Organisation, card: DingTalkMessage, update: Json) -> None:
    by_key = update.get("cardUpdateOptions", {}).get("updateCardDataByKey")
    card.content = (card.content if by_key else {}) | _variables(org, update)


def _check_credentials(org: Organisation, client_id: object, secret: object) -> None:
    if (client_id, secret) != (org.client_id, org.client_secret):
        raise Refusal("invalidClientIdOrSecret")


def _is_banned(org: Organisation, value: object) -> bool:
    return any(word in json.dumps(value, ensure_ascii=False) for word in org.banned_words)


def _send(org: Organisation, body: Json, chat_id: str) -> Json:
    parameters = body["msgParam"]
    is_valid = isinstance(parameters, str) and len(parameters.encode()) <= 15000
    if not is_valid or body["robotCode"] != org.client_id:
        raise Refusal("invalidParameter")
    if _is_banned(org, parameters):
        raise Refusal("contain.notAllowed.text")
    match body["msgKey"], json.loads(parameters):
        case "sampleText", {"content": text}:
            message = DingTalkMessage(chat_id, BOT, {"text": text})
        case "sampleFile", {"mediaId": media, "fileName": name, "fileType": _} if (
            media in org.uploads
        ):
            file = ChatFile(name, org.uploads[media].content)
            message = DingTalkMessage(chat_id, BOT, {"text": name}, file=file)
        case _:
            raise Refusal("invalidParameter")
    return {"processQueryKey": org.add(message).carrier_id}


def _variables(org: Organisation, body: Json) -> Json:
    variables: Json = body["cardData"]["cardParamMap"]
    if not all(isinstance(each, str) and len(each.encode()) <= 1024 for each in variables.values()):
        raise Refusal("param.cardDataInvalid")
    if _is_banned(org, variables):
        raise Refusal("param.contentUnsafe")
    return variables


def _create(org: Organisation, body: Json) -> None:
    if body["cardTemplateId"] not in (BUTTONS_TEMPLATE, FORM_TEMPLATE):
        raise Refusal("param.templateNotExist")
    if body["outTrackId"] in org.cards:
        raise Refusal("param.cardAlreadyExist")
    route_key = body["callbackRouteKey"] if body["callbackType"] == "HTTP" else None
    space = body.get("imGroupOpenSpaceModel") or body.get("imRobotOpenSpaceModel")
    if not space or len(body["outTrackId"]) > 100 or route_key not in (None, *org.routes):
        raise Refusal("invalidParameter")
    if _is_banned(org, space):
        raise Refusal("param.contentUnsafe")
    card = DingTalkMessage(
        "", BOT, _variables(org, body), id=body["outTrackId"], route_key=route_key
    )
    card.may_show = body.get("cardAtUserIds", [])
    card.push_text = space.get("notification", {}).get("alertContent", card.push_text)
    card.preview = space.get("lastMessageI18n", {})
    org.cards[card.id] = card


def _deliver(org: Organisation, body: Json) -> list[Json]:
    kind, _, space = body["openSpaceId"].removeprefix("dtv1.card//").partition(".")
    if kind == "IM_GROUP" and space not in org.chats:
        raise Refusal("param.openSpaceIdInvalid")
    if org.deliveries_to_fail:
        org.deliveries_to_fail -= 1
        return [{"spaceId": space, "success": False, "errorMsg": "spaces of card is empty"}]
    card = org.cards[body["outTrackId"]]
    card.chat_id = space if kind == "IM_GROUP" else f"user:{space}"
    card.calls_on = list(body.get("imGroupOpenDeliverModel", {}).get("atUserIds", ()))
    org.add(card)
    org.faults.maybe_lose_answer()
    return [{"spaceId": space, "success": True, "carrierId": card.carrier_id}]
