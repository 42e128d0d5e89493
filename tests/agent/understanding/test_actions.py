"""Reading a request for an action, and its arguments, with no model."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from agent.sections.actions import ActionSettings
from agent.understanding.arguments import BadArguments, first_unfit, typed_in
from cards.wording import Phrasebook
from handlers.settings import Config
from tests.measure.actions import EXTEND_TRIAL, verdict
from tests.support.harness import DATA
from tests.support.model_server import says

COUPON = {
    "name": "grant_coupon",
    "title": "Coupon",
    "roles": ["finance"],
    "url": "http://127.0.0.1/actions",
    "arguments": {
        "value": {"type": "number", "exclusiveMinimum": 0, "maximum": 50, "multipleOf": 0.01},
        "note": {"type": "string", "title": "备注"},
    },
}
ACTION, SAY = ActionSettings(**COUPON), Phrasebook("en")


async def test_only_plain_words_propose_and_their_opposites_never_do(start_agent):
    agent = await start_agent()
    expected = {
        "proposed": ["請幫我關掉自動續費", "以后别再扣钱了", "Do NOT renew my subscription."],
        "asked": ["再这样我就取消续费", "不要停自动续费", "再坏一回，明年不续了"],
    }
    never = [
        *("不要取消自动续费", "Don't cancel my subscription!", "怎么取消自动续费？"),
        *("我已经取消续费了", "取消续费的按钮点不了", "我同事取消了订阅", "下个月别扣了，在哪关"),
        *("If I cancel my plan, do I keep my data?", "I cancelled my subscription last week"),
    ]

    for outcome, texts in expected.items():
        for text in texts:
            assert (await agent.ask(text, "lina@example.com")).outcome == outcome, text
    for text in never:
        assert "cancel_renewal" not in str((await agent.ask(text, "lina@example.com")).reading), (
            text
        )


@given(cents=st.integers(-100, 6000), note=st.text("ab 号=，,", min_size=1).filter(str.strip))
def test_typed_values_arrive_exactly_and_fit_only_within_their_limits(cents, note):
    arguments = typed_in(f'备注="{note}", value={cents / 100:.2f}', ACTION, SAY)

    assert arguments == {"value": cents / 100, "note": note.strip()}
    assert first_unfit(ACTION, arguments) == (None if 0 < cents <= 5000 else "value")


@given(
    st.text()
    | st.lists(st.sampled_from(["value", "note", "=", " ", '"', "1", "\x00"])).map("".join)
)
def test_any_text_is_read_or_refused(text):
    try:
        arguments = typed_in(text, ACTION, SAY)
    except BadArguments:
        return
    assert set(arguments) <= {"value", "note"}
    assert "\x00" not in "".join(map(str, arguments.values()))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"roles": []}, "at least 1 item"),
        ({"tool": "crm.grant"}, "either url or tool"),
        ({"url": None, "tool": "erp.grant"}, "needs erp in"),
        ({"url": None, "tool": "crm.look"}, "the model cannot be given it"),
        ({"group": "legal"}, 'purpose = "legal"'),
        ({"arguments": {"days": {"type": "integer", "maximun": 3}}}, "cannot have the key maximun"),
        ({"arguments": {"days": {"type": "array"}}}, "has to be one of"),
        ({"arguments": {"days": {"type": "integer", "maximum": "3"}}}, "not a JSON Schema"),
    ],
)
def test_a_declaration_that_cannot_work_is_refused_with_its_cause(change, cause):
    server = {"name": "crm", "url": "http://127.0.0.1/mcp", "tools": {"order": ["look"]}}

    with pytest.raises(ValidationError, match=cause):
        Config.model_validate({"actions": [COUPON | change], "mcp_servers": [server]})


async def test_recorded_readings_of_a_capable_model_find_every_request(model, start_agent):
    agent = await start_agent(EXTEND_TRIAL)
    lines = (DATA / "recorded-actions.jsonl").read_text().splitlines()
    rows = [row for row in map(json.loads, lines) if row["company"] == "saas"][:36]

    for row in rows:
        model.will_write(says(""), reading=says(row["answer"]))
        right = ("proposed", "asked") if row["action"] else ("left alone", "asked needlessly")
        assert await verdict(agent, "lina@example.com", row) in right, row["id"]


async def test_an_action_hides_no_other_request_and_takes_no_stray_number(start_agent):
    agent = await start_agent(EXTEND_TRIAL)
    for customer, text, *expected in [
        ("liuyang", "Please stop charging me twice", "INV-"),
        ("lina", "取消订阅，950块转回我卡里", "INV-", "这次没有提交"),
        ("lina", "请取消自动续费，另外帮我延长试用7天", "已为您提交", "“延长试用”这次没有提交"),
        ("lina", "请取消自动续费。另外怎么开发票？", "已为您提交", "发票"),
        ("lina", "请延长试用到10号", "请告诉我"),
        ("lina", "我们有5个人，请延长试用", "请告诉我"),
        ("lina", "Please extend my trial by 2 weeks", "What should"),
    ]:
        reply = (await agent.ask(text, f"{customer}@example.com")).reply
        assert all(each in reply for each in expected), (text, reply)
