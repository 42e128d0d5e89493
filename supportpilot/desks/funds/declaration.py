"""What the desk can be asked, and by whom."""

from pathlib import Path

from supportpilot.desks.funds import answers, checks
from supportpilot.desks.funds.quotes import query_fund_quote
from supportpilot.desks.funds.recognising import recognise
from supportpilot.desks.funds.settings import TOKEN, FundSettings
from supportpilot.desks.funds.suitability import check_suitability
from supportpilot.skills import CUSTOMER, STAFF, Intent, Skill

_QUOTE = Intent(
    name="quote",
    description="Asks for the NAV, price or daily change of investment funds, or how one will do",
    examples=["查一下 000001 的净值", "What is the NAV of 000001?"],
    roles=[STAFF, CUSTOMER],
    answer=answers.quote,
    seconds=45,  # the file of products may have to be read before the source is called
    model_calls=0,
)

_SUITABILITY = Intent(
    name="suitability",
    description="Asks whether a customer may buy an investment fund, given their risk level",
    examples=["我能买 110011 吗", "Is 110011 suitable for me?"],
    roles=[STAFF, CUSTOMER],
    answer=answers.suitability,
    seconds=45,
    model_calls=0,
)

_ORDER = Intent(
    name="order",
    description="Tells us to buy, sell or redeem an investment fund",
    examples=["帮我买 1 万块的 000001", "Buy 10,000 of 000001 for me"],
    roles=[STAFF, CUSTOMER],
    answer=answers.order,
    model_calls=0,
)

skill = Skill(
    intents=[_QUOTE, _SUITABILITY, _ORDER],
    recognise=recognise,
    tools=[query_fund_quote, check_suitability],
    settings=FundSettings,
    secrets=[TOKEN],
    wording=Path(__file__).with_name("wording.toml"),
    check=checks.problems,
)
