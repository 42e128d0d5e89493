"""The words around an amount that say what kind of amount it is. They match plain text."""

import re

_QUALIFIED = "(?:含税|不含税|暂定|暂估|预估)*"
_OF_THE_CONTRACT = (
    rf"(?<![^本该约条\W\d])(?:合同|协议)(?:项下)?的?{_QUALIFIED}(?:总?(?:金额|价款|价格|价)|总额|总费用)"
    r"|(?:\bthe|\btotal|^|[^a-z] ) ?contract (?:price|value|sum|amount)"
)
_OF_SOMETHING = (
    rf"(?:合同|协议|订单|项目|工程){_QUALIFIED}(?:金额|价款|价格|总额)"
    r"|总(?:价|金额|费用|造价|租金|报酬)|(?:价款|费用?|租金|货款|报酬|金额)(?:总额|总计|合计|共计)"
    r"|价税合计|(?:contract|purchase) (?:price|value|sum|amount)"
    r"|(?:total|aggregate) (?:\w+ ){0,2}?(?:price|value|fees?|amount|consideration|charges|rent)"
)
_OF_A_LIST = r"合计|总计|共计|\btotal\b|fixed fee|lump sum"
# A share of the total, or its first instalment, is not the total.
_NO_SHARE_BEFORE = r"(?<!\bof )(?<!\bof the )(?<!\bof the total )"
_SHARE = (
    r"[%‰]|分之|的(?!金额)|中|首[期付笔]|预付|[定订]金|[尾余]款|分.期|如下|超过|低于|以上"
    r"|\bexceed|\bof which|per ?cent|as follows|instal|\bfirst\b|\bpaid\b"
)
# What stands before a total, from the surest name to the least sure.
TOTALS = [
    re.compile(rf"{_NO_SHARE_BEFORE}(?:{name})(?:(?!{_SHARE})[^,;\d]){{0,70}},?即?$")
    for name in (_OF_THE_CONTRACT, _OF_SOMETHING, _OF_A_LIST)
]

# Between an amount in figures and the same amount in words.
SAID_AGAIN = re.compile(
    r"(?:[ ,:()|\[\]]|[大小]写|金额|即|为|人民币|in words|in figures|say|only)*"
)
NOT_THE_PRICE = re.compile(
    r"违约金|赔偿|责任|保险|保额|注册资本|保证金|押金|罚"
    r"|liabilit|damages|insur|indemn|penalt|capital|deposit"
)
RATE = re.compile(
    r"每(?!逾期)|/ ?[年月日天人个件台次吨套a-z]|单价|[年月](?:服务|使用|许可)?(?:租金|费)"
    r"|按[年月]|首年|第.年|年度|月度|季度"
    r"|\bper\b(?! cent)|\beach\b|\bannual|\b(?:year|month|quarter)ly|\ba (?:year|month)"
    r"|\bfirst year|\bp\.a\b"
)
INSTALMENTS = re.compile(r"[每按](?:月|季度?)(?:付款|分期)|\w+ly instal|each within")
ESTIMATE = re.compile(
    r"暂[定估]|预[估计]|估算|(?<![合签违履续])约(?!定)|不[低少]于|至少|最低|保底|左右|以上$"
    r"|estimat|approx|\babout\b|at least|minimum|not less than|indicative|provisional"
)
OPEN_ENDED = re.compile(
    r"(?<!不)(?:据实|按实)结算|[按以]实际[^,;]{0,12}(?:结算|计费|[量数额]为准)"
    r"|time[ -]and[ -]materials?"
    r"|(?:fees?|charges?|invoiced?|billed) [^,;]{0,30}\bactual (?:usage|hours|quantit|volume)"
)
EXTRA = re.compile(
    r"另[行付计收外需]|额外|此外|不包?含在|in addition|additional|\bextra\b|separately|\bplus\b"
)
BEFORE_TAX = re.compile(
    r"不含(?:增值)?税|未税|税前|(?:exclu\w+(?: of)?|plus|before|net of) (?:\w+ )?(?:vat|tax|gst)"
)
IN_TEN_THOUSANDS = re.compile(
    r"单位:(?:人民币)?[千万亿]元|\([千万亿]元\)|in (?:thousands|millions)"
)
CURRENCY = re.compile(r"币种|货币|单位|计价|结算|currency|(?:payable|paid|stated|are) in\b")
PAYMENT = re.compile(
    r"支付|付款|价款|价格|总价|单价|合同金额|费用|报酬|租金|结算"
    r"|\b(?:pay\w*|price[sd]?|fees?|invoic\w+|rent)\b"
)
