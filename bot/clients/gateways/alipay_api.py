"""Signed calls to Alipay's open platform. Its own SDK is 33 MB and blocks the event loop."""

import hashlib
import json
import re
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import httpx
from cryptography import x509

from bot.clients.errors import OutcomeUnknown, Refused, TryLater, WaitYourTurn
from bot.clients.gateways import rsa
from bot.clients.gateways.gateway import Declined
from bot.clients.http import Http
from bot.config.environment import BaseUrl, Environment, Settings
from db.core.errors import SetupError

_NOT_DEFINITE = ("ACQ.SYSTEM_ERROR", "ACQ.DISCORDANT_REPEAT_REQUEST")
_SUCCESS, _UNAVAILABLE, _RATE_LIMITED = "10000", "20000", "40005"
_ITS_DOMAINS = (".alipay.com", ".alipaydev.com")


class AlipaySettings(Settings):
    alipay_app_id: str
    alipay_private_key_file: Path
    alipay_public_key_file: Path
    alipay_app_cert_file: Path | None = None
    alipay_root_cert_file: Path | None = None
    alipay_base_url: BaseUrl = "https://openapi.alipay.com"


class AlipayApi:
    def __init__(self, env: Environment, http: Http) -> None:
        self._http = http
        self._settings = settings = AlipaySettings.of(env)
        self._ours = rsa.private_key(settings.alipay_private_key_file)
        self._theirs = rsa.public_key(settings.alipay_public_key_file)
        self._certificate_numbers = _certificate_numbers(settings)

    async def call(self, method: str, **content: str) -> dict[str, Any]:
        """The verified answer, if its code is that of success."""
        form = {"biz_content": json.dumps(content, separators=(",", ":"))}
        query = self._certificate_numbers | {
            "app_id": self._settings.alipay_app_id,
            "method": method,
            "charset": "utf-8",
            "sign_type": "RSA2",
            "timestamp": f"{datetime.now(ZoneInfo('Asia/Shanghai')):%Y-%m-%d %H:%M:%S}",
            "version": "1.0",
        }
        signed = "&".join(f"{name}={text}" for name, text in sorted((query | form).items()))
        query["sign"] = rsa.sign(self._ours, signed.encode())
        url = self._settings.alipay_base_url + "/gateway.do"
        response = await self._http.call("Alipay", "POST", url, params=query, data=form)

        answer, is_verified = self._read(response.content, method)
        code = answer.get("code")
        cause = str(answer.get("sub_code") or code or response.status_code)
        if code == _RATE_LIMITED:  # it may come unsigned, and believing it only makes us wait
            raise WaitYourTurn(f"Alipay {cause}")
        if not is_verified:
            raise OutcomeUnknown(f"Alipay {cause}: no answer that we can verify")
        if code == _SUCCESS:
            return answer
        if code == _UNAVAILABLE or cause in _NOT_DEFINITE:
            raise OutcomeUnknown(f"Alipay {cause}")
        if cause == "ACQ.REFUND_CHARGE_ERROR":
            raise TryLater(f"Alipay {cause}")
        raise Declined("Alipay", cause)

    async def download(self, link: str, most_bytes: int) -> bytes:
        """Only from Alipay's own hosts, or from the one that we are set up to call."""
        url, base = httpx.URL(link), httpx.URL(self._settings.alipay_base_url)
        if url.host.endswith(_ITS_DOMAINS):
            # Its links say http, but only TLS vouches for a file that has no signature or hash.
            url = url.copy_with(scheme="https", port=None)
        elif (url.scheme, url.netloc) != (base.scheme, base.netloc):
            raise Refused("Alipay gave a download link to a host that is not its own")
        return await self._http.download("Alipay", str(url), most_bytes)

    def _read(self, body: bytes, method: str) -> tuple[dict[str, Any], bool]:
        """The signature covers the inner object's own bytes, so they are cut out, not rewritten."""
        name = method.replace(".", "_")
        for encoding in ("utf-8", "gb18030"):  # some answers are in GBK, whatever we ask for
            try:
                text = body.decode(encoding)
                whole = json.loads(text)
            except ValueError:
                continue
            if start := re.search(rf'"({name}|error)_response"\s*:\s*(?=\{{)', text):
                answer, end = json.JSONDecoder().raw_decode(text, start.end())
                signed = text[start.end() : end].encode(encoding)
                return answer, rsa.is_signed(self._theirs, signed, str(whole.get("sign")))
        return {}, False


def _certificate_numbers(settings: AlipaySettings) -> dict[str, str]:
    """An app in certificate mode names its own certificate and Alipay's roots in every call."""
    ours, roots = settings.alipay_app_cert_file, settings.alipay_root_cert_file
    if ours and roots:
        return {
            "app_cert_sn": _number_of(rsa.certificates(ours)[0]),
            "alipay_root_cert_sn": "_".join(map(_number_of, rsa.certificates(roots))),
        }
    if ours or roots:
        raise SetupError("Set both ALIPAY_APP_CERT_FILE and ALIPAY_ROOT_CERT_FILE, or neither.")
    return {}


def _number_of(certificate: x509.Certificate) -> str:
    name = f"{certificate.issuer.rfc4514_string()}{certificate.serial_number}"
    return hashlib.md5(name.encode(), usedforsecurity=False).hexdigest()
