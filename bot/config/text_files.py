"""Text files, as any editor saves them, Excel, Notepad and PowerShell included."""

import math
from pathlib import Path

from charset_normalizer import from_bytes

from db.core.errors import SetupError

# Left to choose among all encodings, it takes a short GBK file for Korean.
_ENCODINGS = ["utf_8", "gb18030", "utf_16"]


def decoded(raw: bytes) -> str | None:
    # No threshold, since ids and figures look like noise to it.
    matches = from_bytes(raw, cp_isolation=_ENCODINGS, threshold=math.inf)
    # Accented letters in UTF-8 are valid GB18030 too, and it may prefer that reading.
    is_utf_8 = b"\x00" not in raw and any("utf_8" in each.could_be_from_charset for each in matches)
    found = matches["utf_8"] if is_utf_8 else matches.best()
    return None if found is None else str(found)


def read_text(path: Path, most_megabytes: int = 64) -> str:
    try:
        if path.stat().st_size > most_megabytes << 20:
            raise SetupError(f"{path} is over {most_megabytes} MB. Split it.")
        text = decoded(path.read_bytes())
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from None
    if text is None:
        raise SetupError(f"{path} is not text that we can read. Save it as UTF-8.")
    return text.replace("\r\n", "\n")
