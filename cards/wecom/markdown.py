"""Markdown, which is the only text that a smart robot can send. Each message ends in a code."""

import base64
import hashlib
import re
from collections.abc import Iterator, Sequence

from cards.card import Card, Fact
from cards.wording import cut_to_bytes

_LARGEST = 20_000  # bytes, of 20,480: the rest is for the code
_LONGEST_LINE = 4000  # characters, which fit in a message whatever they are
_LONGEST_FACT = 6000  # bytes, unless it is vital
_NEW_LINE = "  \n"

# No escape is documented. With these swapped, nobody can make a link, a picture or a tag.
# Round brackets and "!" are markup only beside square ones, so they can stay.
_MARKUP, _HARMLESS = "<>[]*`|~\\_#", "＜＞［］＊｀｜～＼＿＃"
_SWAP, _SWAP_BACK = str.maketrans(_MARKUP, _HARMLESS), str.maketrans(_HARMLESS, _MARKUP)
# "_" and "#" stay inside a word, where they are no markup: people copy ids and addresses.
_ACTIVE = re.compile(r"[<>\[\]*`|~\\]|(?<![A-Za-z0-9_=/-])_+|(?<!\S)#+")
_RULE = re.compile(r"[-=][-=\s]*")  # alone on a line, it would make a heading of the one above
_CODE = re.compile(r"#([A-Z2-7]{6})\s*\Z")


def code_for(key: str) -> str:
    """A quote has no id, so this is printed in what we send and read back from it."""
    return base64.b32encode(hashlib.sha256(key.encode()).digest()).decode()[:6]


def read_back(quote: str) -> tuple[str, str]:
    """The code that a quoted message ends in, if any, and its words as we had them."""
    found = _CODE.search(quote[-100:])
    words = quote.rpartition("#")[0] if found else quote
    return found[1] if found else "", words.replace(_NEW_LINE, "\n").translate(_SWAP_BACK).strip()


def text(content: str, code: str) -> str:
    lines = _NEW_LINE.join(map(_inert, content.splitlines()))
    return f"{cut_to_bytes(lines, _LARGEST)}\n\n#{code}"


def about(card: Card, facts: Sequence[Fact], code: str) -> list[str]:
    """These facts under the card's title, in as many messages as it takes."""
    title = f"**{cut_to_bytes(one_line(card.title), 1000)}**"
    lines = [cut_to_bytes(one_line(card.subtitle), 1000)] if card.subtitle else []
    lines += [line for fact in facts for line in _lines(fact)]
    if card.link:
        lines.append(card.link.markdown)
    messages = [title]
    for line in lines:
        if len(f"{messages[-1]}{_NEW_LINE}{line}".encode()) > _LARGEST:
            messages.append(title)
        messages[-1] += f"{_NEW_LINE}{line}"
    return [f"{message.rstrip()}\n\n#{code}" for message in messages]


def one_line(content: str) -> str:
    # A bare address would turn into a link, right above a button that pays.
    return _inert(" ".join(content.split())).replace("://", "：//")


def _lines(fact: Fact) -> Iterator[str]:
    """A text of several lines is set off as a quote, so that none can pass for a fact of ours."""
    label = f"**{cut_to_bytes(one_line(fact.label), 300)}** " if fact.label.strip() else ""
    content = fact.text if fact.is_vital else cut_to_bytes(fact.text, _LONGEST_FACT)
    lines = [
        line[start : start + _LONGEST_LINE]
        for line in map(one_line, content.splitlines())
        for start in range(0, len(line), _LONGEST_LINE)
    ]
    if len(lines) <= 1:
        yield label + "".join(lines)
        return
    if label:
        yield label.rstrip()
    yield from (f"> {line}" for line in lines)
    yield ""  # which ends the quote


def _inert(line: str) -> str:
    line = line.strip()
    if _RULE.fullmatch(line):
        return line.replace("-", "－").replace("=", "＝")
    return _ACTIVE.sub(lambda found: found[0].translate(_SWAP), line)
