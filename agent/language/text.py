"""Reading a message as people write them: quoted mail, two scripts, full-width letters."""

import re
import unicodedata
from functools import cache

from opencc import OpenCC

from db.records import Language

LONGEST_READ = 8000  # characters; the whole message is still stored

_EARLIER_MAIL = re.compile(
    r"""^[ \t>]{0,8}(?:
        (?:在|于|於)?.{0,120}(?:写道|寫道)[ ]?[:：]
      | on\ .{5,200}(?:\n.{0,120})?wrote:
      | -{2,40}[ ]?(?:原始邮件|原始郵件|回复的原邮件|original\ message)
      | (?:发件人|發件人|寄件者|from)[ ]?[:：].{1,200}\n
        [ \t]{0,8}(?:发送时间|發送時間|日期|时间|收件人|收件者|主题|sent|date|to|subject)[ ]?[:：]
    )""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_QUOTED_LINE = re.compile(r"^[ \t]{0,8}[>＞].*\n?", re.MULTILINE)
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
_PLAIN = str.maketrans({"’": "'", "‘": "'", "–": "-", "—": "-", "‑": "-", "帐": "账"})
_HAN = re.compile(r"[\u3400-\u9fff]")
_WORD = re.compile(r"(?<![\w@.-])[a-z']{2,20}(?![\w@-])", re.IGNORECASE | re.ASCII)
_SENTENCE = re.compile(r"(?:[^。!?;\n.]|\.(?=\S))+[?]?")
# Chinese chat often has a space where a comma would be.
_PAUSE = re.compile(r"(?<!\d),|,(?!\d{3})|(?<=[\u3400-\u9fff]) (?=[\u3400-\u9fff])| but ")


def own_words(body: str) -> str:
    """The message without the earlier mail that it quotes."""
    body = body[:LONGEST_READ].replace("\r\n", "\n")
    header = _EARLIER_MAIL.search(body)
    if header:
        above, below = body[: header.start()], body[header.end() :]
        # Some people answer underneath, which can be told apart only if the quote is marked.
        body = above if above.strip() or not _QUOTED_LINE.search(below) else below
    return _QUOTED_LINE.sub("", body).strip()


def unquoted(body: str) -> str:
    return re.sub(r"(?m)^[ \t>＞]+", "", body[:LONGEST_READ]).strip()


def normalise(text: str) -> str:
    """One spelling to match against: simplified, half-width and lower-case."""
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))
    simplified: str = _to_simplified().convert(text) if _HAN.search(text) else text
    return re.sub(r"[^\S\n]+", " ", simplified.translate(_PLAIN).lower()).strip()


def language_of(text: str, han_weight: int = 1) -> Language | None:
    """None if there are no words to go by, as in a bare invoice number."""
    characters, words = len(_HAN.findall(text)), len(_WORD.findall(text))
    if characters and characters * han_weight >= words:
        return "zh-CN"
    return "en" if words > 1 or (words and len(text.strip()) > 3 and text.isascii()) else None


def sentences(normalised: str) -> list[str]:
    return [found for match in _SENTENCE.findall(normalised) if (found := match.strip(" ,"))]


def clauses(normalised: str) -> list[str]:
    parts = (part for sentence in sentences(normalised) for part in _PAUSE.split(sentence))
    return [part.strip() for part in parts if part.strip()]


def pattern(verbose: str) -> re.Pattern[str]:
    """A pattern over normalised text, in which `_` stands for a space."""
    # ASCII, so that \b fires between a Latin word and a Chinese character.
    return re.compile(verbose.replace("_", r"\ "), re.VERBOSE | re.ASCII)


@cache
def _to_simplified() -> OpenCC:
    return OpenCC("t2s")
