"""Signed calls to WeChat Pay's API v3, as a direct merchant. Its maker has no Python SDK."""

import base64
import json
import secrets
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from pydantic import Field, HttpUrl

from bot.clients.errors import OutcomeUnknown, Refused, WaitYourTurn
from bot.clients.gateways import rsa
from bot.clients.gateways.gateway import Declined
from bot.clients.http import Http, json_of
from bot.config.environment import BaseUrl, Environment, Settings
from db.core.errors import SetupError


class WeChatSettings(Settings):
    wechat_mch_id: str
    wechat_serial_no: str
    wechat_private_key_file: Path
    wechat_public_key_id: str | None = None
    wechat_public_key_file: Path | None = None
    wechat_platform_certs_file: Path | None = None
    wechat_api_v3_key: str = Field(repr=False, min_length=32, max_length=32)
    wechat_notify_url: HttpUrl | None = None
    wechat_base_url: BaseUrl = "https://api.mch.weixin.qq.com"


class WeChatApi:
    def __init__(self, env: Environment, http: Http) -> None:
        self._http = http
        self.settings = WeChatSettings.of(env)
        self._ours = rsa.private_key(self.settings.wechat_private_key_file)
        self._theirs = _keys_by_serial(self.settings)

    async def call(self, method: str, path: str, content: object = None) -> dict[str, Any]:
        """The verified answer, if it is a success. `path` includes the query."""
        body = "" if content is None else json.dumps(content)
        url, headers = self.settings.wechat_base_url + path, self.headers_for(method, path, body)
        response = await self._http.call("WeChat Pay", method, url, content=body, headers=headers)
        answer = json_of(response)
        code = str(answer.get("code", response.status_code))
        if code == "FREQUENCY_LIMITED":  # believing it unsigned only makes us wait
            raise WaitYourTurn(f"WeChat Pay {code}")
        if response.is_server_error or not self._is_theirs(response.headers, response.content):
            raise OutcomeUnknown(f"WeChat Pay {code}: no answer that we can verify")
        if not response.is_success:
            raise Declined("WeChat Pay", code, str(answer.get("message", "")))
        return answer

    async def download(self, link: str, most_bytes: int) -> bytes:
        """Only the link's path is used, so that a signed request goes to no other host."""
        parts = urlsplit(link)
        if not parts.path.startswith("/v3/"):
            raise Refused("WeChat Pay gave a download link that is not a part of its API")
        path = f"{parts.path}?{parts.query}"
        url, headers = self.settings.wechat_base_url + path, self.headers_for("GET", path)
        return await self._http.download("WeChat Pay", url, most_bytes, headers=headers)

    def headers_for(self, method: str, path: str, body: str = "") -> dict[str, str]:
        settings, stamp, nonce = self.settings, int(time.time()), secrets.token_hex(16)
        signature = rsa.sign(self._ours, f"{method}\n{path}\n{stamp}\n{nonce}\n{body}\n".encode())
        return {
            "authorization": f'WECHATPAY2-SHA256-RSA2048 mchid="{settings.wechat_mch_id}",'
            f'nonce_str="{nonce}",timestamp="{stamp}",serial_no="{settings.wechat_serial_no}",'
            f'signature="{signature}"',
            "accept": "application/json",
            "content-type": "application/json",
            "wechatpay-serial": next(iter(self._theirs)),
        }

    def open_notification(self, headers: Mapping[str, str], body: bytes) -> dict[str, Any]:
        """Raises ValueError if it is not authentic."""
        if not self._is_theirs(headers, body):
            raise ValueError("neither WECHAT_PUBLIC_KEY_FILE nor WECHAT_PLATFORM_CERTS_FILE fits")
        sealed = json.loads(body)["resource"]
        try:
            plain = AESGCM(self.settings.wechat_api_v3_key.encode()).decrypt(
                sealed["nonce"].encode(),
                base64.b64decode(sealed["ciphertext"]),
                (sealed.get("associated_data") or "").encode(),
            )
        except InvalidTag:
            raise ValueError("it is not encrypted with WECHAT_API_V3_KEY") from None
        return dict(json.loads(plain))

    def _is_theirs(self, headers: Mapping[str, str], body: bytes) -> bool:
        stamp, nonce = headers.get("wechatpay-timestamp", ""), headers.get("wechatpay-nonce", "")
        key = self._theirs.get(headers.get("wechatpay-serial", ""))
        return (
            key is not None
            and stamp.isdecimal()
            and abs(int(time.time()) - int(stamp[:12])) < 300
            and rsa.is_signed(
                key,
                f"{stamp}\n{nonce}\n".encode() + body + b"\n",
                headers.get("wechatpay-signature", ""),
            )
        )


def _keys_by_serial(settings: WeChatSettings) -> dict[str, RSAPublicKey]:
    """Several are valid while one replaces another. Each answer names the one that signed it."""
    keys = {}
    if settings.wechat_public_key_id and settings.wechat_public_key_file:
        keys[settings.wechat_public_key_id] = rsa.public_key(settings.wechat_public_key_file)
    if settings.wechat_platform_certs_file:
        for certificate in rsa.certificates(settings.wechat_platform_certs_file):
            if isinstance(key := certificate.public_key(), RSAPublicKey):
                keys[f"{certificate.serial_number:040X}"] = key
    if not keys:
        raise SetupError(
            "Set WECHAT_PUBLIC_KEY_ID and WECHAT_PUBLIC_KEY_FILE, or WECHAT_PLATFORM_CERTS_FILE."
        )
    return keys
