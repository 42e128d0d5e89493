"""A contract's way through the unmodified product, from a group to its signatures."""

import json
from pathlib import Path

from bot.sandbox.world import FINANCE, LEGAL, SUPPORT
from tests.support.contracts import SAMPLES, comments_in, pdf, sample, word, words_under
from tests.support.harness import AMY, APPROVE, LIN
from tests.support.model_server import says, shown_in

LAWYER, TAKE_OVER = "ou_fang", "我来处理"
SWITCHED_ON = """
[[groups]]
purpose = "legal"
platform = "{platform}"
chat_id = "oc_legal"

[[people]]
name = "方律师"
roles = ["legal"]
feishu = "ou_fang"
dingtalk = "fang"
wecom = "wo_fang"

[skills.contracts.settings]
# rules
"""


async def start(world):
    path = Path(world.env["SUPPORTPILOT_CONFIG"])
    path.write_text(
        path.read_text() + SWITCHED_ON.format(platform=world.sandbox.platform_of(LEGAL))
    )
    await world.start()


async def send(world, text, file):
    """What the bot then says in the support group."""
    message = await world.sandbox.show(LIN, SUPPORT, text, file.content, name=file.name)
    before = len(world.sandbox.support)
    await world.received(message)
    return world.sandbox.support[before:]


def files_in(messages):
    return [each.file for each in messages if each.file]


def card_in(world, chat=LEGAL):
    return [each for each in world.sandbox.chat(chat) if each.buttons][-1]


async def test_legal_and_then_finance_sign_across_a_restart(stopped_world):
    world = stopped_world
    await start(world)
    contract = word(*sample(SAMPLES / "tuned/software-zh.txt").lines, name="开发合同.docx")

    answers = await send(world, "帮我审一下", contract)

    card = card_in(world)
    assert "需要法务、财务先后审批：有高风险条款；金额超过 CNY 5,000,000" in "".join(
        x.text for x in answers
    )
    assert "且该赔偿不以合同金额为限" in card.text
    for messages in (answers, world.sandbox.chat(LEGAL)):
        [reviewed] = files_in(messages)
        assert words_under(reviewed, "【高风险】赔偿责任没有上限")[0].endswith("不以合同金额为限。")
    await send(world, "再审一次", contract)
    for too_early in (LIN, AMY):
        await world.click(too_early, card, APPROVE)
    assert len(await world.refusals()) == 2

    await world.start()
    await world.click(LAWYER, card, APPROVE)
    assert await world.sql("SELECT state FROM actions") == [("pending",)]
    await world.start()
    assert files_in(world.sandbox.finance)
    await world.click(AMY, card_in(world, FINANCE), APPROVE)

    assert await world.sql("SELECT state FROM actions") == [("done",)]
    approved = files_in(world.sandbox.support)[-1]
    assert "「开发合同.docx」已由 方律师、Amy 批准" in comments_in(approved)[-1][0]
    assert comments_in(approved)[:-1] == comments_in(reviewed)


async def test_a_new_rule_and_a_model_send_a_pdf_to_legal_who_take_over(model, stopped_world):
    world = stopped_world
    await start(world)
    contract = pdf(
        ["第一条 合同总价为80万元。", "第二条 以商业承兑汇票支付。", "第三条 联系电话13800138000。"]
    )

    def finds_little(request):
        risk = {
            "level": "low",
            "title": "私人电话",
            "quote": "联系电话****8000",
            "reason": "",
            "suggestion": "改用公司电话。",
        }
        clauses = shown_in(request).get("clauses", [])
        verdicts = [{"id": x["id"], "risks": [risk] * ("电话" in x["text"])} for x in clauses]
        return says(json.dumps({"clauses": verdicts}))

    model.will(finds_little)
    answers = await send(world, "", contract)
    assert "未发现高风险，金额也未超限" in "".join(each.text for each in answers)
    assert words_under(files_in(answers)[0], "【低风险】私人电话") == ["联系电话13800138000"]
    assert "13800138000" not in model.heard + "".join(each.text for each in answers)
    assert not world.sandbox.chat(LEGAL)

    rule = (
        'rules.bills = { level = "high", title = "票据", when = "承兑汇票", suggestion = "转账。" }'
    )
    world.configure("# rules", rule)
    await send(world, "再看看这份合同", contract)
    card = card_in(world)
    assert "第二条：票据" in card.text
    await world.click(LAWYER, card, TAKE_OVER)

    assert await world.sql("SELECT state FROM actions") == [("taken_over",)]
    assert not card.buttons
    assert "方律师" in world.sandbox.support[-1].text
