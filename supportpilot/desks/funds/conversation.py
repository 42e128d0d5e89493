"""Which funds and which customer a message means, given what was said before it."""

import re
from collections import defaultdict
from dataclasses import asdict

from pydantic import TypeAdapter

from supportpilot.desks.funds import records
from supportpilot.desks.funds.codes import MOST_CODES, codes_in, plain
from supportpilot.desks.funds.records import Product
from supportpilot.desks.funds.settings import FundDesk
from supportpilot.skills import CUSTOMER, Customer, Declined

_FLAGS = re.ASCII | re.IGNORECASE | re.VERBOSE
_SHORTEST_NAME = 4
# People say 远山成长 for 远山成长混合A.
_KIND_AND_CLASS = re.compile(
    r"(?:混合|股票|债券|指数|货币|联接|型|基金|\(\w+\)| fund| )*(?:(?<![a-z])[a-e])?$"
)
_MISTYPED_CODE = re.compile(r"(?<![\w.,:/-])0(?:\d{3,4}|\d{6})(?![\w/-])", _FLAGS)
_THE_SAME_FUND = re.compile(
    r"""\b(?:its?|them|their|these|those|th(?:is|at|e)[ ](?:one|funds?))\b
      | 它 | [这那该][只支个些几两]?(?:基金|产品) | [这那][几两]?[只支] | 这个[吗呢]""",
    _FLAGS,
)
# A message of these words alone names no other fund. 他能买吗 is one, and 他能买海岳医药吗 is not.
_OUR_OWN_WORDS = re.compile(
    r"""\b(?: and|so|then|what|whats|about|how|much|is|was|the|a|s|of|for|to|me|i|he|she|him|her
            | can|may|could|please|again|now|today|latest|day|daily|nav|price|quote|change|date
            | buy|this|that|suitable|suitability|check|refresh|need|needed|does|do|recording
            | disclosure|confirmation|up|down|or|will|go|sell|redeem|client|customer )\b
      | 单位净值|净值|涨跌幅?|[涨跌]幅?|行情|日期|今[天日]|昨天|现在|最新|多少|怎么样|如何|哪天
      | 刷新|客户|适当性|适合|匹配|可以|购买|申购|需要|双录|风险揭示|确认
      | 请问|一下|还是|赎回|[那这个位会卖我他她帮给再查看能不买要是的了吗呢啊呀日]
      | [\s\d!-/:-@。、]""",
    _FLAGS,
)
_ADDRESS_OR_ID = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w.-]+|\b[a-z]+[_-]?\d{3,}\b", _FLAGS)
_ABOUT_HIM_OR_HER = re.compile(
    r"""(?:那|请问)?[ ,]*[他她](?:能|可以|适合)
      | (?:(?:and|so|then)[ ,]+)?(?:can|may|could)[ ]s?he[ ]""",
    _FLAGS,
)


async def funds_meant(desk: FundDesk) -> list[str]:
    """Empty if it has to be asked. Raises Declined if there are too many."""
    text = plain(desk.text)
    codes = codes_in(text)
    codes += await _named_in(text, desk, besides=codes)
    if not codes and _points_back(_without(desk.customer, text)):
        earlier = TypeAdapter(list[str]).validate_python(desk.memory.get("codes", []))
        codes = codes_in(desk.quoted) or earlier
    if len(codes) > MOST_CODES:
        desk.memory.pop("codes", None)
        raise Declined(desk.say("too_many", count=len(codes), most=MOST_CODES))
    desk.memory["codes"] = list(codes)
    return codes


def mistyped_codes(text: str) -> list[str]:
    """Such as 00001, which has lost a zero."""
    return list(dict.fromkeys(_MISTYPED_CODE.findall(plain(text))))[:3]


def customer_meant(desk: FundDesk) -> Customer | None:
    """Always somebody whom the core has identified, in this message or the last exchanges."""
    if desk.customer or CUSTOMER in desk.asker.roles:
        return desk.customer
    if "customer" in desk.memory and _names_nobody(plain(desk.text)):
        return TypeAdapter(Customer).validate_python(desk.memory["customer"])
    return None


def remember(desk: FundDesk, customer: Customer | None) -> None:
    if customer:
        desk.memory["customer"] = asdict(customer)
    else:
        desk.memory.pop("customer", None)


def begin(desk: FundDesk, intent: str) -> None:
    desk.memory["intent"] = intent
    # If something else was spoken of in between, "he" may be somebody else by now.
    if desk.customer or not desk.is_follow_up:
        remember(desk, desk.customer)


def has_only_our_words(text: str) -> bool:
    return not _OUR_OWN_WORDS.sub("", _THE_SAME_FUND.sub(" ", text))


def is_only_a_customer(text: str) -> bool:
    """Such as the answer to "Which customer?"."""
    return bool(_ADDRESS_OR_ID.search(text)) and has_only_our_words(_without(None, text))


def _names_nobody(text: str) -> bool:
    """A strange word may be the name of somebody whom the core did not find, or their id."""
    if _ABOUT_HIM_OR_HER.match(text.strip()):
        return not _ADDRESS_OR_ID.search(text)
    return has_only_our_words(text) and set(re.findall(r"\d+", text)) <= set(codes_in(text))


def _points_back(text: str) -> bool:
    """Whether it speaks of a fund that was named earlier, and of no other."""
    if mistyped_codes(text):
        return False
    return bool(_THE_SAME_FUND.search(text)) or has_only_our_words(text)


def _without(customer: Customer | None, text: str) -> str:
    text = _ADDRESS_OR_ID.sub(" ", text)
    for name in filter(None, [customer.id, customer.name] if customer else []):
        text = re.sub(re.escape(name), " ", text, flags=re.IGNORECASE)
    return text


async def _named_in(text: str, desk: FundDesk, besides: list[str]) -> list[str]:
    """By the names in the file of products. A short name means each of its share classes."""
    by_name: dict[str, list[str]] = defaultdict(list)
    text = text.casefold()
    for code, rows in (await records.products(desk.settings)).rows.items():
        name = rows[0].name.casefold() if isinstance(rows[0], Product) else ""
        if len(name) >= _SHORTEST_NAME and name[:_SHORTEST_NAME] in text:
            for each in {name, _KIND_AND_CLASS.sub("", name)}:
                by_name[each].append(code)
    codes = []
    for name in sorted(by_name, key=len, reverse=True):
        if len(name) >= _SHORTEST_NAME and name in text:
            text = text.replace(name, " ")
            if not set(by_name[name]) & set(besides):
                codes += by_name[name]
    return list(dict.fromkeys(codes))
