"""What a sender wrote this time, apart from the earlier mail that they quote."""

import re
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile

from agent.language import mail_headers
from agent.language.html import is_html, lines_of
from agent.language.signature import split_signature
from agent.language.text import LONGEST_READ

LONGEST_QUOTE = 4000  # characters

_LONGEST_HEADER = 9  # lines
_NARROWEST_WRAP, _WIDEST_WRAP = 70, 80  # the columns at which mail clients break a line

_QUOTE_MARK = re.compile(r"[ \t]{0,8}[>＞](?![_.﹏]{1,3}[<＜]|[<=]|:\()")  # ">_<" is a face
_MORE_THAN = re.compile(r"[ \t]{0,8}[>＞][$¥€£]?\d")
_QUOTE_MARKS = re.compile(r"^[ \t>＞]+", re.MULTILINE)
_ONLY_A_GREETING = re.compile(
    r"(?i)(?:(?:hi|hello|hey|dear|good (?:morning|afternoon|evening))"
    r"(?: (?:there|all|team|support|sir|madam)){0,2}|(?:客服)?[你您]们?好)?[\s,.!:，。！：]*+"
)
_SENTENCE_ENDS = (".", "!", "?", ":", "。", "！", "？", "：")


@dataclass(frozen=True, slots=True)
class Mail:
    new: str  # as written, without the signature
    quoted: str  # the earlier mail with its header, without quote marks
    signature: str  # with any legal footer
    is_edge_clear: bool  # False if `new` may still hold earlier mail


def read_mail(body: str) -> Mail:
    """Takes plain text or HTML. A chat message comes out whole."""
    text, html_signature = _plain_text(body)
    lines = mail_headers.on_their_own_lines(text).split("\n")
    marked = _marked_lines(lines)
    cut = _cut(lines, marked)
    is_own = [n not in marked and n not in cut.headers for n in range(len(lines))]
    own = [line for n, line in enumerate(lines[: cut.history]) if is_own[n]]
    quoted = [line for n, line in enumerate(lines) if n >= cut.history or not is_own[n]]
    new, signature = split_signature(own)
    is_clear = not (cut.is_doubtful or _has_lost_marks(lines[: cut.history], marked))

    # With nothing said above it, the request is somewhere in the history, where no mark shows it.
    if _ONLY_A_GREETING.fullmatch(new):
        under = [line for n, line in enumerate(lines) if n >= cut.history and is_own[n]]
        if rest := "\n".join(under).strip():
            new, is_clear = f"{new}\n\n{rest}".strip(), False
    return Mail(
        new=new,
        quoted=_QUOTE_MARKS.sub("", "\n".join(quoted)).strip()[:LONGEST_QUOTE],
        signature=f"{signature}\n{html_signature}".strip(),
        is_edge_clear=is_clear,
    )


def unquoted(body: str) -> str:
    """All of the message, with its quote marks taken off."""
    return _QUOTE_MARKS.sub("", body[:LONGEST_READ]).strip()


def _plain_text(body: str) -> tuple[str, str]:
    """The text with its quotes marked as in plain mail, and a signature that HTML declares."""
    if not is_html(body):
        return re.sub(r"\r\n?", "\n", body[:LONGEST_READ]), ""
    parts, signature = [], []
    for kind, group in groupby(lines_of(body), key=lambda line: line[0]):
        text = "\n".join(line for _, line in group)
        if kind == "signature":
            signature.append(text)
        elif kind == "quoted":
            # Shortened, so that a long quote leaves room for an answer underneath.
            parts.append(("> " + text.replace("\n", "\n> "))[:LONGEST_QUOTE])
        else:
            parts.append(text)
    return "\n\n".join(parts)[:LONGEST_READ], "\n".join(signature)[:LONGEST_QUOTE]


def _marked_lines(lines: list[str]) -> set[int]:
    marked = {n for n, line in enumerate(lines) if _QUOTE_MARK.match(line)}
    # ">100 users" is no quote, unless the message has others.
    return set() if all(_MORE_THAN.match(lines[n]) for n in marked) else marked


@dataclass(frozen=True, slots=True)
class _Cut:
    headers: set[int]  # the lines that introduce an earlier mail
    history: int  # the line from which all is earlier mail, though it has no quote marks
    is_doubtful: bool


def _cut(lines: list[str], marked: set[int]) -> _Cut:
    bare = {n: text for n, line in enumerate(lines) if (text := mail_headers.bare(line))}
    filled = list(bare)
    headers: set[int] = set()
    history, is_doubtful = len(lines), False
    for at, number in enumerate(filled):
        if number in marked or number in headers:
            continue
        ahead = filled[at : at + _LONGEST_HEADER + 1]
        unmarked = list(takewhile(lambda n: n not in marked, ahead))
        texts, is_over_quote = [bare[n] for n in unmarked], len(unmarked) < len(ahead)
        if length := mail_headers.header_length(texts, is_over_quote):
            headers.update(unmarked[:length])
            # Under a marked quote the sender may write again. Any other runs to the end.
            if not (is_over_quote and length == len(unmarked)):
                history = min(history, number)
        elif number < history:
            is_doubtful |= mail_headers.may_be_header(texts, is_over_quote)
    return _Cut(headers, history, is_doubtful)


def _has_lost_marks(lines: list[str], marked: set[int]) -> bool:
    """A client that wraps a quoted line again leaves the end of it without a mark."""
    return any(
        _may_continue(above.rstrip(), line.strip())
        for n, (above, line) in enumerate(pairwise(lines))
        if n in marked and n + 1 not in marked
    )


def _may_continue(quote: str, line: str) -> bool:
    if not line or not quote.strip(" \t>＞"):
        return False
    first_word = line.split()[0] if line[0].isascii() else line[0]
    is_full = _width(f"{quote} {first_word}") >= _NARROWEST_WRAP
    if quote.endswith(_SENTENCE_ENDS):
        return is_full and _width(quote) <= _WIDEST_WRAP
    return is_full or line[0].islower() or quote.endswith((",", "，"))


def _width(text: str) -> int:
    """A Chinese character takes two columns."""
    return sum(2 if character >= "\u2e80" else 1 for character in text)
