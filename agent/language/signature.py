"""Signatures and legal footers. A line that may be the sender's own sentence is never one."""

import re
from collections.abc import Sequence
from itertools import takewhile

_MOST_LINES = 14
_LONGEST_LINE = 100

_SIGN_OFF = re.compile(
    r"(?i)(?:(?:(?:best|kind|warm|many|with|thanks (?:and|&)) ){0,2}(?:regards|wishes|thanks)"
    r"|thank you|best|cheers|(?:yours )?(?:sincerely|faithfully)"
    r"|谢谢|謝謝|多谢|祝好|此致|敬礼|顺[祝颂]商祺)[,.!，。！]?|-{2,40}|_{2,40}"
)
_DEVICE = re.compile(
    r"(?i)sent from (?:my )?(?:iphone|ipad|android|samsung|galaxy|(?:yahoo )?mail|outlook)"
    r"(?: (?:for|galaxy|smartphone|phone|device|windows|iphone|ios|android)){0,3}\.?"
    r"|get outlook for (?:ios|android)(?: ?<\S{1,60}>)?"
    r"|(?:发自|来自|從|从)我的 ?(?:iphone|ipad|(?:华为|小米)?手机)(?: ?(?:傳送|发送))?"
    r"|[发来]自(?:网易邮箱大师|QQ邮箱)|获取 ?outlook for (?:ios|android)"
)
_POSTSCRIPT = re.compile(r"(?i)p\.? ?p?\.?s\b|另外|附言|补充|又及")
# Words that make a short line a message, whatever its capitals.
_MESSAGE = re.compile(
    r"(?ai)\b(?:i|my|me|it|please|also|yes|no|not|don't|never\w*|stop|wait|ignore|keep|both|urgent"
    r"|the|this|is|now|close|delete|account|subscription|still|again|asap|order|receipt"
    r"|help|refund\w*|cancel\w*|money|charged?|invoice|plan|yearly|annual|monthly|january|february"
    r"|march|july|august|september|october|november|december)\b|\b[a-z]{2,4}-\d{4}"
    r"|[?？$¥€£我请請退全扣款钱錢票吗嗎不别了]"
)
_CONTACT = re.compile(
    r"(?i)(?:(?:tel|phone|mobile|fax|e-?mail|web|[tmewp]|电话|手机|传真|邮箱|網址|网址)"
    r"[.:： ]{1,3})?"
    r"(?:\+?[\d(][\d ()-]{6,20}|[\w.+-]{1,64}@[\w.-]{3,80}|(?:https?://|www\.)\S{3,80})"
    r"|(?:address|地址)[:：].{3,80}"
)
_CHINESE_NAME = re.compile(
    r"[王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马朱胡郭何林高罗郑梁谢宋唐许韩冯邓曹彭曾肖田董潘袁蔡蒋]"
    r"[\u3400-\u9fff]{1,2}(?: \S{2,20})?"
    r"|[\u3400-\u9fff（）() |]{1,30}(?:公司|集团|部|经理|經理|主管|总监|会计)"
)
_JOINING_WORDS = {"of", "and", "at", "de", "van", "von"}
_FOOTER_BEGINS = re.compile(
    r"(?i)\W{0,8}(?:confidentiality|disclaimer|legal notice|(?:important )?notice:"
    r"|(?:the (?:information|contents?) .{0,30})?this (?:e-?mail|message|communication)"
    r"|免责声明|保密声明|[本此](?:电子)?[邮郵]件)"
)
_SECRECY = re.compile(r"(?i)confidential|privileged|保密|[机機]密")
_WRONG_READER = re.compile(
    r"(?i)intended (?:recipient|solely|only|for)|addressee|in error|notify the sender"
    r"|仅限|僅限|错收|误收|誤收|收件人|收件者"
)
_OWN_REQUEST = re.compile(r"(?i)\b(?:i|my|me|refund\w*)\b|[?？退]|我(?![们們司])")


def split_signature(lines: Sequence[str]) -> tuple[str, str]:
    """The message, and its signature with any footer. A postscript belongs to the message."""
    message: list[str] = []
    signature: list[str] = []
    at, has_words = 0, False
    while at < len(lines):
        if length := _boilerplate_length(lines, at) or (has_words and _block_length(lines, at)):
            signature += lines[at : at + length]
        else:
            message.append(lines[at])
            has_words |= bool(lines[at].strip())
        at += length or 1
    return "\n".join(message).strip(), "\n".join(signature).strip()


def _boilerplate_length(lines: Sequence[str], at: int) -> int:
    """What a phone or a company's mail server adds."""
    if _DEVICE.fullmatch(lines[at].strip()):
        return 1
    if not _FOOTER_BEGINS.match(lines[at]):
        return 0
    footer = list(takewhile(_may_be_footer, lines[at : at + _MOST_LINES]))
    text = " ".join(footer)
    return len(footer) if _SECRECY.search(text) and _WRONG_READER.search(text) else 0


def _may_be_footer(line: str) -> bool:
    return bool(line.strip()) and not (_POSTSCRIPT.match(line) or _OWN_REQUEST.search(line))


def _block_length(lines: Sequence[str], at: int) -> int:
    """A sign-off or a rule, and under it a name and nothing but titles and contact details."""
    if not _SIGN_OFF.fullmatch(lines[at].strip()):
        return 0
    is_declared = lines[at] == "-- "  # the standard mark, which only a mail client writes
    has_name, end = False, at + 1
    while end < min(len(lines), at + _MOST_LINES):
        line = lines[end].strip()
        if _POSTSCRIPT.match(line) or _boilerplate_length(lines, end):
            break
        if line and not _SIGN_OFF.fullmatch(line):
            if len(line) > _LONGEST_LINE or _MESSAGE.search(line):
                return end - at if has_name and not lines[end - 1].strip() else 0
            if not (is_declared or _is_name(line) or (has_name and _is_contact(line))):
                return 0
            has_name = True
        end += 1
    return end - at if has_name else 0


def _is_name(line: str) -> bool:
    """Of a person, a job or a company."""
    if re.search(r"[\u3400-\u9fff]", line):
        return bool(_CHINESE_NAME.fullmatch(line))
    words = [word for word in re.findall(r"[^\W_][\w'’]*", line) if word not in _JOINING_WORDS]
    most_words = 2 if line.isupper() else 8  # capitals say nothing about a shouted line
    return 0 < len(words) <= most_words and all(word[0].isupper() for word in words)


def _is_contact(line: str) -> bool:
    return all(_CONTACT.fullmatch(part.strip()) or _is_name(part) for part in line.split("|"))
