"""The long connection, as WeCom serves it: one for each robot, and the newest wins."""

import secrets
import time
from contextlib import suppress

from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from bot.sandbox.chat import BOT, Json
from bot.sandbox.wecom import files
from bot.sandbox.wecom.organisation import Organisation, WeComMessage
from bot.sandbox.wecom.rules import NOT_VALID, Refusal, checked_card, content_of, require

PATH = "/wecom"
_LIMITS = {60: 30, 3600: 1000}  # for each chat: in so many seconds, so many messages


def gateway(org: Organisation) -> APIRouter:
    routes = APIRouter()
    routes.get(files.PATH + "/{file_id}")(org.files.get)

    @routes.websocket(PATH)
    async def serve(socket: WebSocket) -> None:
        if org.faults.down:
            await socket.close()
            return
        await socket.accept()
        with suppress(WebSocketDisconnect, RuntimeError):  # the latter, once we have closed it
            while True:
                await _answer(org, socket, await socket.receive_json())
        org.sockets.forget(socket)

    return routes


async def evict(org: Organisation) -> None:
    """As when another program subscribes."""
    event = {"msgtype": "event", "event": {"eventtype": "disconnected_event"}}
    headers = {"req_id": secrets.token_hex(8)}
    while org.sockets.open:
        socket = org.sockets.open.pop()
        org.evictions += 1
        with suppress(WebSocketDisconnect, RuntimeError):
            await socket.send_json(
                {"cmd": "aibot_event_callback", "headers": headers, "body": event}
            )
            await socket.close()


async def _answer(org: Organisation, socket: WebSocket, frame: Json) -> None:
    code, words, count = 0, "ok", len(org.task_ids)
    body = None
    try:
        body = await _carry_out(
            org, socket, frame["cmd"], frame["headers"]["req_id"], frame.get("body", {})
        )
    except Refusal as refusal:
        code, words = refusal.code, str(refusal)
    except (AttributeError, KeyError, TypeError) as error:
        code, words = NOT_VALID, f"invalid request: {error!r}"
    org.commands.append((frame.get("cmd", ""), code))
    if org.faults.answers_to_lose and len(org.task_ids) > count:  # a card is there, unconfirmed
        org.faults.answers_to_lose -= 1
        await org.sockets.drop()
        return
    result = {"headers": frame.get("headers"), "errcode": code, "errmsg": words}
    await socket.send_json(result | ({"body": body} if body else {}))


async def _carry_out(
    org: Organisation, socket: WebSocket, name: str, request_id: str, body: Json
) -> Json | None:
    if name == "aibot_subscribe":
        is_known = (body["bot_id"], body["secret"]) == (org.bot_id, org.secret)
        require(is_known, 853000, "invalid bot_id or secret")
        require(socket is not org.socket, NOT_VALID, "already subscribed")
        await evict(org)
        org.callbacks.clear()  # whether they outlive a connection is not known
        org.sockets.open.append(socket)
        org.sockets.opened += 1
        return None
    require(socket is org.socket, 846609, "aibot websocket not subscribed")
    callback = org.callbacks.get(request_id)
    match name:
        case "ping":
            pass
        case "aibot_upload_media_init" | "aibot_upload_media_chunk" | "aibot_upload_media_finish":
            return org.files.upload(name.rpartition("_")[2], body)
        case "aibot_send_msg":
            is_direct = body.get("chat_type") == 1
            require(is_direct or body["chatid"] in org.chats, 93006, "invalid chatid")
            _post(org, f"user:{body['chatid']}" if is_direct else body["chatid"], body)
        case "aibot_respond_msg" if callback and not callback.card:
            _post(org, callback.chat_id, body)
        case "aibot_respond_update_msg" if (
            callback and callback.card and not callback.update.done()
        ):
            in_time = time.monotonic() - callback.at <= org.seconds_to_update
            require(in_time, 846604, "websocket request expired")
            _update(callback.card, body)
            callback.update.set_result(body)
        case "aibot_respond_msg" | "aibot_respond_update_msg":
            raise Refusal(846605, "invalid req_id")
        case _:
            raise Refusal(NOT_VALID, "unknown cmd")
    return None


def _post(org: Organisation, chat_id: str, body: Json) -> None:
    file = org.files.media[body["file"]["media_id"]] if body.get("msgtype") == "file" else None
    content = {"text": file.name} if file else content_of(body)
    if org.codes_to_give and (code := org.codes_to_give.pop(0)):
        raise Refusal(code, "as the test asked")
    require(chat_id in org.heard_in, 846607, "aibot send msg frequency limit exceeded")
    for seconds, most in _LIMITS.items() if org.is_rate_limited else ():
        ours = (each for each in org.everything_in(chat_id) if each.sender == BOT)
        has_room = sum(time.time() - each.sent_at < seconds for each in ours) < most
        require(has_room, 846607, "aibot send msg frequency limit exceeded")
    if task_id := content.get("task_id"):
        require(task_id not in org.task_ids, 42014, "taskid has existed")
        org.task_ids.add(task_id)
    org.add(WeComMessage(chat_id, BOT, content, file=file))


def _update(message: WeComMessage, body: Json) -> None:
    require(body["response_type"] == "update_template_card", NOT_VALID, "invalid response_type")
    card = checked_card(body["template_card"])
    require(card["task_id"] == message.content["task_id"], 42014, "another task_id")
    if users := body.get("userids"):
        message.copies |= dict.fromkeys(users, card)
    else:
        message.content = card
        message.copies.clear()
