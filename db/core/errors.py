class SetupError(Exception):
    """Something the operator has to change. The message says what, and is shown as it is."""
