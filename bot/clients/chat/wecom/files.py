"""Pictures and files. Each link lasts five minutes, and has a key of its own."""

import base64
from urllib.parse import unquote

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.padding import PKCS7

from bot.clients.attachments import FileHosts, ForeignAddress, TooLarge
from bot.clients.errors import Refused
from db.core.text import storable
from db.tickets.attachments import Attachment, Downloaded

# The bucket is named in full, since anybody can have one at Tencent Cloud.
HOSTS = ("ww-aibot-img-1258476243.cos.ap-guangzhou.myqcloud.com", "*.work.weixin.qq.com")
_PADDED_TO = 32  # bytes, and not AES's own 16


async def fetch(hosts: FileHosts, attachment: Attachment, most_bytes: int) -> Downloaded:
    try:
        file = await hosts.get(attachment.handle["url"], most_bytes + _PADDED_TO)
    except ForeignAddress:
        raise
    except TooLarge:
        raise TooLarge(most_bytes) from None
    except Refused as refusal:
        raise Refused(f"{refusal}. Its links last five minutes, so send it again") from None
    content = decrypted(file.content, attachment.handle["aeskey"])
    if len(content) > most_bytes:
        raise TooLarge(most_bytes)
    return Downloaded(storable(unquote(file.name)), content)


def decrypted(body: bytes, aeskey: str) -> bytes:
    try:
        key = base64.b64decode(aeskey + "==")  # it may lack its padding
        cipher = Cipher(algorithms.AES256(key), modes.CBC(key[:16])).decryptor()
        unpadder = PKCS7(_PADDED_TO * 8).unpadder()
        return unpadder.update(cipher.update(body) + cipher.finalize()) + unpadder.finalize()
    except ValueError:
        raise Refused("WeCom's key does not open it") from None
