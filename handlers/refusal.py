class Refusal(Exception):
    """A click that changes nothing. `why` names both the toast and the audit row's cause."""

    def __init__(self, why: str, role: str = "") -> None:
        super().__init__(why)
        self.why = why
        self.role = role
