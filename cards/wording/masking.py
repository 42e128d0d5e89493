"""Hides personal numbers and addresses before a group, a log or a model sees them."""

import re

_PLAIN = str.maketrans("０１２３４５６７８９＋－Ｘｘ\u3000", "0123456789+-Xx ")

# Fenced by lookarounds, since \b does not fire between a digit and a Chinese character.
_NUMBER = re.compile(
    r"""(?<!\d)(?:
        \d{6}[ -]?\d{8}[ -]?\d{3}[\dXx]                         # identity card
      | \d{4}(?:[ -]\d{4}){3}(?:[ -]?\d{1,3})?                  # bank card, in fours
      | \d{4}[ -]\d{6}[ -]\d{5}                                 # American Express
      | (?:(?:\+|00)?86[ -]?)?1[3-9]\d[ .-]?\d{4}[ .-]?\d{4}    # mainland mobile
      | \d{13,19}                                               # bank card, in one piece
      | \(?0\d{2,3}[) -]{0,2}\d{3,4}[ -]?\d{4}                  # landline
      | \+\d(?:[ ().-]{0,2}\d){7,14}                            # international
      | \(?\d{3}[) .-]{1,2}\d{3}[ .-]\d{4}                      # North American
    )(?!\d)""",
    re.VERBOSE | re.ASCII,
)
_MASKED = re.compile(r"\*{4}\w{4}")
_EMAIL = re.compile(r"(?<![\w.+-])(\w)[\w.+-]{0,63}@(?=[\w-]{1,63}\.\w)", re.ASCII)
# What Excel would run, or round, or strip the zeros from, or take for a date.
_NOT_LEFT_ALONE = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]|(?:0\d+|\d{12,}|\d+[-/eE]\d+)$")


def find_numbers(text: str) -> list[tuple[int, int]]:
    """Where each phone, identity or bank card number begins and ends."""
    return [found.span() for found in _NUMBER.finditer(text.translate(_PLAIN))]


def mask_numbers(text: str) -> str:
    """Phone, identity and bank card numbers keep their last four characters."""
    parts, position = [], 0
    # The translation keeps every character's place, so the rest of the text stays as written.
    for found in _NUMBER.finditer(text.translate(_PLAIN)):
        parts += [text[position : found.start()], "****", re.sub(r"\W", "", found[0])[-4:]]
        position = found.end()
    return "".join(parts) + text[position:]


def as_written(quoted: str | None, written: str) -> str | None:
    """What a model quotes, as the text has it: with the numbers that the model saw masked."""
    if not (quoted and quoted.strip()):
        return None
    parts = map(re.escape, _MASKED.split(quoted.strip()))
    found = re.search(r"[+(\d][-\d ().]{5,25}[\dxX]".join(parts), written, re.IGNORECASE)
    return found[0] if found else None


def mask_emails(text: str) -> str:
    """A tenant's data-leak filter can refuse a whole message for one plain address."""
    return _EMAIL.sub(r"\1***@", text)


def excerpt(text: str, limit: int = 600) -> str:
    """Somebody's words, fit to be shown in a group."""
    # Masked before it is cut, or the cut could leave half a number that no longer looks like one.
    masked = mask_emails(mask_numbers(text.strip()[: limit * 4]))
    return masked if len(masked) <= limit else masked[: limit - 1] + "…"


def inert_cell(text: str) -> str:
    """For a CSV file."""
    return f"'{text}" if _NOT_LEFT_ALONE.match(text) else text


def cut_to_bytes(text: str, limit: int) -> str:
    """Platforms count in bytes of UTF-8, of which a Chinese character takes three."""
    raw = text.encode()
    return text if len(raw) <= limit else raw[: max(limit - 3, 0)].decode(errors="ignore") + "…"
