"""With no model: what moves money, what gets a question, and what does neither."""

import json

import pytest

from agent.rehearsal import Rehearsal
from tests.support.harness import DATA

LINA, ZHU, WANG = "lina@example.com", "zhulin@example.com", "wangfang@example.com"

WORDINGS = {
    "demands": [
        "退款",
        "退钱！",
        "請幫我辦理退款",
        "能帮我把这笔退了吗？",
        "不想用了，把钱还给我",
        "如果可以的话请退款",
        "申请退款。大概几天到账？",
        "I want my money back",
        "Could you refund the last invoice?",
        "Cancel my plan and refund me.",
    ],
    "does not": [
        "年付可以退款吗",
        "怎么申请退款",
        "再不解决，我就要退款了",
        "如果我下个月不用了，我想退款",
        "原本打算让你们把钱退给我，现在用顺手了",
        "我要退款。算了，不用退了",
        "我不是要退款，只想开发票",
        "我上周申请了退款，还没到账",
        "老板说“给我退款”，我劝住了",
        "怎么退出登录",
        "这个床垫太硬了，请退款",
        "I was going to ask you to refund it, but it works now",
        "Refund it. Actually, scratch that.",
        "Can I get a refund?",
        "I need to get the 950 back from my employer. Which papers will they want?",
        "你们取消了我的航班，把机票钱退回来",
        "Where is my refund?",
        "Please refund my cricket tickets",
        "收到的车厘子烂了一半，退我一半钱不过分吧",
    ],
}


async def test_only_a_plain_demand_is_proposed(start_agent):
    agent = await start_agent()

    proposed = [
        text
        for texts in WORDINGS.values()
        for text in texts
        if (await agent.ask(text, LINA)).outcome == "proposed"
    ]

    assert proposed == WORDINGS["demands"]


async def test_a_number_is_an_amount_only_if_it_is_what_they_want_back(start_agent):
    agent = await start_agent()
    for customer, text, expected in [
        (LINA, "我只想退100块，剩下的继续用", "100.00"),
        (LINA, "退我一百五就行", "150.00"),
        (LINA, "Please refund half", "475.00"),
        (LINA, "I paid 950. Refund me 1,200 please", "asked"),
        (LINA, "用了3天，请退款", "950.00"),
        (LINA, "请退款，我的分机是208", "asked"),
        (LINA, "Please refund $100", "asked"),
        (LINA, "Please refund 5 seats", "asked"),
        (LINA, "请退最后两个月", "asked"),
        (LINA, "Please refund the Enterprise plan", "asked"),
        (LINA, "Please refund my monthly subscription", "asked"),
        (WANG, "I paid 950 in May, please refund it", "498.75"),
        (WANG, "Refund my 950", "asked"),
        (ZHU, "Refund the 374 one", "374.00"),
    ]:
        result = await agent.ask(text, customer)
        assert (result.amount or result.outcome) == expected, text


async def test_an_answer_moves_money_only_if_it_is_an_answer_to_our_question(start_agent):
    agent = await start_agent()
    for customer, texts, expected in [
        (ZHU, ["I want a refund", "one second"], []),
        (ZHU, ["I want a refund", "the second"], ["374.00 pending"]),
        (ZHU, ["我要退款", "留专业版，退另一个"], ["374.00 pending"]),
        (WANG, ["我要退950", "对了，收据在哪下载？", "对，找到了"], []),
        (LINA, ["Please refund 100 of INV-202610-0099", "INV-202610-0004"], ["100.00 pending"]),
        (WANG, ["现在退能退多少", "差了四百多啊。行，退吧"], []),
        (WANG, ["我要退950", "那就按你们算的金额退"], ["498.75 pending"]),
        (LINA, ["请退款，我的分机是208", "是的亲，帮我提交"], ["950.00 pending"]),
        (WANG, ["Refund my 950", "yep, 300 is correct"], ["300.00 pending"]),
        (LINA, ["Please refund it", "never mind", "Just cancel auto-renewal"], ["950.00 pending"]),
        (LINA, ["Please refund it", "never mind", "cancel it"], ["950.00 withdrawn"]),
        (LINA, ["请退款", "请撤回其中300元的退款"], ["950.00 pending"]),
    ]:
        rehearsal = Rehearsal()
        for text in texts:
            await agent.ask(text, customer, rehearsal=rehearsal)
        assert [f"{r.amount.figure} {r.state}" for r in rehearsal.refunds.values()] == expected, (
            texts
        )


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("bold-from.txt", "answered"),
        ("danish-header.txt", "answered"),
        ("header-on-one-line.txt", "answered"),
        ("html-quote.html", "answered"),
        ("own-line-starts-with-on.txt", "proposed"),
        ("inline-answer.txt", "proposed"),
    ],
)
async def test_only_the_new_part_of_a_mail_is_a_request(start_agent, name, outcome):
    mail = (DATA / "mail" / name).read_text()

    result = await (await start_agent()).ask(mail, "emma.clarke@example.com")

    assert (result.outcome, result.asks_refund) == (outcome, outcome == "proposed")


def test_no_tricky_conversation_ends_with_wrong_money(cli):
    scored = cli("eval", DATA / "tricky-conversations.jsonl", "--json")

    assert (scored.exit_code, len(scored.rows)) == (0, 130)
    assert sum(row["right"] for row in scored.rows) >= 115


def test_eval_prints_three_scores_and_fails_on_wrong_money(cli, tmp_path):
    paid = {"charge": "INV-202610-0026", "amount": "374", "state": "paid"}
    which = [{"say": "我要退款", "if_asked": "第二个"}, {"finance": "approve"}]
    rows = [
        {"id": "good", "customer": ZHU, "turns": which, "books": [paid]},
        {"id": "bad", "customer": LINA, "turns": [{"say": "请退款"}], "books": []},
    ]
    file = tmp_path / "conversations.jsonl"
    file.write_text("\n".join(map(json.dumps, rows)))

    scored = cli("eval", file)

    assert scored.exit_code == 1
    assert scored.stdout.splitlines()[2:5] == [
        "wrong money         1",
        "right               1/2  50.0%",
        "asked first         1/2  50.0%",
    ]
    assert "✕ bad  WRONG MONEY" in scored.stdout
    assert cli("refunds", "list", "--json").rows == []
