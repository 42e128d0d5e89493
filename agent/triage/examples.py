"""Files of example messages: a key for each label, and in it one message a line."""

import tomllib
from pathlib import Path
from typing import Literal, get_args

from db.records import Category

OURS = Path(__file__).with_name("examples.toml")

# A refund is told apart more finely than the other categories. Plain "refund" is a question.
Label = (
    Category
    | Literal[
        "refund_demand", "refund_status", "refund_withdrawal", "refund_denial", "double_charge"
    ]
)
LABELS: tuple[Label, ...] = tuple(name for part in get_args(Label) for name in get_args(part))

Example = tuple[str, Label]


def read_examples(path: Path) -> list[Example]:
    """Raises ValueError, saying what is wrong with the file."""
    try:
        written = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot read {path}: {error}") from None
    examples = []
    for label, messages in written.items():
        if label not in LABELS or not isinstance(messages, str | list):
            raise ValueError(f"{path}: {label} should be the messages of one of {LABELS}")
        lines = messages.splitlines() if isinstance(messages, str) else map(str, messages)
        examples += [(line, label) for line in lines if line.strip()]
    return examples
