"""WeCom's file store: a key and five minutes for each link, and uploads in chunks."""

import base64
import hashlib
import secrets
import time
from dataclasses import dataclass, field
from urllib.parse import quote

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from fastapi import HTTPException, Response

from bot.sandbox.chat import Json
from bot.sandbox.files import ChatFile
from bot.sandbox.wecom.rules import NOT_VALID, require

PATH = "/wecom/files"


@dataclass
class FileStore:
    lifetime: float = 300
    media: dict[str, ChatFile] = field(default_factory=dict)  # uploaded, by their ids
    _uploads: dict[str, tuple[Json, dict[int, bytes]]] = field(default_factory=dict)
    _files: dict[str, tuple[bytes, str, float]] = field(default_factory=dict)

    def put(self, own_url: str, content: bytes, name: str) -> Json:
        """What a message says of it."""
        key, file_id = secrets.token_bytes(32), secrets.token_hex(8)
        padding = 32 - len(content) % 32
        cipher = Cipher(algorithms.AES(key), modes.CBC(key[:16])).encryptor()
        body = cipher.update(content + bytes([padding]) * padding) + cipher.finalize()
        self._files[file_id] = body, name or f"{file_id}.png", time.monotonic()
        aeskey = base64.b64encode(key).decode().rstrip("=")
        return {"url": f"{own_url}{PATH}/{file_id}", "aeskey": aeskey}

    async def get(self, file_id: str) -> Response:
        if file_id not in self._files:
            raise HTTPException(404)
        body, name, since = self._files[file_id]
        if time.monotonic() - since > self.lifetime:
            raise HTTPException(403)
        disposition = f'attachment; filename="{quote(name)}"'
        return Response(body, headers={"content-disposition": disposition})

    def upload(self, step: str, body: Json) -> Json:
        """The body of its result."""
        if step == "init":
            is_allowed = 5 <= body["total_size"] <= 20 * 2**20 and body["total_chunks"] <= 100
            require(is_allowed and body["type"] == "file", NOT_VALID, "invalid file")
            self._uploads[upload_id := secrets.token_hex(8)] = body, {}
            return {"upload_id": upload_id}
        about, chunks = self._uploads[body["upload_id"]]
        if step == "chunk":
            chunk = chunks[body["chunk_index"]] = base64.b64decode(body["base64_data"])
            require(len(chunk) <= 512 * 1024, NOT_VALID, "chunk too large")
            return {}
        content = b"".join(chunks[index] for index in range(about["total_chunks"]))
        found = len(content), hashlib.md5(content, usedforsecurity=False).hexdigest()
        require(found == (about["total_size"], about["md5"]), NOT_VALID, "incomplete file")
        self.media[media_id := secrets.token_hex(8)] = ChatFile(about["filename"], content)
        return {"type": "file", "media_id": media_id}
