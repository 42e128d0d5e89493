"""Files of example messages: a key for each label, and in it one message a line."""

import tomllib
from collections.abc import Collection
from pathlib import Path

from db.tickets.turns import Category

# Each label, and the category that it belongs to. Plain "refund" is a question about the rules.
LABELS: dict[str, Category] = {
    "refund": "refund",
    "refund_demand": "refund",
    "refund_again": "refund",
    "refund_amount": "refund",
    "refund_quote": "refund",
    "refund_status": "refund",
    "refund_why": "refund",
    "refund_withdrawal": "refund",
    "double_charge": "refund",
    "refund_denial": "other",
    "refund_elsewhere": "other",
    "billing": "billing",
    "my_total": "billing",
    "my_renewal": "billing",
    "my_invoices": "billing",
    "my_plan": "billing",
    "my_failed_payment": "billing",
    "invoice": "invoice",
    "bug": "bug",
    "account": "account",
    "other": "other",
    "off_topic": "other",
    "vague": "other",
    "news": "other",
    "not_helped": "other",
    "complaint": "complaint",
    "person": "complaint",
    "chitchat": "chitchat",
    "greeting": "chitchat",
    "thanks": "chitchat",
    "goodbye": "chitchat",
    "acknowledgement": "chitchat",
    "waiting": "chitchat",
    "never_mind": "chitchat",
    "yes": "chitchat",
    "no": "chitchat",
}

Example = tuple[str, str]  # a message and its label


def read_examples(path: Path, labels: Collection[str] = LABELS) -> list[Example]:
    """Raises ValueError, saying what is wrong with the file."""
    try:
        written = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot read {path}: {error}") from None
    examples = []
    for label, messages in written.items():
        if label not in labels or not isinstance(messages, str | list):
            raise ValueError(f"{path}: {label} should be the messages of one of {tuple(labels)}")
        lines = messages.splitlines() if isinstance(messages, str) else map(str, messages)
        examples += [(line, label) for line in lines if line.strip()]
    return examples
