"""The stand-in's end of the long connection."""

import json
from contextlib import suppress

from fastapi import APIRouter, Depends, Request, WebSocket, WebSocketDisconnect

from bot.sandbox.chat import Json
from bot.sandbox.feishu.frames import Frame
from bot.sandbox.feishu.tenant import Tenant

_TIMINGS = {"ReconnectCount": -1, "ReconnectInterval": 1, "ReconnectNonce": 1, "PingInterval": 90}


def gateway(tenant: Tenant) -> APIRouter:
    routes = APIRouter()

    @routes.post("/callback/ws/endpoint", dependencies=[Depends(tenant.faults.outage)])
    async def endpoint(request: Request, body: Json) -> Json:
        if (body.get("AppID"), body.get("AppSecret")) != (tenant.app_id, tenant.app_secret):
            return {"code": 514, "msg": "auth failed"}
        address = f"ws://{request.url.netloc}/feishu-ws?device_id=1&service_id=7"
        return {"code": 0, "data": {"URL": address, "ClientConfig": _TIMINGS}}

    @routes.websocket("/feishu-ws")
    async def listen(socket: WebSocket) -> None:
        await socket.accept()
        tenant.sockets.open.append(socket)
        tenant.sockets.opened += 1
        with suppress(WebSocketDisconnect, RuntimeError):
            while True:
                frame = Frame.decode(await socket.receive_bytes())
                if frame.method == 0:
                    pong = Frame(0, {"type": "pong"}, json.dumps(_TIMINGS).encode())
                    await socket.send_bytes(pong.encode())
                else:
                    tenant.sockets.answered(
                        frame.headers["message_id"], json.loads(frame.payload or b"")
                    )
        tenant.sockets.forget(socket)

    return routes
