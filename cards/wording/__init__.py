"""The catalogue of sentences, and the care that users' text needs before it is shown."""

from cards.wording.masking import cut_to_bytes, excerpt, mask_emails, mask_numbers
from cards.wording.phrasebook import Phrasebook

__all__ = ["Phrasebook", "cut_to_bytes", "excerpt", "mask_emails", "mask_numbers"]
