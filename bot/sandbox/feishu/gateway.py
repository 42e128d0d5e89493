"""The stand-in's end of the long connection."""

import json
from contextlib import suppress

from fastapi import APIRouter, Depends, Request, Response, WebSocket, WebSocketDisconnect

from bot.clients.chat.feishu.frames import CONTROL, Frame
from bot.sandbox.chat import Json
from bot.sandbox.feishu.tenant import Tenant

SERVICE = 7
_TIMINGS = {"ReconnectCount": -1, "ReconnectInterval": 1, "ReconnectNonce": 1, "PingInterval": 90}
_TOO_MANY = {
    "handshake-status": "514",
    "handshake-msg": "exceed conn limit",
    "handshake-autherrcode": "1000040350",
}


def gateway(tenant: Tenant) -> APIRouter:
    routes = APIRouter()

    @routes.post("/callback/ws/endpoint", dependencies=[Depends(tenant.faults.outage)])
    async def endpoint(request: Request, body: Json) -> Json:
        if (body.get("AppID"), body.get("AppSecret")) != (tenant.app_id, tenant.app_secret):
            return {"code": 514, "msg": "auth failed"}
        address = f"ws://{request.url.netloc}/feishu-ws?device_id=1&service_id={SERVICE}"
        return {"code": 0, "data": {"URL": address, "ClientConfig": _TIMINGS}}

    @routes.websocket("/feishu-ws")
    async def listen(socket: WebSocket) -> None:
        if len(tenant.sockets.open) >= tenant.most_connections:
            await socket.send_denial_response(Response(status_code=400, headers=_TOO_MANY))
            return
        await socket.accept()
        tenant.sockets.open.append(socket)
        tenant.sockets.opened += 1
        with suppress(WebSocketDisconnect, RuntimeError):
            while True:
                frame = Frame.decode(await socket.receive_bytes())
                if frame.service != SERVICE:
                    await socket.close(1008)
                elif frame.method == CONTROL:
                    timings = json.dumps(_TIMINGS).encode()
                    pong = Frame(CONTROL, {"type": "pong"}, timings, service=SERVICE)
                    await socket.send_bytes(pong.encode())
                elif "biz_rt" in frame.headers:
                    ack = json.loads(frame.payload or b"")
                    tenant.sockets.answered(frame.headers["message_id"], ack)
        tenant.sockets.forget(socket)

    return routes
