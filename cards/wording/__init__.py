"""The catalogue of sentences, and the care that users' text needs before it is shown.
The agent may import this part of `cards`."""

from cards.wording.masking import (
    as_written,
    cut_to_bytes,
    excerpt,
    find_numbers,
    inert_cell,
    mask_emails,
    mask_numbers,
)
from cards.wording.phrasebook import Phrasebook

__all__ = [
    "Phrasebook",
    "as_written",
    "cut_to_bytes",
    "excerpt",
    "find_numbers",
    "inert_cell",
    "mask_emails",
    "mask_numbers",
]
