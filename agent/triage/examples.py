"""Files of example messages: a key for each category, and in it one message a line."""

import tomllib
from pathlib import Path
from typing import cast, get_args

from db.records import Category

OURS = Path(__file__).with_name("examples.toml")

Example = tuple[str, Category]


def read_examples(path: Path) -> list[Example]:
    """Raises ValueError, saying what is wrong with the file."""
    try:
        written = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot read {path}: {error}") from None
    examples = []
    for category, messages in written.items():
        if category not in get_args(Category) or not isinstance(messages, str | list):
            raise ValueError(
                f"{path}: {category} should be the messages of one of {get_args(Category)}"
            )
        lines = messages.splitlines() if isinstance(messages, str) else map(str, messages)
        examples += [(line, cast("Category", category)) for line in lines if line.strip()]
    return examples
