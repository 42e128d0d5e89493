import calendar
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from math import floor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.refunds.facts import months_left
from agent.refunds.policy import assess, assess_all
from agent.settings import AgentConfig
from db.billing.invoices import Invoice
from db.core.money import Money

TODAY = date(2026, 10, 12)
DAYS = st.dates(date(2023, 1, 1), date(2029, 12, 31))
MONTH_ENDS = DAYS.map(lambda day: day.replace(day=calendar.monthrange(day.year, day.month)[1]))
AWKWARD_DAYS = DAYS | MONTH_ENDS | st.sampled_from([date(2024, 2, 29), date(2028, 2, 29)])


def plus_months(day, months):
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def invoice(start=date(2026, 10, 1), months=1, currency="CNY", **changes):
    given = {
        "id": "A",
        "customer_id": "C",
        "subscription_id": "S",
        "amount": "39.00",
        "status": "paid",
        "issued_at": start,
        "paid_at": datetime.combine(start, time()),
        "period_start": start,
        "period_end": plus_months(start, months),
        "is_first_purchase": True,
        "payment_ref": f"pay_{changes.get('id', 'A')}",
        "plan": "pro",
    } | changes
    for name in ("amount", "refunded_amount", "refunded_by_us", "being_refunded"):
        given[name] = Money(Decimal(given.get(name, 0)), currency)
    return Invoice(
        title=given["plan"],
        purchase=f"{given['subscription_id']} {given['period_start']}",
        day=given["paid_at"].date() if given["paid_at"] else given["issued_at"],
        **given,
    )


def prorating(percent=100):
    return AgentConfig(refund_rules=[{"id": "p", "refund": "prorated", "percent": percent}])


@given(start=AWKWARD_DAYS, months=st.integers(1, 36), day=AWKWARD_DAYS)
def test_months_left_is_the_largest_number_that_fits(start, months, day):
    end = plus_months(start, months)
    fitting = [n for n in range(40) if plus_months(max(day, start), n) <= end]

    assert months_left(start, end, day) == max(fitting, default=0)


@pytest.mark.parametrize(
    ("day", "end", "left"),
    [
        (date(2026, 1, 31), date(2026, 2, 28), 1),
        (date(2028, 1, 31), date(2028, 2, 28), 0),
        (date(2028, 2, 29), date(2029, 2, 28), 12),
        (date(2026, 3, 1), date(2026, 2, 28), 0),
    ],
)
def test_a_month_is_clamped_to_its_end(day, end, left):
    assert months_left(date(2020, 1, 1), end, day) == left


@given(
    start=AWKWARD_DAYS,
    months=st.sampled_from([1, 3, 6, 12, 24]),
    used=st.integers(-40, 800),
    cents=st.integers(1, 10**11),
    percent=st.integers(1, 100),
)
def test_proration_is_exact_and_rounds_half_up_once(start, months, used, cents, percent):
    bought, day = invoice(start, months, amount=Decimal(cents) / 100), start + timedelta(used)
    left = months_left(start, bought.period_end, day)
    expected = floor(Fraction(cents * left * percent, months * 100) + Fraction(1, 2))

    verdict = assess(bought, [], prorating(percent), day)

    assert verdict.amount.value * 100 == expected <= cents
    assert verdict.eligible == (expected > 0)


def test_half_a_cent_rounds_up():
    bought = invoice(date(2026, 4, 12), 12, amount=Decimal("0.05"))

    assert assess(bought, [], prorating(), TODAY).amount.value == Decimal("0.03")


@given(start=AWKWARD_DAYS, slack=st.integers(-1, 1))
def test_the_cycle_comes_from_the_period_to_the_nearest_month(config, start, slack):
    for months, cycle in [(1, "monthly"), (3, None), (12, "yearly")]:
        bought = invoice(start, period_end=plus_months(start, months) + timedelta(slack))
        assert assess(bought, [], config, start).facts.values["cycle"] == cycle


@given(order=st.permutations(range(4)), refunded=st.sets(st.integers(0, 3), max_size=3))
def test_identical_payments_are_refunded_down_to_exactly_one(config, order, refunded):
    twins = [invoice(id=str(n), status="refunded" if n in refunded else "paid") for n in order]

    duplicates = {each.charge.id for each in assess_all(twins, config, TODAY) if each.eligible}

    standing = sorted(set(range(4)) - refunded)
    assert duplicates == {str(n) for n in standing[1:]}


@pytest.mark.parametrize(
    ("original", "rule"),
    [
        ({}, "duplicate_charge"),
        ({"refunded_by_us": Decimal(10)}, "duplicate_charge"),
        ({"being_refunded": Decimal(39)}, "monthly_no_refund"),
        ({"status": "failed"}, "monthly_no_refund"),
        ({"subscription_id": "other"}, "monthly_no_refund"),
        ({"amount": Decimal(40)}, "monthly_no_refund"),
        ({"paid_at": datetime.combine(date(2026, 10, 1), time(9))}, "monthly_no_refund"),
        ({"payment_ref": "pay_B"}, "same_payment"),
    ],
)
def test_a_duplicate_needs_an_earlier_twin_that_still_stands(config, original, rule):
    assert assess(invoice(id="B"), [invoice(**original)], config, TODAY).rule_id == rule


def test_one_payment_under_two_references_is_no_duplicate(config):
    synced = invoice()
    own = invoice(id="B", also_held_as=(synced.id,))

    assert assess(own, [synced], config, TODAY).rule_id == "same_payment"


@pytest.mark.parametrize(
    ("changes", "decision", "rule"),
    [
        ({"status": "open", "paid_at": None}, "decline", "not_paid"),
        ({"refunded_amount": Decimal("0.01")}, "decline", "already_refunded"),
        ({"status": "partially_refunded"}, "decline", "already_refunded"),
        ({"being_refunded": Decimal(1)}, "decline", "already_requested"),
        ({"was_rejected": True}, "person", "rejected_before"),
        ({"currency": "USD"}, "person", "other_currency"),
        ({"period_end": date(2027, 1, 1)}, "person", "no_rule"),
        ({"plan": "Enterprise"}, "person", "enterprise_contract"),
    ],
)
def test_what_is_never_refunded_by_rule(config, changes, decision, rule):
    verdict = assess(invoice(months=12, **changes), [], config, TODAY)

    assert (verdict.decision, verdict.rule_id, verdict.amount.value) == (decision, rule, 0)
