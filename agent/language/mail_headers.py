"""The lines with which a mail client introduces an earlier mail.

Their shape decides, so that any language is read. Known words settle what the shape leaves open.
"""

import re
from collections.abc import Sequence
from itertools import takewhile

_LONGEST_LINE = 400  # no more of a line is searched, which keeps the time linear
_MOST_FIELDS = 8

_FROM = (
    "from|发件人|發件人|寄件者|寄件人|发信人|差出人|보낸 ?사람"
    "|von|de|da|van|fra|från|od|от|lähettäjä|kimden"
)
_ONLY_IN_MAIL = (
    "sent|subject|发送时间|發送時間|发送日期|寄件日期|傳送時間|主题|主題|主旨|送信日時|件名|제목"
    "|gesendet|betreff|envoyé|objet|enviado(?: el)?|asunto|assunto|inviato|oggetto|verzonden"
    "|onderwerp|sendt|emne|skickat|ämne|wysłano|temat|отправлено|тема|aihe|konu"
)
_OTHER = "to|cc|bcc|reply-to|date|time|收件人|收件者|抄送人?|副本|日期|时间|時間"
_KNOWN = f"{_FROM}|{_ONLY_IN_MAIL}|{_OTHER}"
_FROM_LABEL = re.compile(_FROM, re.IGNORECASE)
_MAIL_LABEL = re.compile(_ONLY_IN_MAIL, re.IGNORECASE)
_KNOWN_LABEL = re.compile(_KNOWN, re.IGNORECASE)
# People list their details in the same shape as a header.
_FORM_LABEL = re.compile(
    r"(?i)mail|name|account|customer|user|contact|company|invoice|order|plan|amount|charge|paid"
    r"|pay|phone|reason|[邮郵]箱|姓名|[账帐帳]|客[户戶]|用[户戶]|公司|[发發]票|[订訂][单單]"
    r"|金[额額]|款|支付|[电電][话話]|原因"
)
_FIELD = re.compile(r"(?P<label>[^\W\d_][^\d:：<>@,，。?？]{0,24}?) ?[:：](?!//) ?(?P<value>.*)")
# NetEase draws a table, and has no colons.
_TABLE_FIELD = re.compile(rf"(?i)(?P<label>{_KNOWN}) ?\| ?(?P<value>.*)")
_NEXT_FIELD = re.compile(r"[^\W\d_]{2} ?[:：](?!//)")
_PADDING = re.compile(
    r"(?<=[发收主日时抄])\s+(?=[件人题期间送])"
    r"|[*\u200b-\u200f\u202a-\u202e\ufeff]"
)

_ADDRESS = re.compile(r"\w@[\w-]{1,63}\.\w")
_NAMED_ADDRESS = re.compile(r"[<\[(（] ?(?:mailto:)?[^\s<>@]{1,64}@[^\s<>@]{3,80} ?[>\])）]")
_DATE = re.compile(r"(?<![\d-])(?:19|20|25)\d\d(?!\d)|(?<!\d)\d\d?[/.-]\d\d?[/.-]\d\d(?!\d)")
_CLOCK = re.compile(r"(?<![\d.])[0-2]?\d[:：h][0-5]\d(?!\d)|(?:kl\.?|klo) \d\d?\.\d\d")
_WROTE = re.compile(
    r"(?i)\b(?:wrote|writes|schrieb|écrit|escribió|escreveu|scritto|schreef|skrev|kirjoitti"
    r"|napisał|pisze|napsal|yazdı|написал|пишет)|写道|寫道|書きました|작성"
)
_OWN_VOICE = re.compile(
    r"\bI\b|(?i:\b(?:me|my|we|you|your|our|please|refund)\b)|[我你您请請退]|[a-z]{5}[.!?] |[。！？]"
)
# Narrower, for text that includes a name such as "Your Refund Team".
_FIRST_PERSON = re.compile(r"\bI\b(?!\.)|\b[Pp]lease\b|我(?!的)|[请請]")
_LEAD = re.compile(r"[^\d<]*")
_SEPARATOR = re.compile(
    r"(?i)[-—_=#]{2,40} ?(?:original(?: message| e?mail)?|forwarded (?:message|by .{1,120})"
    r"|replied message|please type your reply above this line"
    r"|(?:原始|回复的原|回覆的原|转发的?|轉寄的?|已转发)"
    r"(?:邮件|郵件|消息|訊息)(?:信息)?) ?[-—_=#]{0,40}"
    r"|(?:begin forwarded message|下面是被转发的邮件|以下是转发的邮件|開始轉寄郵件) ?[:：]"
)
_RULE = re.compile(r"[-—_=]{5,}|[-—]{2,40}[^-—]{1,40}[-—]{2,40}")
_DASHED = re.compile(r"-{2,40} ?(.+?) ?-{2,40}")
# A header that has lost the line break before it.
_JOINED_ON = re.compile(
    r"(?:On (?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?(?:\d|[A-Z][a-z]{2,8} \d)|在 ?20\d\d)"
    r"(?=(?:(?!On |在).){0,60}\d:\d\d(?:(?!On |在).){0,160}(?:wrote|写道|寫道) ?[:：][ \t]{0,8}$)"
    r"|(?:From|[发發寄]件[人者]) ?[:：]"
    r"(?=.{1,120}@.{1,120}(?:Sent|Date|Time|时间|時間|日期) ?[:：])",
    re.MULTILINE,
)
_TRACE = re.compile(
    r"(?i)(?:wrote|写道|寫道) ?[:：]|[-—]{3} ?(?:original message|forwarded message|原始[邮郵]件)"
)


def on_their_own_lines(text: str) -> str:
    """The text with a line break before each header that follows a sentence directly."""

    def broken(found: re.Match[str]) -> str:
        line_start = text.rfind("\n", 0, found.start()) + 1
        before = text[line_start : found.start()].strip()
        follows_words = before[:1] not in ">＞" and before.strip("*-_| ")
        return f"\n{found[0]}" if follows_words else found[0]

    return _JOINED_ON.sub(broken, text)


def bare(line: str) -> str:
    """A line without its bold marks and padding, as the functions below take it."""
    return " ".join(_PADDING.sub("", line[:_LONGEST_LINE]).split()).strip("| ")


def header_length(lines: Sequence[str], is_over_quote: bool) -> int:
    """How many of these lines, from the first, are surely a header. None of them is blank.

    `is_over_quote` says that a line with a quote mark follows the last of them.
    """
    if _SEPARATOR.fullmatch(lines[0]):
        return 1 + len(_fields(lines[1:], known_only=True))
    rule = 1 if len(lines) > 1 and _RULE.fullmatch(lines[0]) else 0
    for start in range(rule + 1):
        rest = lines[start:]
        if length := _block_length(rest) or _attribution_length(rest, is_over_quote):
            return start + length
    return 0


def may_be_header(lines: Sequence[str], is_over_quote: bool) -> bool:
    """Whether a header may begin here, though `header_length` was not sure of it."""
    line = lines[0]
    has_address, has_time = bool(_ADDRESS.search(line)), _has_time(line)
    if _TRACE.search(line) or (has_time and _NAMED_ADDRESS.search(line)):
        return True
    if line.endswith((":", "：")):
        if _WROTE.search(line) and (has_address or _DATE.search(line)):
            return True
        if has_time and (has_address or (is_over_quote and len(lines) == 1)):
            return True
    fields = _fields(lines)
    if not fields:
        return False
    if _FROM_LABEL.fullmatch(fields[0][0]) and has_address:
        return True
    if len(fields) < 2 or any(_FORM_LABEL.search(label) for label, _ in fields[:4]):
        return False
    is_dated = any(_has_time(value) for _, value in fields[1:])
    return is_dated and not has_time and (has_address or len(fields) > 3)


def _has_time(text: str) -> bool:
    return bool(_DATE.search(text) and _CLOCK.search(text))


def _fields(lines: Sequence[str], known_only: bool = False) -> list[tuple[str, str]]:
    """The labels and values that the lines begin with, one pair for each line."""
    fields: list[tuple[str, str]] = []
    for line in lines[:_MOST_FIELDS]:
        found = _TABLE_FIELD.match(line) or _FIELD.match(line)
        if found and (not known_only or _KNOWN_LABEL.fullmatch(found["label"])):
            fields.append((found["label"], found["value"]))
        elif fields and _NAMED_ADDRESS.match(line):  # the rest of a wrapped field
            fields.append(("", line))
        else:
            break
    return fields


def _block_length(lines: Sequence[str]) -> int:
    """Fields such as From, Sent, To and Subject."""
    fields = list(takewhile(lambda field: not _FORM_LABEL.search(field[0]), _fields(lines)))
    if not fields:
        return 0
    label, sender = fields[0]
    is_named = bool(_NAMED_ADDRESS.search(sender))
    is_from = bool(_FROM_LABEL.fullmatch(label))
    is_run_together = len(_NEXT_FIELD.findall(sender)) >= 2 and _has_time(sender)
    if is_run_together and (is_from or (is_named and not _OWN_VOICE.search(label))):
        return 1

    has_mail_label = any(_MAIL_LABEL.fullmatch(name) for name, _ in fields)
    is_dated = any(_has_time(value) for _, value in fields[1:])
    addresses = sum(bool(_ADDRESS.search(value)) for _, value in fields)
    if is_from and not _DATE.match(sender):
        is_sure = has_mail_label or (is_dated and (addresses > 0 or len(fields) > 3))
    elif any(_FROM_LABEL.fullmatch(name) for name, _ in fields[1:]) and has_mail_label:
        # Thunderbird begins with Subject. Any other line above From is the sender's own.
        is_sure = bool(_KNOWN_LABEL.fullmatch(label)) and is_dated and addresses > 0
    else:
        has_sender = is_named or (addresses > 1 and bool(_ADDRESS.search(sender)))
        is_sure = has_sender and is_dated and len(fields) > 2
    return len(fields) if is_sure else 0


def _attribution_length(lines: Sequence[str], is_over_quote: bool) -> int:
    """A sentence such as "On 8 October 2026 at 09:14, Amy wrote:", which may be wrapped."""
    for length in range(1, min(len(lines), 3) + 1):
        last = lines[length - 1]
        # A second date begins another sentence, so the first line was the sender's own.
        if length > 1 and (_DATE.search(last) or not _has_time(lines[0])):
            return 0
        text = " ".join(lines[:length])
        if dashed := _DASHED.fullmatch(text):  # Zoho's has no colon
            text = f"{dashed[1]}:"
        if text.endswith((":", "：")):
            return length if _is_attribution(text, is_over_quote and length == len(lines)) else 0
        if last.endswith((".", "!", "?", "。", "！", "？")):
            return 0
    return 0


def _is_attribution(text: str, is_over_quote: bool) -> bool:
    lead = _LEAD.findall(text)[0]
    if len(lead) > 50 or _OWN_VOICE.search(lead) or _FIRST_PERSON.search(text):
        return False
    has_verb, is_named = bool(_WROTE.search(text)), bool(_NAMED_ADDRESS.search(text))
    if is_named and (has_verb or _has_time(text)):
        return True
    if _OWN_VOICE.search(text):
        return False
    if is_over_quote:
        return has_verb or is_named or bool(_ADDRESS.search(text) and _DATE.search(text))
    return has_verb and (_has_time(text) or bool(_ADDRESS.search(text)))
