"""Tells a file's kind from its bytes, since names lie, and names the cause if it cannot be read."""

import asyncio
import logging
import re
from dataclasses import replace
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from supportpilot.desks.contracts.files import pdf, word
from supportpilot.desks.contracts.text import Contract, Unreadable

log = logging.getLogger(__name__)

_LARGEST_MIB = 15  # so that it can be sent back with its comments
_LARGEST_UNPACKED, _LARGEST_XML, _MOST_PARTS = 80 << 20, 20 << 20, 2000
# WPS leaves these behind. Word passes over them, and python-docx does if they are external.
_LINK_TO_NO_PART = re.compile(
    rb'<Relationship(?![^<>]*TargetMode)(?=[^<>]*Target="(?:(?:\.\./)?NULL"|#))'
)
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED_OFFICE = "EncryptedPackage".encode("utf-16-le")


async def read(content: bytes) -> Contract:
    """Raises Unreadable."""
    if len(content) > _LARGEST_MIB << 20:
        raise Unreadable("too_large", megabytes=_LARGEST_MIB)
    if not content:
        raise Unreadable("empty")
    if content.startswith(b"PK"):
        return await asyncio.to_thread(_read_word, content)
    if content.startswith(_OLD_OFFICE):
        raise Unreadable("encrypted" if _ENCRYPTED_OFFICE in content else "old_word")
    if b"%PDF-" in content[:1024]:
        word_file, unread = await pdf.as_word(content)
        contract = await asyncio.to_thread(word.read, word_file)
        return replace(contract, unread=unread)
    raise Unreadable("other_kind")


def _read_word(content: bytes) -> Contract:
    try:
        return word.read(_unpacked(content))
    except Unreadable:
        raise
    except Exception as error:  # the libraries have no one error for a broken file
        log.info("A Word file could not be read: %s", type(error).__name__)
        raise Unreadable("damaged") from None


def _unpacked(content: bytes) -> bytes:
    """The same archive, uncompressed. No part is unpacked past the size that it declares."""
    result = BytesIO()
    with ZipFile(BytesIO(content)) as archive, ZipFile(result, "w") as copy:
        parts = archive.infolist()
        if any(each.flag_bits & 1 for each in parts):
            raise Unreadable("encrypted")
        if not any(each.filename.startswith("word/") for each in parts):
            raise Unreadable("other_kind")
        if any(each.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for each in parts):
            raise Unreadable("damaged")
        size = sum(each.file_size for each in parts)
        xml = sum(each.file_size for each in parts if each.filename.endswith((".xml", ".rels")))
        if len(parts) > _MOST_PARTS or size > _LARGEST_UNPACKED or xml > _LARGEST_XML:
            raise Unreadable("unpacks_too_large")
        for each in parts:
            with archive.open(each) as part:
                data = part.read(each.file_size)
            if each.filename.endswith(".rels"):
                data = _LINK_TO_NO_PART.sub(rb'\g<0> TargetMode="External"', data)
            copy.writestr(each.filename, data)
    return result.getvalue()
