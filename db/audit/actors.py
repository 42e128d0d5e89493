"""Who did something."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Actor:
    """A member of staff, and the account through which they acted, such as `feishu:ou_1`."""

    name: str
    account: str
    # If they acted outside the chat. Their chat account still says who they are.
    via: Literal["api", "console", "mcp"] | None = None
