from dataclasses import dataclass
from typing import Literal

from db.records import Category

Want = Literal[
    "refund",  # asks for money back
    "refund_hint",  # reports a double charge, or wonders aloud, without asking
    "refund_question",
    "refund_status",
    "withdrawal",
    "choice",  # answers our question about which invoice
    "person",
    "help",  # anything else
]


@dataclass(frozen=True, slots=True)
class Intent:
    category: Category
    want: Want
    text: str  # the normalised words that express it
