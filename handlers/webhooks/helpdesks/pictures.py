"""Which of a post's attachments are pictures that the customer meant to show us."""

from db.tickets.attachments import Attachment, kind_of

_LARGEST_LOGO = 10_000  # bytes


def picture(address: str, name: str | None, media_type: str | None) -> list[Attachment]:
    """None, or one. Its name is not kept: it may hold a personal number."""
    is_one = (media_type or "").startswith("image") or kind_of(name or "") == "picture"
    return [Attachment("picture", {"address": address})] if is_one else []


def is_a_logo(size: int | None, *, is_inline: bool, is_mail: bool, text: str) -> bool:
    """Many a mail has a small picture in its signature, which nobody needs to be told of."""
    return is_mail and is_inline and bool(text.strip()) and 0 < (size or 0) < _LARGEST_LOGO
