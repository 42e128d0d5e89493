import random

# Random, since PostgreSQL would compress a repeated character until it fitted an index.
_TOO_LONG_TO_INDEX = random.Random(1).randbytes(3000).hex()
_ODD = (None, 10**30, -1.5, "", "\x00\ud83d", _TOO_LONG_TO_INDEX, [[]], {"a": 1})


def spoilt(value):
    """Copies of a JSON value, each with one part replaced by something odd."""
    yield from _ODD
    if isinstance(value, dict | list):
        for place, part in value.items() if isinstance(value, dict) else enumerate(value):
            for other in spoilt(part):
                copy = value.copy()
                copy[place] = other
                yield copy
