"""WeCom's file store: no token, a key for each link, and five minutes to fetch it."""

import base64
import secrets
import time
from dataclasses import dataclass, field
from urllib.parse import quote

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from fastapi import HTTPException, Response

from bot.sandbox.chat import Json

PATH = "/wecom/files"


@dataclass
class FileStore:
    lifetime: float = 300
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
