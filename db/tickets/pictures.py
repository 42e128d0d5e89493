"""What we keep of a message's pictures. It is stored as JSON, so a new field needs a default."""

from dataclasses import dataclass
from typing import Literal

from db.tickets.attachments import Attachment, Failure

Unread = Literal["no_model", "model_failed", "not_png_or_jpeg", "left_to_people"] | Failure


@dataclass(frozen=True, slots=True)
class Picture:
    to_fetch: Attachment | None = None  # only until a worker has tried to read it
    text: str = ""  # a model's description, masked. It is the sender's word, and proves nothing
    claims_a_payment: bool = False  # which only a person can check
    unread: Unread = "left_to_people"  # why it has no text, if it has none
    detail: str = ""  # more on that, for staff
    link: str = ""  # where staff can open it

    @property
    def gist(self) -> str:
        """A description begins with one line on what the picture shows."""
        return self.text.partition("\n")[0][:200]
