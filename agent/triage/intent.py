from dataclasses import dataclass
from typing import Literal

from db.records import Category

Want = Literal[
    "refund",  # asks for money back
    "refund_hint",  # reports a double charge without asking for anything
    "refund_question",
    "refund_status",
    "withdrawal",
    "choice",  # answers our question about which invoice
    "person",
    "not_helped",  # our last answer did not work
    "help",  # anything else
]

SURE_ENOUGH = 0.5


@dataclass(frozen=True, slots=True)
class Intent:
    category: Category
    want: Want
    text: str  # the normalised words that express it
    confidence: float = 0.95
    layer: Literal["rules", "classifier", "model"] = "rules"

    @property
    def is_sure(self) -> bool:
        return self.confidence >= SURE_ENOUGH

    def __str__(self) -> str:
        return f"{self.category} ({self.want}), {self.confidence:.0%} by {self.layer}"
