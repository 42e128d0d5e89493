"""The value decides whether finance signs, so it is right or it is left to a person."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from supportpilot.desks.contracts.clauses import split
from supportpilot.desks.contracts.text import Contract, Line, Span
from supportpilot.desks.contracts.value.total import establish


def value_of(text):
    contract = Contract(f"{text}\n", [Line(Span(0, len(text)))], b"")
    value = establish(contract, split(contract), "CNY", Decimal(5_000_000))
    return value.doubt or value.amount


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("合同总价为人民币陆佰万元整（¥6,000,000.00）。", 6_000_000),
        ("合同金额：￥６，０００，０００．５０元", Decimal("6000000.5")),
        ("合同总价为人民币 600 万元。首付款为合同总价的30%，即180万元。", 6_000_000),
        ("合同總價為人民幣陸佰萬圓整。", 6_000_000),
        ("合同总价（含6%增值税）为【 1亿2000万 】元。", 120_000_000),
        (
            "合同总价：人民币（大写）：壹拾万零伍元叁角贰分，（小写）：100005.32元",
            Decimal("100005.32"),
        ),
        ("合同总价（万元） | 600", "no_total"),
        ("合同总价：6,000,000.00（元）", 6_000_000),
        ("含税总价113万元，不含税总价100万元。赔偿总额不超过900万元。", 1_130_000),
        ("本合同总价为人民币80万元，每月付款一次。", 800_000),
        ("The total price is RMB 6.5 million.", 6_500_000),
        ("The Contract Price is CNY 6 000 000 (six million yuan).", 6_000_000),
        ("合同总价为人民币陆佰万元整（¥600,000.00）。", "words_differ"),
        ("合同总价：¥600,000.00。\n大写：陆佰万元整。", "more"),
        ("大写：陆拾万元整。\n合同总价：¥6,000,000.00。", 6_000_000),
        ("The total fee is RMB 400,000 (four million yuan).", "words_differ"),
        ("合同总价为400万元。附件：合同总价为450万元。", "totals_differ"),
        ("合同金额为200万元/年，期限三年。", "rate"),
        ("合同金额为200万元，按年收取，期限三年。", "rate"),
        ("第一年，合同金额为200万元。", "rate"),
        ("The total fee is RMB 2,000,000, per annum.", "rate"),
        ("单价为每台3000元。", "rate"),
        ("合同总价为100万美元。", "currency"),
        ("合同总价为100万元（美元）。", "currency"),
        ("合同总价为100万元。币种：美元。", "currency"),
        ("合同总价为100万澳门元。", "no_total"),
        ("The total price is $900,000.", "currency"),
        ("The total price is JPY ¥900,000.", "currency"),
        ("合同总价暂定为400万元。", "estimate"),
        ("合同总价为400万元，最终按实际工作量结算。", "estimate"),
        ("合同总价为400万元至600万元。", "more"),
        ("合同总价为人民币400-600万元。", "more"),
        ("合同总价为400万元。维护费200万元另行支付。", "more"),
        ("合同总价为400万元。二期工程款为700万元。", "more"),
        ("软件合同总价为300万元。硬件合同总价为300万元。", "more"),
        ("一期费用合计300万元。二期费用300万元。", "more"),
        ("开发费合计400万元。维护费200万元。", "more"),
        ("合同总价为480万元（不含税）。", "before_tax"),
        ("The total price is RMB 4,800,000 plus VAT.", "before_tax"),
        ("The total price is RMB 5.000.000,00.", "unclear"),
        ("合同总价为人民币4,50,000元。", "unclear"),
        ("合同总价为三万五元。", "unclear"),
        ("单位：万元\n合计 | ¥600", "unclear"),
        ("合同总价为人民币______元。", "no_total"),
        ("合同总价为6000000。", "no_total"),
        ("预付款为合同总价的百分之十，即60万元。", "no_total"),
        ("Ten percent of the Contract Price, being RMB 600,000, is due now.", "no_total"),
        ("10% of the Contract Price (RMB 600,000) is due now.", "no_total"),
        ("合同总价以人民币一次性支付。", "no_total"),
        ("The Contract Price is paid as follows: RMB 3m now and RMB 3m later.", "no_total"),
        ("合同总价为480万元，其中不含税价4,247,787.61元。软件费合计100万元。", 4_800_000),
        ("双方应保守秘密，违者赔偿50万元。", "no_payment"),
    ],
)
def test_a_value_is_read_or_left_to_a_person(text, expected):
    assert value_of(text) == expected


def in_capitals(number):
    text = ""
    for place, digit in reversed(list(enumerate(reversed(str(number))))):
        text += "零" if digit == "0" else "零壹贰叁肆伍陆柒捌玖"[int(digit)] + " 拾佰仟"[place % 4]
        if place in (4, 8) and number // 10**place % 10**4:
            text = text.rstrip("零") + "万亿"[place // 8]
    while "零零" in text:
        text = text.replace("零零", "零")
    return text.replace(" ", "").rstrip("零")


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from("0001256789"), max_size=10).map(lambda x: int("1" + "".join(x))))
def test_capitals_and_figures_agree_only_when_they_are_equal(number):
    assert value_of(f"合同总价为人民币{in_capitals(number)}元整（¥{number:,}）。") == number
    assert value_of(f"合同总价为{number + 1}元，大写：{in_capitals(number)}元。") == "words_differ"


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text("0159,. 万亿千拾零伍元角¥%(|", max_size=25))
def test_no_run_of_numerals_breaks_it(text):
    found = value_of(f"合同总价为{text}")
    assert isinstance(found, str) or found > 0
