from cards.wording import Phrasebook

_BAD_INPUT = ("no_reason", "no_reason_to_lower", "not_an_amount", "not_lower", "no_question")


class Refusal(Exception):
    """A decision that changes nothing. `why` names both the toast and the audit row's cause."""

    def __init__(self, why: str, role: str = "") -> None:
        super().__init__(why)
        self.why = why
        self.role = role

    def worded(self, say: Phrasebook) -> str:
        return say(f"toast.{self.why}", role=say.term("role", self.role))

    @property
    def status(self) -> int:
        """As HTTP has it."""
        is_too_late = self.why in ("already_decided", "expired", "cannot_retry")
        return 409 if is_too_late else 422 if self.why in _BAD_INPUT else 403
