import random
from pathlib import Path

from tests.support.harness import DATA

LINA = "lina@example.com"


def test_all_of_the_sample_is_right_and_the_report_says_so(cli):
    report = cli("eval", DATA / "tickets.jsonl", "--repeat", 2).stdout

    assert "wrong proposals     0" in report
    assert "pass^2              48/48" in report


def test_eval_reports_what_is_wrong(cli, tmp_path):
    file = tmp_path / "tickets.jsonl"
    expect = '{"categories": ["bug"], "outcomes": ["proposed"], "amount": "1.00"}'
    file.write_text(f'{{"id": "x", "customer": "{LINA}", "text": "请退款", "expect": {expect}}}')

    report = cli("eval", file).stdout

    assert "wrong proposals     1" in report
    assert (
        "expected bug proposed 1.00\n    got      refund proposed INV-202610-0004 950.00" in report
    )


def test_ask_shows_its_steps(cli):
    lines = cli("ask", "怎么关闭自动续费", "--customer", LINA).stdout.splitlines()

    assert [line.split()[0] for line in lines[:4]] == ["recall", "triage", "search", "answered"]


async def test_code_answers_the_usual_billing_questions(start_agent):
    agent = await start_agent()
    for name, question, answer in [
        ("emma.clarke", "When does my plan renew?", "renews automatically on 2027-10-09"),
        ("wulei", "我的会员什么时候到期", "将于 2026-11-01 到期，不会自动续费"),
        ("zhaomin", "今年一共付了多少", "2026-01-01 至 2026-10-12，共支付 ¥374.00"),
        ("zhaomin", "How much have I paid in total?", "So far, payments come to ¥748.00"),
        ("yangfan", "我总共花了多少钱", "共支付 ¥99.00"),
        ("liuyang", "查一下九月的账单", "共有 2 张账单"),
        ("yangfan", "为什么扣款失败", "INV-202610-0013（¥99.00）没有扣款成功"),
        ("zhangwei", f"帮我查一下 {LINA} 的账单", "只能查询您本人账户"),
    ]:
        assert answer in (await agent.ask(question, f"{name}@example.com")).reply


async def test_each_intent_of_a_message_is_handled(start_agent):
    agent = await start_agent()

    both = await agent.ask("扣了两遍，多的退我。另外8月的专票怎么开？", "liuyang@example.com")
    questions = await agent.ask("忘记密码了怎么办？支持支付宝付款吗？", LINA)
    reason = await agent.ask("导出一直报错，没法用。请退款。", LINA)

    assert (both.invoice_id, both.citations) == ("INV-202609-0009", ("tax-invoices#2",))
    assert questions.citations == ("password#1", "payments#1")
    assert (reason.outcome, reason.citations) == ("proposed", ())


async def test_a_question_about_refunds_is_priced_and_proposes_nothing(start_agent):
    result = await (await start_agent()).ask("年付中途取消能退多少？", "wangfang@example.com")

    assert (result.outcome, result.asks_refund, result.citations) == (
        "answered",
        False,
        ("refund-policy#2",),
    )
    assert "= ¥498.75" in result.reply


async def test_no_passage_is_better_than_a_wrong_one(start_agent):
    agent = await start_agent()
    for question in [
        "导出报表报错 E2077",
        "工资条计算个税时报错",
        "Do you integrate with Shopify?",
    ]:
        result = await agent.ask(question, LINA)
        assert result.outcome in ("escalated", "asked")
        assert result.citations == ()


async def test_a_company_can_teach_the_classifier(start_agent, env):
    own = Path(env["SUPPORTPILOT_CONFIG"]).with_name("own.toml")
    own.write_text('invoice = ["要一张小蓝单", "小蓝单寄了没", "小蓝单丢了"]')
    assert (await (await start_agent()).ask("补个小蓝单", LINA)).category != "invoice"

    agent = await start_agent('[triage]\nexamples = "own.toml"')

    assert (await agent.ask("补个小蓝单", LINA)).category == "invoice"


async def test_configuration_narrows_the_tools(start_agent):
    agent = await start_agent('[tools]\nrefund = ["search_help"]\nbilling = []')

    assert (await agent.ask("请退款", LINA)).outcome == "escalated"
    assert (await agent.ask("我一共付了多少钱", LINA)).outcome == "escalated"


def test_configuration_cannot_widen_the_tools(cli, env):
    with Path(env["SUPPORTPILOT_CONFIG"]).open("a") as config:
        config.write('\n[tools]\nbug = ["propose_refund"]')

    assert "bug cannot be given propose_refund" in cli("ask", "hi").stderr


async def test_two_failed_turns_reach_a_person_with_a_summary(world):
    await world.write(LINA, "怎么关闭自动续费")
    ticket = await world.write(LINA, "那个事情怎么样了")
    await world.write(LINA, "就那个", ticket)

    assert [each["outcome"] for each in ticket.replies] == ["asked", "escalated"]
    (card,) = world.sandbox.support
    assert "专业版年付，1 个席位，本期至 2027-10-05" in card.text
    assert "的工单：怎么关闭自动续费" in card.text
    assert "“那个事情怎么样了”（其他，已追问）" in card.text


async def test_an_answer_that_did_not_help_is_not_given_again(world):
    ticket = await world.write(LINA, "导出报表报错 E1042")
    await world.write(LINA, "试过了，还是报错 E1042", ticket)

    assert [each["outcome"] for each in ticket.replies] == ["answered", "escalated"]


async def test_an_unverified_sender_gets_articles_and_no_account_details(world):
    for question in ("我一共付了多少钱", "什么时候到期", "我这个能退多少？"):
        ticket = await world.write(LINA, question, verified=False)
        assert not any(
            detail in ticket.replies[0]["text"] for detail in ("INV-", "2027", "¥950.00")
        )

    ticket = await world.write(LINA, "怎么关闭自动续费", verified=False)
    assert ticket.replies[0]["outcome"] == "answered"


async def test_no_jumble_of_words_crashes_it_or_gets_another_customers_invoice(start_agent):
    agent, dice = await start_agent(), random.Random(7)
    pieces = [
        "退款",
        "退",
        "最后",
        "第二个",
        "都退",
        "是",
        "不",
        "如果",
        "扣了两次",
        "INV-202610-0004",
        "13月45号",
        "十十月",
        "2026/2/30",
        "另外",
        "？",
        "。",
        "发票",
        "一共付了多少",
        "0000年",
        ">",
        "写道：",
        "refund",
        "if",
        "please",
        "not",
        "both",
        "also",
        "9,999.999",
        "May",
        "31st",
        "\x07",
        "\x00",
        "�",
        "🙏",
    ]
    for _ in range(300):
        text = dice.choice(["", " ", "\n"]).join(dice.choices(pieces, k=dice.randint(0, 6)))
        result = await agent.ask(text, "zhulin@example.com")
        assert result.reply
        assert "INV-202610-0004" not in f"{result.reply}{result.invoice_id}"


async def test_a_demand_that_only_the_classifier_hears_gets_a_question(start_agent):
    result = await (await start_agent()).ask("Quiero que me devuelvan el dinero", LINA)

    assert (result.outcome, result.invoice_id) == ("asked", None)
