from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.language.amounts import amounts_in

DIGITS = "零一二三四五六七八九"


def values_in(text):
    return [amount.value for amount in amounts_in(text)]


def in_chinese(number):
    said = "".join(
        DIGITS[int(digit)] + unit if digit != "0" else "零"
        for digit, unit in zip(f"{number:05}", ["万", "千", "百", "十", ""], strict=True)
    )
    return said.strip("零").replace("零零零", "零").replace("零零", "零")


@given(st.decimals("0.01", "99999999", places=2), st.sampled_from(["{:,}元", "¥{}", "{} yuan"]))
def test_a_sum_in_figures_is_read_exactly(value, form):
    assert values_in(f"退 {form.format(value)} 给我") == [value]


@given(st.integers(2, 99_999))
def test_a_sum_in_chinese_is_read_exactly(value):
    assert values_in(f"退我{in_chinese(value)}块") == [value]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("一百五", ["150"]),
        ("两千三", ["2300"]),
        ("1.5k", ["1500"]),
        ("two hundred and fifty", ["250"]),
        ("用了14天, 30 seats, 90%, e1042, 10:30, 一块退", []),
    ],
)
def test_spoken_sums_are_read_and_counts_are_not(text, values):
    assert values_in(text) == list(map(Decimal, values))
