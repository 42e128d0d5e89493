import json
import re
from pathlib import Path
from string import Formatter
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.sandbox.feishu import card_rules
from cards import dingtalk, feishu
from cards.card import Card, Fact
from cards.wording import Phrasebook, excerpt, mask_numbers
from cards.wording.phrasebook import catalogue
from db.outbox.payloads import Payload
from db.refunds.records import Reason
from handlers.approvals import refusal


def test_every_entry_has_both_languages_with_the_same_values():
    for section, entries in catalogue().items():
        for name, texts in entries.items():
            assert set(texts) == {"zh", "en"}, (section, name)
            zh, en = (
                {part[1].lower() for part in Formatter().parse(text) if part[1]} - {"noun"}
                for text in texts.values()
            )
            assert zh == en, (section, name)


def test_every_reason_for_a_refunds_state_has_words():
    assert set(Reason) <= {*catalogue()["objection"], *catalogue()["refund_reason"]}


def test_every_kind_of_delivery_has_a_name_in_the_console():
    kinds = {each.model_fields["kind"].default for each in get_args(get_args(Payload)[0])}

    assert kinds <= set(catalogue()["delivery"])


def test_every_refusal_can_be_told_on_a_timeline():
    source = "".join(each.read_text() for each in Path(refusal.__file__).parent.glob("*.py"))

    assert set(re.findall(r'Refusal\("(\w+)"', source)) <= set(catalogue()["refused"])


@pytest.mark.parametrize(
    ("number", "shown"),
    [
        ("13800138000", "****8000"),
        ("+86 138-0013-8000", "****8000"),
        ("１３８００１３８０００", "****8000"),
        ("010-62345678", "****5678"),
        ("(415) 555-0132", "****0132"),
        ("+44 20 7946 0958", "****0958"),
        ("11010519491231002X", "****002X"),
        ("6222 0212 3456 7890 123", "****0123"),
        ("4111111111111111", "****1111"),
    ],
)
def test_personal_numbers_are_masked_even_beside_chinese(number, shown):
    assert mask_numbers(f"号码是{number}，谢谢") == f"号码是{shown}，谢谢"


@pytest.mark.parametrize(
    "text", ["INV-202610-0018 2392.00", "2026-09-12 2026-10-12", "¥86,400.00", "E1042", "12315"]
)
def test_ids_dates_and_amounts_are_left_alone(text):
    assert mask_numbers(text) == text


@given(padding=st.integers(0, 60))
def test_cutting_an_excerpt_short_never_exposes_a_number(padding):
    assert "1380" not in excerpt("字" * padding + "13800138000" + "字" * 50, limit=50)


@given(
    st.lists(
        st.sampled_from(["<at id=all>", "[x](", "https://a", "𠀀" * 300, "\x01" * 300]) | st.text()
    )
)
def test_any_text_makes_a_valid_card_without_markup(pieces):
    words = excerpt("".join(pieces))

    drawn = feishu.card(Card("waiting", words, words, rows=((Fact(words, words),),)))

    card_rules.check(drawn)
    assert len(json.dumps(drawn, ensure_ascii=False).encode()) < 30 * 1024
    shown = "".join(each.get("content", "") for each in card_rules.tagged(drawn))
    assert not {"<", "["} & set(shown)
    assert "://" not in shown


def test_a_payment_id_can_be_copied_from_a_dingtalk_card_and_emphasis_stays_text():
    card = Card("waiting", "Refund", rows=((Fact("Payment", "pi_3Nq_x _paid_ __twice__"),),))

    drawn = dingtalk.variables(card, Phrasebook("en"), as_form=False)

    assert "pi_3Nq_x ＿paid＿ ＿＿twice＿＿" in drawn["markdown"]
