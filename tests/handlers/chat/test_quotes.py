"""Quotes, forwards and rich text, in the shapes that other projects have reported."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.sandbox.feishu.tenant import FeishuMessage
from bot.sandbox.world import SUPPORT
from handlers.chat.dingtalk.events import App, read_mention
from handlers.chat.feishu.events import MESSAGE
from tests.support.harness import DATA, DUPLICATE, LIN

UNREAD = "没能读到"


def saved(name):
    return json.loads((DATA / f"chat/{name}.json").read_text())


async def proposed(world):
    return [
        each for (each,) in await world.sql("SELECT charge_id FROM refunds ORDER BY created_at")
    ]


async def on_feishu(world, case):
    """Everything that the bot then says in that chat."""
    tenant, message = world.sandbox.feishu, case["event"]["message"]
    tenant.bot_id, chat = "ou_bot", message["chat_id"]
    tenant.chats.add(chat)
    tenant.add(FeishuMessage(chat, LIN, {"text": ""}, id=message["message_id"]))
    if items := case.get("fetched"):
        tenant.add(FeishuMessage(chat, "", {"text": ""}, id=message["parent_id"], items=items))
    before = len(tenant.chat(chat))
    (await world.sandbox.feishu_people.push(MESSAGE, case["event"])).raise_for_status()
    await world.settle()
    return [each.text for each in tenant.chat(chat)[before:]]


def quoting(message_id, **changes):
    """The saved quote of a card, as a new message, with changes to what is quoted."""
    case = saved("feishu-quoted-card")
    case["event"]["message"] |= {
        "message_id": message_id,
        "parent_id": f"{message_id}_card",
        "root_id": f"{message_id}_card",
    }
    case["fetched"][0] |= changes
    return case


async def test_feishu_cards_are_read_unless_they_are_ours(world):
    ours = {"id": world.sandbox.feishu.app_id, "id_type": "app_id", "sender_type": "app"}
    await on_feishu(world, quoting("om_ours", sender=ours))
    assert await proposed(world) == []

    await on_feishu(world, saved("feishu-quoted-card"))
    await on_feishu(world, saved("feishu-forwarded-card"))
    assert await proposed(world) == ["INV-202609-0021", "INV-202609-0022"]

    card = {
        "header": {"title": {"tag": "plain_text", "content": "新的反馈"}},
        "body": {
            "elements": [
                {"tag": "markdown", "content": "[lina@example.com](mailto:lina@example.com)"},
                {"tag": "div", "text": {"tag": "plain_text", "content": "怎么导出账本"}},
                {"tag": "button", "text": {"tag": "plain_text", "content": "请退款"}},
            ]
        },
    }
    await on_feishu(world, quoting("om_whole", body={"content": json.dumps(card)}))
    assert await world.sql("SELECT body FROM messages ORDER BY id DESC LIMIT 1") == [
        ("帮忙处理一下\n新的反馈\nlina@example.com\n怎么导出账本",)
    ]


async def test_a_denial_by_staff_proposes_nothing(world):
    assert await on_feishu(world, saved("feishu-staff-denial"))
    assert (await proposed(world), world.sandbox.finance) == ([], [])


async def test_a_feishu_quote_that_cannot_be_read_is_owned_up_to_with_its_cause(world):
    tenant = world.sandbox.feishu
    recalled = await on_feishu(world, quoting("om_1", deleted=True, body=None))
    tenant.scopes.remove("im:message.group_msg")
    not_in_groups = await on_feishu(world, quoting("om_2"))
    tenant.scopes.remove("im:message:readonly")
    not_at_all = await on_feishu(world, quoting("om_3"))

    for answers in (recalled, not_in_groups, not_at_all):
        assert [UNREAD in each for each in answers].count(True) == 1
        assert len(answers) == 2  # the message itself is still answered
    assert "add the scope im:message.group_msg " in "".join(not_in_groups)
    assert "im:message:readonly" in "".join(not_at_all)

    again = quoting("om_3")
    again["event"]["message"]["message_id"] = "om_4"
    assert UNREAD not in "".join(await on_feishu(world, again))


async def test_feishu_links_reach_the_customer_as_typed_and_a_mention_needs_no_id(world):
    ticket = await world.write(DUPLICATE[0], "转人工")
    words = "请写信到 help@example.com，或看 https://example.com/a?b=1"
    await world.mention(LIN, f"回复 T1041 {words}")
    assert ticket.replies[-1]["text"] == words

    people = world.sandbox.feishu_people
    guests = [{"key": "@_user_2", "id": None, "name": "访客"}, {"key": "@_user_3", "id": {}}]
    paragraph = [
        {"tag": "at", "user_id": "@_user_1"},
        {"tag": "text", "text": "回复 T1041 "},
        {"tag": "at", "user_id": "@_user_2"},
        {"tag": "text", "text": " 写了"},
        {"tag": "a", "text": "说明", "href": "https://example.com/b"},
    ]
    for mentions_the_bot in (True, False):
        message = people.tenant.add(FeishuMessage(SUPPORT, LIN, {"text": ""}))
        event = people.message_event(message, "post", {"content": [paragraph]})
        event["message"]["mentions"] = event["message"]["mentions"] * mentions_the_bot + guests
        await people.push(MESSAGE, event)
    await world.settle()
    assert [each["text"] for each in ticket.replies[2:]] == [
        "@访客 写了[说明](https://example.com/b)"
    ]


@pytest.mark.parametrize("transports", [("dingtalk-webhook",) * 2], ids=["http"])
async def test_dingtalk_records_and_rich_text_are_read(stopped_world):
    world = stopped_world
    await world.start(DINGTALK_CORP_ID="dingcorp")

    async def push(event, chat=SUPPORT):
        await world.sandbox.dingtalk_people.push_message(event)
        await world.settle()
        return world.sandbox.chat(chat)[-1].text

    await push(saved("dingtalk-forwarded-record"), "user:lin")
    await push(saved("dingtalk-quoted-record"))
    assert await proposed(world) == ["INV-202610-0004", "INV-202605-0005"]

    listed = await push(saved("dingtalk-rich-text-command"))
    assert all(name in listed for name in ("李娜", "王芳"))

    empty = {"msgId": "empty", "content": {"chatRecord": "[]", "summary": "[]"}}
    assert UNREAD in await push(saved("dingtalk-forwarded-record") | empty, "user:lin")


def rich(*pieces):
    return {"richText": [{"text": piece} for piece in pieces]}


def read(name="", **changes):
    app = App("dingcorp", uses_form=False, robot_name=name)
    mention = read_mention(app, saved("dingtalk-rich-text-command") | changes)
    return mention.text, mention.quoted


QUOTE = {"isReplyMsg": True, "repliedMsg": {"content": json.dumps({"text": "要退款"})}}
ENTRIES = [
    {"msgType": "text", "senderNick": "李娜", "content": {"text": "你好"}},
    {"msgType": "picture", "downloadCode": "x"},
    "unknownMsgType",
    {"msgType": "text", "text": "要退款"},
]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"content": rich("@助手", "不要给 C0002 退款")}, ("不要给 C0002 退款", "")),
        ({"content": rich("@助手不要给 C0002 退款")}, ("@助手不要给 C0002 退款", "")),
        ({"content": rich("@助手不要退款"), "name": "助手"}, ("不要退款", "")),
        ({"content": rich("待办 ", "@Help Bot"), "name": "Help Bot"}, ("待办", "")),
        ({"content": rich("@小周", "看下"), "atUsers": [{"dingtalkId": "u"}]}, ("@小周看下", "")),
        ({"content": json.dumps(rich("@助手 ", "待办"))}, ("待办", "")),
        ({"content": None, "richText": {"richTextList": [{"text": "待办"}]}}, ("待办", "")),
        ({"content": rich("@助手", "看下") | QUOTE}, ("看下", "要退款")),
        ({"msgtype": "reply", "text": {"content": " 看下"}, "content": QUOTE}, ("看下", "要退款")),
        ({"msgtype": "reply", "text": QUOTE, "content": {"text": "看下"}}, ("看下", "要退款")),
        ({"msgtype": "chatRecord", "content": {"chatRecord": ENTRIES}}, ("", "李娜: 你好\n要退款")),
    ],
)
def test_dingtalks_other_shapes_lose_no_word(changes, expected):
    assert read(**changes) == expected


KEYS = ("text", "content", "richText", "chatRecord", "summary", "repliedMsg", "senderName")
SHAPES = st.recursive(
    st.sampled_from([None, 1, "", "@a", "[]", "{", "\x00", "[" * 2000]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3)
        | inner.map(json.dumps)
    ),
    max_leaves=6,
)


@given(SHAPES)
def test_any_shape_of_dingtalk_content_gives_text_that_can_be_stored(content):
    assert "\x00" not in "".join(read(content=content))
