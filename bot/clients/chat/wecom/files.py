"""Pictures and files. One comes as a five-minute link with its own key, and leaves in chunks."""

import base64
import hashlib
from urllib.parse import unquote

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.padding import PKCS7

from bot.clients.attachments import FileHosts, ForeignAddress, TooLarge
from bot.clients.chat.wecom.connection import SharedConnection
from bot.clients.chat.wecom.frames import command
from bot.clients.errors import Refused
from db.core.text import storable
from db.tickets.attachments import Attachment, Downloaded

# The bucket is named in full, since anybody can have one at Tencent Cloud.
HOSTS = ("ww-aibot-img-1258476243.cos.ap-guangzhou.myqcloud.com", "*.work.weixin.qq.com")
_PADDED_TO = 32  # bytes, and not AES's own 16
_CHUNK, _LARGEST_UPLOAD = 512 * 1024, 20 * 1024 * 1024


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


async def upload(connection: SharedConnection, name: str, content: bytes) -> str:
    """Returns the id by which a message names it."""
    if len(content) > _LARGEST_UPLOAD:
        raise TooLarge(_LARGEST_UPLOAD)
    starts = range(0, len(content), _CHUNK)
    about = {
        "type": "file",
        "filename": name,
        "total_size": len(content),
        "total_chunks": len(starts),
        "md5": hashlib.md5(content, usedforsecurity=False).hexdigest(),
    }
    begun = {"upload_id": await connection.call(command("aibot_upload_media_init", about))}
    for index, start in enumerate(starts):
        data = base64.b64encode(content[start : start + _CHUNK]).decode()
        chunk = begun | {"chunk_index": index, "base64_data": data}
        await connection.call(command("aibot_upload_media_chunk", chunk))
    if media_id := await connection.call(command("aibot_upload_media_finish", begun)):
        return media_id
    raise Refused("WeCom gave the file no id")
