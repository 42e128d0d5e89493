"""What a message may expect, and the answer has to say first that it does not give."""

import re

from supportpilot.desks.funds.codes import plain

_FLAGS = re.ASCII | re.IGNORECASE | re.VERBOSE

# By the name of the sentence that says so. One said needlessly does no harm.
_PATTERNS = {
    "no_order": re.compile(
        r"""(?:^|[.,;!?]|\b(?:please|and|then|just|you|want[ ]to|like[ ]to|let's))[ ]*
              (?:buy|sell|redeem|purchase|subscribe|invest|switch|put(?=[ ]\W?\d))\b
          | \b(?:place|submit)\b.{0,12}\border\b
          | (?:[帮给替].{1,12}?|我要|我想|就|直接|马上|立即|全部)
              (?<![能以合])(?:买|卖|购|赎|定投|转换)
          | (?<![能以合])(?:买入?|申购|认购|购买)[ ]?
              (?:\d{6}\W*)?[\d.,一二两三五十百]+[ ]?[万千元块份]
          | ^(?:买|申购|认购) | 下单 | 定投[ ]?\d | 卖[出掉] | 赎回 | [加减清]仓""",
        _FLAGS,
    ),
    "no_forecast": re.compile(
        r"""\b(?:guarantee|forecast|predict|recommend|profit|returns?\b|tomorrow|should[ ]\w+[ ]buy)
          | \b(?:will|going[ ]to)\b.{0,20}\b(?:up|down|rise|fall|earn|make|lose)\b
          | 保本 | 保证 | 稳赚 | 收益 | 预测 | 推荐 | 值得 | 明天 | [会能][涨跌赚亏]""",
        _FLAGS,
    ),
    "no_holdings": re.compile(
        r"\b(?:holdings?|hold|portfolio|balance|position)\b|持仓|持有|份额|余额|[赚亏]了", _FLAGS
    ),
    "quote_apart": re.compile(r"净值|涨跌幅|\bnav\b", _FLAGS),
    "only_stored": re.compile(
        r"\b[CR][1-5]\b|\blevel[ ](?:is[ ])?[1-5]\b|[1-5一二三四五][ ]?级|(?:激进|进取|积极)型",
        _FLAGS,
    ),
}


def cautions_for(text: str, *names: str) -> list[str]:
    """Those of `names` that the text calls for."""
    text = plain(text).strip()
    return [name for name in names if _PATTERNS[name].search(text)]
