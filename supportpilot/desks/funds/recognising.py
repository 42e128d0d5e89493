"""Whether a message is for this desk, without a model.

Examples alone cannot tell "Can I buy 000001?" from "Can I buy the Pro plan?". The code does.
"""

import re
from collections.abc import Mapping

from pydantic import JsonValue

from supportpilot.desks.funds.cautions import cautions_for
from supportpilot.desks.funds.codes import codes_in, plain
from supportpilot.desks.funds.conversation import (
    has_only_our_words,
    is_only_a_customer,
    mistyped_codes,
)

_FLAGS = re.ASCII | re.IGNORECASE | re.VERBOSE
_LONGEST_READ = 4000  # characters, since every message passes through here

# Not "funds", which is as often somebody's money.
_A_FUND = re.compile(
    r"""基金|净值|淨值|适当性|(?:混合|债券|股票|联接)[A-E]\b
      | \b(?:fund|navs?|net[ ]asset[ ]value|suitability|etf|qdii)\b""",
    _FLAGS,
)
_THE_CORES = re.compile(
    r"退款|退钱|退费|扣[款费了]|发票|投诉|人工|\b(?:refund|charged|invoice|complain|human)", _FLAGS
)
# Questions for the help centre, such as how long a redemption takes.
_HOW_IT_WORKS = re.compile(
    r"""怎么(?!样)|如何[^?。!]|为什么|为啥|几天|多久|几点|什么时候|什么是|是什么意思|到账|费率|[续购回理]费|失败
      | \b(?:how[ ](?:long|often|to|do|does|can)|when|why|what[ ]is[ ]an?|means?|fees?|failed)\b""",
    _FLAGS,
)
_SUITABILITY = re.compile(
    r"""适当性|适合|合适|匹配|双录|风险揭示|风险等级.{0,6}[够吗]
      | (?:能|能否|可以|可否|够格)(?:买|购买|申购|认购|投) | 买得了
      | \b(?:suitab|suits?\b|eligible|appropriate|recording|disclosure|high[ ]enough|match)
      | \b(?:ok|okay|right|fine)[ ]for\b
      | \b(?:can|may|could|allowed|able)\b(?![ ]you\b).{0,60}\b(?:buy|purchase|invest|subscribe)\b
    """,
    _FLAGS,
)
_CAN_SOMEBODY_BUY_IT = re.compile(
    r"""(?: .{1,40}(?:能|可以)购?买它?吗? | (?:can|may)[ ].{1,40}[ ]buy[ ](?:it|them) )[ ?]*""",
    _FLAGS,
)
_QUOTE = re.compile(
    r"""净值|淨值|行情|涨|跌|价格|多少钱|怎么样|表现|保本|稳赚|收益|查.{0,3}基金
      | \b(?:navs?|net[ ]asset[ ]value|quotes?|price|doing|(?:do|at)[ ]today|perform\w*)\b
      | \b(?:its|their|the|daily|day's)[ ]change\b | \b(?:is|was|are|go)\b.{0,20}\b(?:up|down)\b""",
    _FLAGS,
)


def recognise(message: str, memory: Mapping[str, JsonValue]) -> str | None:
    """The name of an intent. The memory is empty unless this desk gave the last answer."""
    text = plain(message[:_LONGEST_READ])
    if (
        memory.get("intent") == "suitability"
        and is_only_a_customer(text)
        and not _QUOTE.search(text)
    ):
        return "suitability"
    says_fund, has_code = bool(_A_FUND.search(text)), bool(codes_in(text) or mistyped_codes(text))
    is_a_follow_up = bool(memory) and (
        has_only_our_words(text) or bool(_CAN_SOMEBODY_BUY_IT.fullmatch(text.strip()))
    )
    if _THE_CORES.search(text) or not (says_fund or has_code or is_a_follow_up):
        return None
    if _HOW_IT_WORKS.search(text) and not (says_fund and has_code and _QUOTE.search(text)):
        return "suitability" if has_code and _SUITABILITY.search(text) else None
    if _SUITABILITY.search(text):
        return "suitability"
    if cautions_for(text, "no_order"):
        return "quote" if says_fund and _QUOTE.search(text) else "order"
    wants_a_forecast = says_fund and cautions_for(text, "no_forecast")
    if _QUOTE.search(text) or wants_a_forecast:
        return "quote"
    # "And 110011?" asks the last question again, and a bare code answers "Which fund?".
    return str(memory["intent"]) if has_code and is_a_follow_up else None
