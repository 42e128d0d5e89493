class SetupError(Exception):
    """Something the operator has to change. The message says what, and is shown as it is."""


def is_a_reset(error: AttributeError) -> bool:
    """On uvloop, this is how httpx meets a connection that is reset as soon as it is accepted."""
    return error.name == "getpeername"
