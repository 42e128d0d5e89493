from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from cards.signing import Signer, Token
from db.core.money import Money


@dataclass(frozen=True)
class Terms:
    id: str = "RF0123456789"
    invoice_id: str = "INV-1"
    amount: Decimal = Decimal("39.00")
    currency: str = "CNY"

    @property
    def terms(self):
        return [self.invoice_id, Money(self.amount, self.currency).figure, self.currency]


SIGNER = Signer(["k" * 32])
NOW, LATER = datetime(2026, 10, 12, tzinfo=UTC), datetime(2026, 10, 15, tzinfo=UTC)
TOKEN = SIGNER.sign(Terms(), 1, "approve", LATER)


def accepts(text, terms=Terms(), now=NOW):
    token = Token.parse(text)
    return token is not None and SIGNER.flaw_in(token, terms, now) is None


def test_the_format_of_cards_already_in_a_group_does_not_change():
    assert TOKEN == "approve_RF0123456789_1_1792022400_dce80344_b24f285ba535ea5576663d3aa18195a1"


def test_a_token_is_good_until_its_expiry():
    assert accepts(TOKEN)
    assert not accepts(TOKEN, now=LATER)


@given(
    place=st.integers(0, len(TOKEN)),
    cut=st.integers(0, 2),
    put=st.text("0123456789abcdefRF_\n ٣", max_size=2),
)
def test_no_edit_of_a_token_is_accepted(place, cut, put):
    edited = TOKEN[:place] + put + TOKEN[place + cut :]
    assume(edited != TOKEN)

    assert not accepts(edited)


@pytest.mark.parametrize(
    "change",
    [{"id": "RF1"}, {"invoice_id": "INV-2"}, {"amount": Decimal("39.01")}, {"currency": "USD"}],
)
def test_a_token_is_bound_to_its_terms(change):
    assert not accepts(TOKEN, replace(Terms(), **change))
