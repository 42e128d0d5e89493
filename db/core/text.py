import re
from typing import Any

# PostgreSQL stores neither. A lone surrogate is usually an emoji that somebody cut in half.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: Any) -> Any:
    """Text with what cannot be stored replaced. Any other value is passed through."""
    return _UNSTORABLE.sub("\ufffd", text) if isinstance(text, str) else text
