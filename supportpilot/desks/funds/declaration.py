"""What the desk can be asked, and by whom."""

from pathlib import Path

from supportpilot.desks.funds import answers, checks
from supportpilot.desks.funds.quotes import query_fund_quote
from supportpilot.desks.funds.settings import TOKEN, FundSettings
from supportpilot.desks.funds.suitability import check_suitability
from supportpilot.skills import CUSTOMER, STAFF, Intent, Skill

_QUOTE = Intent(
    name="quote",
    description="Asks for the NAV, price or daily change of investment funds, or how one will do",
    examples=[
        "查一下 000001 的净值",
        "110011 最新净值是多少",
        "161725 净值",
        "000001、110011 今天的单位净值",
        "这只基金的净值是哪天的",
        "基金行情",
        "查基金 005827",
        "519674 今天涨了还是跌了",
        "003096 今天涨了多少",
        "260108 跌了多少",
        "它的涨跌幅呢",
        "日涨幅是多少",
        "这只基金明天会涨吗",
        "这个基金保本吗，收益怎么样",
        "What is the NAV of 000001?",
        "NAV 110011",
        "latest NAVs for 161725 and 005827",
        "net asset value of 519674",
        "fund quote for 003096",
        "quote 000001, 110011",
        "What is the price of fund 260108?",
        "How did fund 000001 do today?",
        "Is 110011 up or down today?",
        "and its change?",
        "What was its daily change?",
        "Will this fund go up?",
        "Is the return on this fund guaranteed?",
    ],
    roles=[STAFF, CUSTOMER],
    answer=answers.quote,
    seconds=45,  # the file of products may have to be read before the source is called
    model_calls=0,
)

_SUITABILITY = Intent(
    name="suitability",
    description="Asks whether a customer may buy an investment fund, given their risk level",
    examples=[
        "我能买 000001 吗",
        "我可以买 110011 吗",
        "他能买吗",
        "她可以买这只基金吗",
        "张伟能不能买 161725",
        "客户可以申购 005827 吗",
        "这只基金适合我吗",
        "519674 适合这位客户吗",
        "做一下适当性检查",
        "003096 的适当性匹配吗",
        "我的风险等级够买 260108 吗",
        "客户的风险测评和这只基金匹配吗",
        "买 110011 需要双录吗",
        "Can I buy 000001?",
        "can he buy it?",
        "Can she buy 110011?",
        "May this customer buy fund 161725?",
        "Is 005827 suitable for me?",
        "Is this fund suitable for the client?",
        "Does 519674 suit him?",
        "check suitability for 003096",
        "Is my risk level high enough for 260108?",
        "Does her risk assessment match this fund?",
        "Does buying 110011 need a recording?",
    ],
    roles=[STAFF, CUSTOMER],
    answer=answers.suitability,
    seconds=45,
    model_calls=0,
)

_ORDER = Intent(
    name="order",
    description="Tells us to buy, sell or redeem an investment fund",
    examples=[
        "帮我买 10000 元 000001",
        "给我申购 110011 五万块",
        "帮客户买入 161725 两万",
        "我要买 1 万块的基金",
        "赎回我的基金",
        "把 005827 全部赎回",
        "帮我卖出 519674",
        "定投 003096 每月 500",
        "buy 10,000 of 000001 for me",
        "Please buy 5000 yuan of 110011",
        "Invest 20,000 in fund 161725",
        "Sell all my 005827",
        "Redeem 500 units of 519674",
        "Redeem my fund",
    ],
    roles=[STAFF, CUSTOMER],
    answer=answers.order,
    model_calls=0,
)

skill = Skill(
    intents=[_QUOTE, _SUITABILITY, _ORDER],
    tools=[query_fund_quote, check_suitability],
    settings=FundSettings,
    secrets=[TOKEN],
    wording=Path(__file__).with_name("wording.toml"),
    check=checks.problems,
)
