"""Any card, as WeCom is sent it, and any shape of message that it may send us."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.clients.chat.wecom.posting import messages_of
from bot.sandbox.wecom.organisation import words_on
from bot.sandbox.wecom.rules import content_of
from cards.card import Button, Card, Fact
from cards.wecom import markdown, template
from cards.wording import Phrasebook
from handlers.chat.wecom.events import read_mention

SAY = Phrasebook("zh-CN")
PIECES = [
    "退款",
    "¥39.00",
    " ",
    "\n",
    "😀",
    "<@all>",
    "![x](http://e.test)",
    "**",
    "# ",
    "---",
    "`",
]

words = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
long_words = st.builds(lambda text, times: text * times, words, st.sampled_from([1, 1, 9, 700]))
facts = st.builds(Fact, words, long_words, is_quote=st.booleans(), is_vital=st.booleans())
buttons = st.builds(
    Button,
    st.just("好"),
    st.uuids().map(str),
    st.sampled_from(["primary", "danger", "plain"]),
    asks=st.none() | st.just("理由"),
    presets=st.lists(st.text("理由ab", min_size=1, max_size=60), max_size=12).map(tuple),
)
cards = st.builds(
    Card,
    st.just("waiting"),
    long_words.map("T{}".format),
    words,
    st.lists(long_words, max_size=2).map(tuple),
    st.lists(st.tuples(facts), max_size=9).map(tuple),
    st.lists(buttons, max_size=8).map(tuple),
    words,
)


@settings(max_examples=40)
@given(cards)
def test_any_card_is_accepted_with_its_text_inert_and_nothing_vital_lost(card):
    contents = [content_of(each) for each in messages_of(card, SAY, "key")[0]]

    texts = [each["text"] for each in contents if "text" in each]
    everything = "\n".join([*texts, *(words_on(each) for each in contents if "text" not in each)])
    assert not re.search(r"[<\[`]|://|^(> )?(# |-+\s*$)", everything, re.MULTILINE)
    assert all(markdown.read_back(each)[0] == markdown.code_for("key") for each in texts)
    vital = [*card.warnings, *(each.text for each in card.facts if each.is_vital)]
    for piece in ("退", "😀"):
        assert everything.count(piece) >= "".join(vital).count(piece)


def test_a_card_that_needed_no_message_hides_nothing_when_it_is_drawn_again():
    reply = Fact("给客户的回复", "您好，" * 20, is_vital=True)
    card = Card("waiting", "草稿", rows=((reply,),), buttons=(Button("发送", "t", "primary"),))
    assert messages_of(card, SAY, "key")[1] == []

    assert reply.text in words_on(template.draw(card, SAY, "key", note="没有执行" * 20).card)
    crowded = replace(card, warnings=("注意" * 30,))
    assert template.draw(crowded, SAY, "key").unsaid == [reply]


def test_ids_and_addresses_in_text_can_be_copied():
    text = "wo_a-_B__c http://127.0.0.1/console/sign-in?t=_x_y#z"

    assert markdown.text(text, "ABCDEF") == f"{text}\n\n#ABCDEF"


@pytest.mark.parametrize(
    ("name", "typed", "expected"),
    [
        ("", "@小助手\u2005不要退款", "不要退款"),
        ("", "给 a@example.com 退款@小助手 ", "给 a@example.com 退款"),
        ("", "@小助手 问下 @老周 ", "问下 @老周"),
        ("", "问下 @老周 @小助手", "问下 @老周 @小助手"),
        ("Support Pilot", "@老周 @Support Pilot不要退款", "@老周 不要退款"),
    ],
)
def test_only_the_robots_name_is_dropped(name, typed, expected):
    body = {"msgid": "m", "chatid": "c", "from": {"userid": "u"}, "text": {"content": typed}}

    assert read_mention(name, "r", body).text == expected


NAMES = ["text", "content", "mixed", "msg_item", "quote", "image", "url", "aeskey", "voice"]
shapes = st.recursive(
    st.sampled_from([None, 1, "", "a\x00\ud83d"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES), inner),
)


@settings(max_examples=40)
@given(st.dictionaries(st.sampled_from(NAMES), shapes, max_size=3))
def test_any_shape_of_message_gives_text_that_can_be_stored(content):
    mention = read_mention("", "r", content | {"msgid": "m", "from": {"userid": "u"}})

    assert b"\x00" not in (mention.text + mention.quoted).encode()
