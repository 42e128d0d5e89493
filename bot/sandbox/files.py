"""Pictures and files in the stand-in chats."""

from dataclasses import dataclass
from email import policy
from email.parser import BytesParser

from fastapi import Request


@dataclass(frozen=True, slots=True)
class ChatFile:
    name: str  # a picture has none
    content: bytes


async def form_in(request: Request) -> dict[str, ChatFile]:
    """The parts of a multipart form. One that is not a file has no name."""
    head = f"content-type: {request.headers.get('content-type')}\r\n\r\n".encode()
    form = BytesParser(policy=policy.HTTP).parsebytes(head + await request.body())
    parts = {}
    for part in form.iter_parts():
        if isinstance(content := part.get_payload(decode=True), bytes):
            field = part.get_param("name", header="content-disposition")
            parts[str(field)] = ChatFile(part.get_filename(""), content)
    return parts
