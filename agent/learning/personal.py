"""Takes what belongs to one customer out of a question or an answer."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from cards.wording import Phrasebook, find_numbers
from db.billing import customers
from db.billing.customers import Customer, phone_number
from db.core.connection import Connection
from db.knowledge import learned
from db.tickets import messages
from db.tickets.tickets import Ticket

GAP = "…"  # where a number, an address or an id was

_HAN = r"[\u3400-\u9fff]"
_SURNAME = (
    "(?:欧阳|司马|上官|诸葛|["
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许韩冯邓曹彭曾肖田董潘袁蔡蒋余杜叶程魏"
    "苏吕丁卢姚沈钟姜崔谭陆范汪廖石金韦贾夏邹熊白孟秦邱侯江尹薛闫雷龙黎史陶贺毛郝顾龚邵覃武钱戴严莫孔])"
)
_TITLES = ("先生", "女士", "小姐", "老师", "经理", "老板", "同学", "总", "姐", "哥")
_TITLE = f"(?:{'|'.join(_TITLES)})"
_NAME = r"[A-Z][a-z'’-]+(?: [A-Z][a-z'’-]+)?"
# A person who is named by the way that they are spoken to, or speak of themselves.
_ADDRESSED = re.compile(
    rf"(?:尊敬的|亲爱的)?(?:{_SURNAME}{_HAN}{{0,2}}?(?:先生|女士|小姐)"
    rf"|(?<!{_HAN}){_SURNAME}{_TITLE}(?!{_HAN}))|\b(?:Mr|Mrs|Ms|Miss|Dr)\.? {_NAME}"
)
_INTRODUCED = re.compile(
    rf"(?:我叫|我姓|我是(?:{_HAN}{{2,12}}的)?)({_SURNAME}{_HAN}{{0,2}})(?!{_HAN})"
    rf"|(?:[Mm]y name is|I am|I['’]m|[Tt]his is) ({_NAME})(?= from| at|[,.!]|$)"
)
_GREETING = re.compile(
    rf"""\A(?:\s*(?:
        (?:尊敬的|亲爱的)[^\s，,：:！!。]{{1,12}}
      | (?:(?:[A-Za-z]+\ ?){{1,2}}|{_HAN}{{1,5}})[，,\ ]?(?:您好|你好)
      | 您好|你好|亲亲?|在吗
      | (?i:hi|hello|hey|dear|good\ (?:morning|afternoon|evening))\b
        (?:\ (?:[a-z]+|(?:(?:Mr|Mrs|Ms|Dr)\.?\ )?{_NAME})
           (?=\ ?[,.:!\n—-]))?
    )(?:[\s，,：:！!。.~～—-]+|$))+""",
    re.VERBOSE,
)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+", re.ASCII)
_TOKEN = re.compile(r"[A-Za-z0-9][\w-]*", re.ASCII)
# Longer than an error code, a date or a model's name: INV-202609-0009, YT730152944729, ch_3Nx8….
_REFERENCE = re.compile(
    r"(?<![\w/-])(?!\d{4}-\d\d-\d\d(?!\d))"
    r"(?:(?=(?:[A-Za-z_-]{0,8}\d){8})[A-Za-z][\w-]*|\d{9,}[\w-]*"
    r"|(?:ch|pi|re|py|cus|in|sub)_\w{14,}|RF[0-9A-Z]{10}\b|1Z[0-9A-Z]{16}\b"
    r"|(?<==)[\w%-]{16,})",  # the secret in a personal link
    re.ASCII,
)
_SHARED_MAILBOX = re.compile(
    r"(?i)(?:support|help|service|kefu|cs|sales|billing|invoices?|fapiao|finance|contact|info|hello"
    r"|privacy|security|legal|press|partners?|bd|hr|jobs|returns|orders)@"
)
_FREE_CALL = re.compile(r"[48]00\d{7}|1?8(?:00|33|44|55|66|77|88)\d{7}")
_CALLED_OURS = re.compile(
    r"(?i)(?:客服|热线|我们的|我司|本店|门店|前台|\bour |\b(?:call|e-?mail|reach|contact|to) us\b)"
    r"[^，,。.\n]{0,24}$"
)
_SHORTEST_ID = 5
_LONGEST_PHONE = 13  # digits; an identity card or a bank card has more


@dataclass(frozen=True, slots=True)
class Details:
    """What is known to be somebody's own, and what is known to be public."""

    names: frozenset[str]
    companies: frozenset[str]
    identifiers: frozenset[str]  # addresses, phones and ids, as `_key` gives them
    public: frozenset[str]  # likewise: those that the help centre gives

    def out_of(self, text: str, say: Phrasebook | None = None) -> str:
        """With `say` the text speaks to a customer, so a name becomes "you"."""
        text = _GREETING.sub("", text)
        for start, end in sorted(self._private_spans(text), reverse=True):
            text = text[:start] + GAP + text[end:]
        you, company = (say("learning.you"), say("learning.your_company")) if say else (GAP, GAP)
        text = _any_of(self.companies).sub(company, text)
        text = _ADDRESSED.sub(you, text)
        text = _any_of(self.names, rf"{_TITLE}?").sub(you, text)
        # A name that stood alone, at the start or after a comma, only addressed them.
        alone = rf"\A(?:[您你]好)?{you}[，,：:！!]\s*|[，,] ?{you}(?=[.!?。！？]|$)"
        return re.sub(alone, "", text.replace(you * 2, you)).strip()

    def _private_spans(self, text: str) -> Iterator[tuple[int, int]]:
        taken: list[tuple[int, int]] = []

        def is_new(start: int, end: int) -> bool:
            is_free = all(end <= begins or ends <= start for begins, ends in taken)
            taken.append((start, end))
            return is_free

        for start, end in _contacts_in(text):
            if is_new(start, end) and not self._is_the_companys(text[start:end], text[:start]):
                yield start, end
        for found in _REFERENCE.finditer(text):
            if is_new(*found.span()) and _key(found[0]) not in self.public:
                yield found.span()
        for found in _TOKEN.finditer(text):
            if _key(found[0]) in self.identifiers and is_new(*found.span()):
                yield found.span()

    def _is_the_companys(self, contact: str, before: str) -> bool:
        key = _key(contact)
        if key in self.public:
            return True
        if key in self.identifiers or (key[0].isdigit() and len(key) > _LONGEST_PHONE):
            return False
        looks_shared = _SHARED_MAILBOX.match(key) or _FREE_CALL.fullmatch(key)
        return bool(looks_shared or _CALLED_OURS.search(before[-40:]))


async def details_in(conn: Connection, ticket: Ticket | None, text: str) -> Details:
    """Of the ticket's customer, of whoever wrote on it, and of any customer whom the text names."""
    written = await messages.of_customers(conn, ticket.id) if ticket else []
    their_words = "\n".join(each.body[:4000] for each in written)
    theirs = [their_words[start:end] for start, end in _contacts_in(their_words)]
    theirs += [each.email or "" for each in written]
    mentioned = [text[start:end] for start, end in _contacts_in(text)]
    # A small number in a sentence is nobody's id, even if a customer has it as theirs.
    handles = [*mentioned, *(each for each in _TOKEN.findall(text) if len(each) >= _SHORTEST_ID)]
    if ticket and ticket.customer_id:
        handles.append(ticket.customer_id)
    people = [
        *await customers.customers_named(conn, [each.lower() for each in handles]),
        *await customers.called(conn, _possible_names(text)),
    ]
    people = [each for each in people if not each.is_erased]
    theirs += await customers.references_of(conn, [each.id for each in people])
    theirs += [handle for each in people for handle in (each.id, each.email, each.phone)]
    introduced = ("".join(each) for each in _INTRODUCED.findall(f"{their_words}\n{text}"))
    public = await learned.already_public(conn, [*mentioned, *_REFERENCE.findall(text)])
    return Details(
        names=frozenset([*introduced, *(part for each in people for part in _names_of(each))]),
        companies=frozenset(each.company for each in people),
        identifiers=frozenset(key for key in map(_key, theirs) if len(key) >= _SHORTEST_ID),
        public=frozenset(map(_key, public)),
    )


def _contacts_in(text: str) -> Iterator[tuple[int, int]]:
    yield from (found.span() for found in _EMAIL.finditer(text))
    for start, end in find_numbers(text):
        # The digits of YT730152944729 belong to a reference, and articles/36001234 to a link.
        if not re.search(r"[A-Za-z][_/-]?$", text[max(start - 2, 0) : start]):
            yield start, end


def _key(identifier: str) -> str:
    """One spelling for all the ways to write it."""
    return identifier.lower() if re.search("[A-Za-z@]", identifier) else phone_number(identifier)


def _possible_names(text: str) -> list[str]:
    """Only where a name stands out, since most pairs of characters are somebody's."""
    openings = re.findall(rf"(?:(?<!{_HAN})|(?<=客户|用户))(?=({_SURNAME}{_HAN}{{1,2}}))", text)
    in_english = re.findall(r"(?=\b([A-Z][a-z]+ [A-Z][a-z]+))", text)
    return [*openings, *(each[:2] for each in openings), *in_english]


def _names_of(customer: Customer) -> list[str]:
    """Emma Clarke is also Emma and Clarke, and 李娜 is also 李总."""
    if re.fullmatch(f"{_HAN}{{2,4}}", name := customer.name):
        return [name, *(name[0] + title for title in _TITLES)]
    return [name, *re.findall(r"[A-Z][a-z]{2,}", name)]


def _any_of(names: Iterable[str], then: str = "") -> re.Pattern[str]:
    longest_first = sorted((each for each in names if len(each) > 1), key=len, reverse=True)
    choices = "|".join(map(re.escape, longest_first)) or "(?!)"
    return re.compile(rf"(?<![A-Za-z])(?:{choices})(?![A-Za-z]){then}")
