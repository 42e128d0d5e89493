"""Money, checked against exact fractions."""

import math
import operator
import re
from decimal import Decimal
from fractions import Fraction
from itertools import permutations

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from db.core.money import Money

DECIMALS = {"JPY": 0, "CNY": 2, "KWD": 3}
PREFIXES = {"JPY": "JPY ", "CNY": "¥", "KWD": "KWD "}

in_each_currency = pytest.mark.parametrize("currency", DECIMALS)
counts = st.integers(-(10**12), 10**12)


def unit(currency):
    return Fraction(1, 10 ** DECIMALS[currency])


def amount(units, currency, finer_by=0):
    """So many minor units, or with `finer_by=1` so many tenths of one."""
    return Money(Decimal(f"{units}e-{DECIMALS[currency] + finer_by}"), currency)


def half_up(exact, currency):
    """To the nearest minor unit, and away from zero at a tie."""
    size = math.floor(abs(exact) / unit(currency) + Fraction(1, 2)) * unit(currency)
    return -size if exact < 0 else size


@in_each_currency
@given(thousandths=counts)
@example(thousandths=499)
@example(thousandths=500)
@example(thousandths=2500)
@example(thousandths=-2500)
def test_rounding_is_half_up_to_the_minor_unit(currency, thousandths):
    value = amount(thousandths, currency, finer_by=3).value

    rounded = Money.rounded(value, currency)

    assert (rounded.value, rounded.currency) == (half_up(Fraction(value), currency), currency)


@in_each_currency
@given(units=counts)
def test_minor_units_convert_exactly_both_ways(currency, units):
    assert Money.of_minor_units(units, currency).value == units * unit(currency)
    assert amount(units, currency).minor_units == units
    assert amount(units * 100, currency, finer_by=2).minor_units == units


@in_each_currency
@given(units=counts, tenths=st.integers(1, 9))
def test_a_part_of_a_minor_unit_cannot_be_paid(currency, units, tenths):
    with pytest.raises(ValueError, match=f"{currency} has no unit small enough"):
        _ = amount(units * 10 + tenths, currency, finer_by=1).minor_units


@in_each_currency
@given(units=counts, parts=st.decimals(0, 1200, places=2), whole=st.integers(1, 3600))
@example(units=5, parts=1, whole=2)
@example(units=3, parts=1, whole=6)  # a tie, though a sixth has no exact decimal
@example(units=162, parts=7, whole=12)  # a tie that is missed if 7/12 is worked out first
def test_a_share_is_rounded_once_at_the_end(currency, units, parts, whole):
    share = amount(units, currency).share(parts, whole)

    exact = units * unit(currency) * Fraction(parts) / whole
    assert (share.value, share.currency) == (half_up(exact, currency), currency)


@in_each_currency
@given(units=counts, zeros=st.integers(0, 3))
@example(units=1000, zeros=0)
def test_a_figure_is_exact_and_has_a_third_decimal_only_if_it_needs_one(currency, units, zeros):
    figure = amount(units * 10**zeros, currency, finer_by=zeros).figure

    assert re.fullmatch(r"-?\d+\.\d\d[1-9]?", figure)
    assert Fraction(figure) == units * unit(currency)


@in_each_currency
@given(units=st.integers(0, 10**12), zeros=st.integers(0, 3))
def test_people_read_it_with_commas_and_the_currencys_own_decimals(currency, units, zeros):
    whole, rest = divmod(units, 10 ** DECIMALS[currency])
    decimals = f".{rest:0{DECIMALS[currency]}}" if DECIMALS[currency] else ""

    written = str(amount(units * 10**zeros, currency, finer_by=zeros))

    assert written == f"{PREFIXES[currency]}{whole:,}{decimals}"


@in_each_currency
@given(first=counts, second=counts)
@example(first=0, second=0)
def test_sums_and_comparisons_are_exact(currency, first, second):
    one, other = amount(first, currency), amount(second, currency)

    assert one + other == amount(first + second, currency)
    assert one - other == amount(first - second, currency)
    assert (one < other, one >= other, bool(one)) == (first < second, first >= second, first != 0)


@given(first=counts, second=counts)
@example(first=0, second=0)
def test_currencies_never_mix(first, second):
    for ours, theirs in permutations(DECIMALS, 2):
        one, other = Money(Decimal(first), ours), Money(Decimal(second), theirs)
        assert one != other
        for name in ("add", "sub", "lt", "le", "gt", "ge"):
            with pytest.raises(ValueError, match=f"{ours} and {theirs} do not mix"):
                getattr(operator, name)(one, other)


@given(units=st.integers(0, 10**11), currency=st.sampled_from(["CNY", "USD", "JPY", "KWD", "SGD"]))
def test_an_amount_is_read_back_as_we_show_it(units, currency):
    amount = Money.of_minor_units(units, currency)

    assert Money.parse(str(amount), currency) == Money.parse(amount.figure, currency) == amount


@pytest.mark.parametrize(
    "typed", ["", "-5", "1e3", "NaN", "1.200", "1,20", "3 00", "US$300", "300美元", "3万", "50%"]
)
def test_what_could_be_another_amount_is_not_read(typed):
    with pytest.raises(ValueError, match=r"amount|thousands"):
        Money.parse(typed, "CNY")
