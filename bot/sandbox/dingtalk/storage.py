"""What is not on the API's host in life: uploads, and the signed links to files."""

import secrets

from fastapi import APIRouter, HTTPException, Request, Response

from bot.sandbox.chat import Json
from bot.sandbox.dingtalk.organisation import Organisation
from bot.sandbox.files import form_in

_LARGEST = 20 * 2**20


def links(org: Organisation) -> APIRouter:
    routes = APIRouter()

    @routes.get("/ddmedia/{signature}.file")
    async def download(request: Request, signature: str) -> Response:
        breaks_the_signature = {"content-type", "authorization", "x-acs-dingtalk-access-token"}
        if signature not in org.links or breaks_the_signature & set(request.headers):
            raise HTTPException(403)
        return Response(org.links[signature].content, media_type="application/octet-stream")

    return routes


def uploads(org: Organisation) -> APIRouter:
    """To be included at the root. As on all of the older API, a refusal comes with HTTP 200."""
    routes = APIRouter()

    @routes.post("/media/upload")
    async def upload(request: Request, access_token: str = "") -> Json:
        if access_token not in org.access_tokens:
            return {"errcode": 40014, "errmsg": "不合法的access_token"}
        if request.query_params.get("type") != "file":
            return {"errcode": 40004, "errmsg": "不合法的媒体文件类型"}
        media = (await form_in(request)).get("media")
        if not (media and media.name and 0 < len(media.content) <= _LARGEST):
            return {"errcode": 40006, "errmsg": "不合法的文件大小"}
        org.uploads[media_id := f"@{secrets.token_hex(8)}"] = media
        return {"errcode": 0, "errmsg": "ok", "type": "file", "media_id": media_id}

    return routes
