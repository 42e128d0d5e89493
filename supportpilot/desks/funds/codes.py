"""Fund codes: six digits, which phone numbers, dates, amounts and order ids can look like."""

import re
import unicodedata
from typing import Annotated

from pydantic import Field

MOST_CODES = 20

Code = Annotated[str, Field(pattern=r"^[0-9]{6}$")]

# With re.ASCII, a Chinese character is no part of a word, so \b fires beside one.
_FLAGS = re.ASCII | re.IGNORECASE | re.VERBOSE
_CONTEXT = 30  # characters on each side

_NO_PLACE_FOR_A_CODE = re.compile(
    r"""https?://[!-~]+
      | (?<![\w.+-])[\w.+-]+@[\w.-]+
      | \+\d{1,3}[ ]\(?\d{1,5}\)?(?:[ ]\d{3,6}\b){1,2}      # +44 7911 123456
      | (?<![\d.])\(?0\d{2,4}\)?[ ]\d{6}\b                  # 01632 960123
      | \b\d{6}[ ]\d{8}[ ]\d{3}[\dX]\b                      # an identity card, in parts
      | \b[3-6]\d{5}[ ](?:\d{10}|\d{13})\b                  # a bank card, in parts
    """,
    _FLAGS,
)
# Not a part of a longer number, a decimal, or an id such as INV-100234 or #100234.
_SIX_DIGITS = re.compile(r"(?<![\w#])(?<!\w-)(?<!\d\.)\d{6}(?!\w|-\d|\.\d)", _FLAGS)
_LABEL_OF_SOMETHING_ELSE = re.compile(
    r"""(?: 订单|訂單|单号|工单|流水|发票|合同|账号|帐号|账户|卡号|尾号|客户号|客户编号|工号
          | 电话|手机|分机|验证码|密码|邮编|金额|预算|日期|生日
          | \b(?: order|ticket|invoice|ref|reference|account|card|customer[ ]id|phone|tel|mobile
                | call|ext|otp|pin|password|verification|zip|postal|postcode|amount|budget
                | date|dated|cny|rmb|usd|hkd )
          | [¥$€£] | 人民币
        )(?:[ :.]|号码?|编号|是|为|\b(?:id|no|number|code|is)\b)*$""",
    _FLAGS,
)
_UNIT = re.compile(
    r"""[ ]?(?: 元|块|万元|份(?!额)|美元|港币|人民币|%
              | (?:yuan|rmb|cny|usd|hkd|dollars|shares|units|worth)\b )""",
    _FLAGS,
)
_OF_A_FUND = re.compile(r"[ ]?(?:的|of|into|in)[ ]?(?:fund[ ])?(?:\d{6}\b|it\b)", _FLAGS)
_LABEL_OF_A_CODE = re.compile(r"(?:代码|代碼|基金|\bcode|\bfund)[ :是]*$", _FLAGS)
# 202610 and 261009. Real codes look the same, so it takes a word beside them too.
_LIKE_A_DATE = re.compile(r"20\d\d(?:0[1-9]|1[0-2])|\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])")
_BEFORE_A_DATE = re.compile(r"(?:截至|截止|自从|\b(?:since|until|during|as[ ]of))[ ]?$", _FLAGS)
_AFTER_A_DATE = re.compile(r"[ ]?(?:月|期|那天|当天|以来)")


def plain(text: str) -> str:
    """With full-width characters made ordinary, and invisible ones left out."""
    ordinary = unicodedata.normalize("NFKC", text)
    return "".join(each for each in ordinary if unicodedata.category(each) != "Cf")


def codes_in(text: str) -> list[str]:
    """Each once, in the order written."""
    text = _NO_PLACE_FOR_A_CODE.sub(" ; ", plain(text))
    codes = []
    for found in _SIX_DIGITS.finditer(text):
        before = text[max(found.start() - _CONTEXT, 0) : found.start()]
        after = text[found.end() : found.end() + _CONTEXT]
        if _is_a_code(before, found[0], after):
            codes.append(found[0])
    return list(dict.fromkeys(codes))


def _is_a_code(before: str, digits: str, after: str) -> bool:
    if _LABEL_OF_SOMETHING_ELSE.search(before) or _UNIT.match(after) or _OF_A_FUND.match(after):
        return False
    if _LABEL_OF_A_CODE.search(before):
        return True
    is_a_round_sum = digits.endswith("0000") and not digits.startswith("0")
    is_called_a_date = _BEFORE_A_DATE.search(before) or _AFTER_A_DATE.match(after)
    return not is_a_round_sum and not (is_called_a_date and _LIKE_A_DATE.fullmatch(digits))
