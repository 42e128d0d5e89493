"""Rules with `if` and `pay`, and what an order gives back however it is returned."""

from dataclasses import replace
from datetime import date
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from agent.refunds import explain
from agent.refunds.facts import Claim
from agent.refunds.policy import assess
from agent.settings import AgentConfig
from db.billing.orders import Line, Order
from db.core.money import Money

DAY = date(2026, 10, 12)


def policy(currency="CNY", **rule):
    return AgentConfig(
        approval={"currency": currency}, refund_rules=[{"id": "r", "kind": "order", **rule}]
    )


def order(prices, discount=0, shipping=0, currency="CNY"):
    """Of (quantity, unit price) pairs, in minor units."""
    money = partial(Money.of_minor_units, currency=currency)
    lines = [
        Line(str(n), f"item {n}", count, money(price).value)
        for n, (count, price) in enumerate(prices)
    ]
    return Order(
        id="O",
        kind="order",
        customer_id="C",
        title="",
        purchase="O",
        status="paid",
        day=DAY,
        progress="paid",
        amount=money(sum(count * price for count, price in prices) + shipping - discount),
        lines=tuple(lines),
        shipping_fee=money(shipping),
        discount=money(discount),
        **dict.fromkeys(
            ("refunded_amount", "refunded_by_us", "being_refunded", "goods_returned_here"), money(0)
        ),
    )


def after_returning(charge, verdict):
    units = verdict.facts.units
    lines = (
        replace(each, gone=(gone := each.gone + units.get(each.line_id, 0)), returned_here=gone)
        for each in charge.lines
    )
    goods = Money.rounded(verdict.facts.values["items"], charge.amount.currency)
    return replace(
        charge,
        lines=tuple(lines),
        refunded_by_us=charge.refunded_by_us + verdict.amount,
        goods_returned_here=charge.goods_returned_here + goods,
    )


@given(
    prices=st.lists(st.tuples(st.integers(1, 4), st.integers(0, 50_000)), min_size=1, max_size=4),
    currency=st.sampled_from(["CNY", "JPY", "KWD"]),
    pay=st.sampled_from(["items", "items + shipping_fee", "amount"]),
    data=st.data(),
)
def test_however_an_order_is_returned_it_gives_back_its_share_and_no_more(
    prices, currency, pay, data
):
    listed = sum(count * price for count, price in prices)
    discount = data.draw(st.integers(0, listed))
    charge, config = order(prices, discount, 800, currency), policy(currency, pay=pay)

    while left := charge.units_left:
        some = data.draw(st.lists(st.sampled_from(sorted(left)), min_size=1, unique=True))
        units = {line: data.draw(st.integers(1, left[line])) for line in some}
        charge = after_returning(charge, assess(charge, [], config, DAY, Claim(units=units)))

    assert charge.refunded_by_us <= charge.amount
    if pay == "items":
        assert charge.refunded_by_us.minor_units == listed - discount


@pytest.mark.parametrize(
    ("rule", "decision", "amount"),
    [
        ({"pay": "amount * 0.1 / 3"}, "refund", "3.33"),
        ({"pay": "amount * 2"}, "refund", "100.00"),
        ({"pay": "amount - min(amount * 0.1, 5, max(7, 8))"}, "refund", "95.00"),
        ({"pay": "max(1, days_since_delivered)"}, "person", "0.00"),
        ({"pay": "-amount"}, "decline", "0.00"),
        ({"pay": "amount / refunded"}, "person", "0.00"),
        ({"pay": "amount - days_since_delivered"}, "person", "0.00"),
        ({"if": "days_since_delivered != 7", "pay": "items"}, "person", "0.00"),
        (
            {"if": "not days_since_delivered > 7 and 0 <= days_since_paid < 1", "pay": "1"},
            "refund",
            "1.00",
        ),
        (
            {"if": "status in ['paid', 'shipped'] and is_vip == false", "refund": "full"},
            "refund",
            "100.00",
        ),
    ],
)
def test_a_rule_is_worked_out_in_decimals_and_a_missing_fact_pays_nothing(rule, decision, amount):
    verdict = assess(order([(1, 10_000)]), [], policy(**rule), DAY)

    assert (verdict.decision, verdict.amount.figure) == (decision, amount)


@pytest.mark.parametrize(
    ("pay", "shown"),
    [
        ("items + shipping_fee", "商品实付 ¥270.00"),
        ("items - min(items * 0.1, 20)", "商品实付 ¥270.00 − 20 = ¥250.00"),
        (
            "items - items_in(categories, ['乐器', '定制']) * 0.05",
            "商品实付 ¥270.00 − 乐器 ¥200.00 × 0.05 = ¥260.00",
        ),
    ],
)
def test_categories_are_told_apart_and_only_the_arithmetic_that_counts_is_shown(pay, shown):
    charge = order([(1, 20_000), (2, 3_500)])
    lines = (replace(charge.lines[0], category="乐器"), replace(charge.lines[1], category="教材"))
    condition = "any_in(categories, ['乐器', '定制']) and not all_in(categories, ['乐器'])"
    config = policy(**{"if": condition, "pay": pay})

    verdict = assess(replace(charge, lines=lines), [], config, DAY)

    assert explain.arithmetic(config.say, verdict).endswith(f"×2，{shown}")


@pytest.mark.parametrize(
    ("written", "fault"),
    [
        (
            "whole_order and days_since_delivery < 7",
            "rule r, if, at character 17: there is no fact days_since_delivery."
            " The nearest is days_since_delivered",
        ),
        ("status == 'deliverd'", "The nearest is 'delivered'"),
        ("months_left > 1", "no fact months_left"),
        ("status = 'paid'", "cannot be read"),
        ("status == “paid”", "straight quotes"),
        ("amount > '7'", "is text, where a number is needed"),
        ("amount", "where true or false is needed"),
        ("__import__('os').getcwd()", "is not allowed"),
        ("categories in ['a', 'b']", "Use any_in"),
        ("all(c == 'a' for c in categories)", "is not allowed. Use .* all_in"),
        ("min(amount) > 1", "is not allowed"),
        ("any_in(status, ['a'])", "where a list is needed"),
        ("9 ** 9 > 1", "is not allowed"),
        ("not " * 30 + "is_vip", "nested over 20 deep"),
        ("is_vip or " * 60 + "is_vip", "over 500 characters"),
    ],
)
def test_a_mistake_is_named_when_the_file_is_loaded(written, fault):
    with pytest.raises(ValidationError, match=fault):
        policy(**{"if": written, "pay": "items"})


@given(
    st.lists(
        st.sampled_from(
            [
                *"()[],+-*/<",
                "==",
                "in",
                "not",
                "and",
                "0",
                "1.5",
                "'a'",
                "amount",
                "status",
                "categories",
                "is_vip",
                "days_since_delivered",
            ]
        ),
        max_size=7,
    )
)
def test_whatever_loads_can_be_worked_out(words):
    for rule in ({"if": " ".join(words), "refund": "full"}, {"pay": " ".join(words)}):
        try:
            config = policy(**rule)
        except ValidationError:
            continue
        assert assess(order([(1, 100)]), [], config, DAY).amount.minor_units in range(101)
