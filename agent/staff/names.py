"""The tickets, refunds, charges and customers that a message names. Only the books decide."""

import re
from dataclasses import dataclass, field

from agent.knowledge.terms import is_everyday
from agent.language.text import normalise
from cards.wording import find_numbers
from db.billing import books, customers
from db.billing.customers import Customer
from db.core.connection import Connection
from db.refunds.records import Refund
from db.reporting import short_names
from db.tickets import tickets
from db.tickets.tickets import Ticket

LONGEST_READ = 1000  # characters

# What stands for each in the text that is classified.
TICKET, REFUND, CHARGE, CUSTOMER = "tkt", "rfd", "chg", "cst"

_MOST_IDS = 12
_TOKEN = re.compile(r"#?[a-z0-9](?:[a-z0-9_.+@-]{0,126}[a-z0-9])?")
_WORD = re.compile(r"[a-z][a-z.&-]*[a-z]")
_HAN = re.compile(r"[\u3400-\u9fff]+")
_TITLED = re.compile(r"([\u3400-\u9fff])(?:女士|先生|小姐|老师|老板|经理|总)")
_PHONE_END = re.compile(r"(?:手机|电话|phone)\D{0,12}(\d{4})(?!\d)|尾号\D{0,2}(\d{4})(?!\d)")
_BEFORE_A_SUM = re.compile(r"(?:[¥$]|退款?|补偿|金额|付了|refund|[\d,]) ?$")
_AFTER_A_SUM = re.compile(r" ?(?:[元块年]|yuan|rmb)")
_SHAPES = {
    CUSTOMER: re.compile(r".+@.+\..+|c\d{4,}"),
    REFUND: re.compile(r"rf[0-9a-z]{10}"),
    TICKET: re.compile(r"#?t\d{3,}"),
    CHARGE: re.compile(r"inv-.+"),
}


@dataclass(slots=True)
class Named:
    text: str  # normalised
    tickets: list[Ticket] = field(default_factory=list)
    refunds: list[Refund] = field(default_factory=list)
    charges: dict[str, str] = field(default_factory=dict)  # each one's id, and its customer's
    customers: list[Customer] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)  # look like ids, and are nobody's
    is_loose: bool = False  # found by a part of a name or an id, which may be chance
    words: dict[str, str] = field(default_factory=dict)  # as written, and what stands for each

    @property
    def is_empty(self) -> bool:
        return not self.words

    @property
    def general(self) -> str:
        """The text with a placeholder for each name."""
        spaced = self.pattern.sub(lambda at: f" {self.words.get(at[0], at[0])} ", self.text)
        return " ".join(spaced.split())

    @property
    def pattern(self) -> re.Pattern[str]:
        longest_first = "|".join(map(re.escape, sorted(self.words, key=len, reverse=True)))
        whole = rf"(?<![a-z0-9])(?:{longest_first or '(?!)'})(?![a-z0-9])"
        return re.compile(f"{whole}|{self._han}", re.IGNORECASE)

    @property
    def _han(self) -> str:
        """A Chinese name needs no boundary."""
        return "|".join(re.escape(each) for each in self.words if not each.isascii()) or "(?!)"


async def named_in(conn: Connection, written: str) -> Named:
    named = Named(normalise(written[:LONGEST_READ]))
    for start, end in find_numbers(named.text)[:_MOST_IDS]:
        phone = named.text[start:end]
        if found := await customers.customers_at(conn, customers.address_of(phone=phone) or ""):
            _add_customers(named, phone, found)
    ids = (at for at in _TOKEN.finditer(named.text) if re.search(r"[\d@]|^rf", at[0]))
    for at in list(ids)[:_MOST_IDS]:
        if not any(at[0] in word for word in named.words):
            await _by_id(conn, named, at)
    await _by_name(conn, named)
    if named.customers:  # a short id beside a name is one of theirs
        ids_of_theirs = {each.id for each in named.customers}
        theirs = {each: owner for each, owner in named.charges.items() if owner in ids_of_theirs}
        named.charges = theirs or named.charges
    return named


async def add_partly_named(conn: Connection, named: Named) -> None:
    """For a message that should name a customer, and has no whole name in it."""
    text = named.text
    words = [each for each in _WORD.findall(text) if len(each) > 2 and not is_everyday(each)]
    pairs = [each for each in _phrases(text) if len(each) == 2 and not is_everyday(each)]
    phone_ends = ["".join(each) for each in _PHONE_END.findall(text)]
    # A company's first two characters say more than a surname does.
    tries: list[tuple[list[str], list[str], list[str]]] = [
        (words, pairs, phone_ends),
        ([], _TITLED.findall(text), []),
    ]
    for given in filter(any, tries):
        if found := await short_names.customers_partly_called(conn, *given):
            named.customers, named.is_loose = found, True
            for each in found:
                parts = [*each.name.split(), each.email.partition("@")[0], each.company[:2]]
                said = [part.lower() for part in parts if part.lower() in words + pairs]
                named.words |= dict.fromkeys(said or given[2] or [each.name[0]], CUSTOMER)
            return


async def _by_id(conn: Connection, named: Named, at: re.Match[str]) -> None:
    word, bare = at[0], at[0].removeprefix("#")
    is_number = bare.isdigit() and word == bare
    before, after = named.text[: at.start()], named.text[at.end() :]
    is_a_sum = not bare.startswith("0") and bool(
        _BEFORE_A_SUM.search(before) or _AFTER_A_SUM.match(after)
    )
    if is_number and (len(bare) < 4 or (is_a_sum and len(bare) < 7)):
        return
    if ticket := await tickets.labelled(conn, bare):
        named.tickets += [ticket] * (ticket not in named.tickets)
        named.words[word] = TICKET
    elif owners := await books.owners_of(conn, [bare, f"#{bare}"]):
        named.charges |= dict(owners)
        named.words[word] = CHARGE
    elif found := await customers.customers_named(conn, [bare]):
        _add_customers(named, word, found)
    elif len(bare) >= 4 and not await _by_short_id(conn, named, word):
        for placeholder, shape in _SHAPES.items():
            if shape.fullmatch(word):
                named.unknown.append(word)
                named.words[word] = placeholder


async def _by_short_id(conn: Connection, named: Named, word: str) -> bool:
    bare = word.removeprefix("#")
    if not bare.isdigit() and (refunds := await short_names.refunds_like(conn, bare)):
        named.refunds += [each for each in refunds if each not in named.refunds]
        named.words[word] = REFUND
    elif not re.fullmatch(r"(?:inv-?)?[\d-]+", bare) or re.fullmatch(r"inv-\d+-\d+", bare):
        return False
    elif found := await short_names.tickets_numbered(conn, bare):
        named.tickets += found
        named.words[word] = TICKET
    elif charges := await short_names.charges_ending(conn, bare.removeprefix("inv")):
        named.charges |= dict(charges)
        named.words[word], named.is_loose = CHARGE, True
    return word in named.words


async def _by_name(conn: Connection, named: Named) -> None:
    phrases = _phrases(named.pattern.sub(" ", named.text))
    found = await short_names.customers_called(conn, phrases)
    called = {name for each in found for name in (each.name.lower(), each.company.lower())}
    called &= set(phrases)
    # 王芳 is not meant by 王芳华.
    called = {name for name in called if not any(name in other for other in called - {name})}
    named.words |= dict.fromkeys(called, CUSTOMER)
    fit = {each: len(called & {each.name.lower(), each.company.lower()}) for each in found}
    best = [each for each in found if fit[each] == max(fit.values())]
    # An address or a phone says which of two namesakes it is.
    if not any(each in named.customers for each in best):
        named.customers += best


def _add_customers(named: Named, word: str, found: list[Customer]) -> None:
    named.customers += [each for each in found if each not in named.customers]
    named.words[word] = CUSTOMER


def _phrases(text: str) -> list[str]:
    """Each run of characters or of words that could be a name."""
    words = _WORD.findall(text)
    latin = [" ".join(words[at : at + size]) for at in range(len(words)) for size in range(1, 5)]
    chinese = [
        run[at : at + size]
        for run in _HAN.findall(text)
        for at in range(len(run) - 1)
        for size in range(2, 17)
    ]
    return list(dict.fromkeys(chinese + [each for each in latin if not is_everyday(each)]))
