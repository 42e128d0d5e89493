"""What a card offers for a given question and reply. The cases are model-written."""
# ruff: noqa: E501

import pytest

from agent.learning import personal, reusable
from agent.learning.reusable import NotReusable
from cards.wording import Phrasebook
from db.core.connection import open_database
from db.tickets.tickets import Ticket

LINA, EMMA = "C0002", "C0013"
ANSWERS = [
    (LINA, "李娜您好，支持的。", "支持的。"),
    (LINA, "尊敬的李女士：\n周末不发货。", "周末不发货。"),
    (LINA, "李总，娜美设计工作室可以在设置里开启。", "贵公司可以在设置里开启。"),
    (LINA, "抱歉让您久等了，不支持。如有其他问题，请随时联系我们。", "不支持。"),
    (LINA, "已帮您开启。以后可以在 设置 → 设备 里开启。", "以后可以在 设置 → 设备 里开启。"),
    (LINA, "保存后请稍等几分钟，再刷新页面。", "保存后请稍等几分钟，再刷新页面。"),
    (LINA, "扫码枪每台 399 元，退款按原路退回。", "扫码枪每台 399 元，退款按原路退回。"),
    (LINA, "已退款的订单不能再开票。", "已退款的订单不能再开票。"),
    (LINA, "用 lina@example.com 或 138-0013-8000 登录。", "用 … 或 … 登录。"),
    (LINA, "填 11010519491231002X 和 6222 0212 3456 7890 123。", "填 … 和 …。"),
    (LINA, "在账单 INV-202609-0009 里下载，用 YT730152944729 查件。", "在账单 … 里下载，用 … 查件。"),
    (LINA, "错误 E1042 在 2026-09-12 的 3.2.1 版修好了。", "错误 E1042 在 2026-09-12 的 3.2.1 版修好了。"),
    (LINA, "请打 400-820-8820，或写信到 sales@cloud.example。", "请打 400-820-8820，或写信到 sales@cloud.example。"),
    (LINA, "客服电话 010-62345678，快递员 13900139000。", "客服电话 010-62345678，快递员 …。"),
    (LINA, "见 https://example.com/hc/articles/360012345678901 的说明。", "见 https://example.com/hc/articles/360012345678901 的说明。"),
    (LINA, "打开 https://example.com/reset?t=Zk3vQ9sLw2Xb7HcA 重设。", "打开 https://example.com/reset?t=… 重设。"),
    (LINA, "您好李娜，我是客服小林。最多 5 个。", "最多 5 个。"),
    (LINA, "步骤：\n1. 打开设置\n2. 确认一下", "步骤：\n1. 打开设置\n2. 确认一下"),
    (EMMA, "Hey emma, sure, you can export it.", "You can export it."),
    (None, "刘洋问过，王先生也可以在设置里开启。", "您问过，您也可以在设置里开启。"),
    (EMMA, "Hi Emma,\nYes, we do.\n\nBest regards,\nTom Baker", "Yes, we do."),
    (EMMA, "Hello Ms. Clarke, Clarke Studio can use SAML. Hope that helps!", "Your company can use SAML."),
    (EMMA, "It is under Settings, Emma.", "It is under Settings."),
    (EMMA, "Thanks for waiting. Call us on (415) 555-0132, not (212) 555-0199.", "Call us on (415) 555-0132, not …."),
    (EMMA, "If you were charged twice, we refund one.", "If you were charged twice, we refund one."),
    (EMMA, "Checking accounts can be linked too.", "Checking accounts can be linked too."),
    *((LINA, text, "no_answer") for text in (
        "稍等", "好的 我帮您查一下", "李女士您好，请稍等，我跟技术确认一下，稍后回复您。", "已帮您关闭", "👌",
        "请问您用的是哪个版本？", "麻烦提供一下截图", "I'll check", "Hi Emma, let me look into this and get back to you.",
        "我问问技术，晚点给你答复哈", "这个问题我需要确认一下", "您的订单已发货，单号 SF1234567890123",
        "Good question, let me find out.", "Your order has shipped, tracking 1Z999AA10123456784.",
        "One moment please", "Could you send a screenshot?", "I've reset your password. Please try again.",
    )),
    *((LINA, text, "about_money") for text in (
        "已为您退款 39 元，三天内到账。", "您的退款正在处理。", "账单 INV-202609-0009 多扣了 39 元。",
        "I've refunded $39 to your card.", "Your refund of $20 is on its way.",
    )),
]  # fmt: skip
TITLES = [
    (LINA, "你好，我是娜美设计工作室的李娜，电话13800138000，你们支持扫码枪吗？谢谢", "你们支持扫码枪吗？"),
    (None, "我叫欧阳明，能寄到国外吗", "能寄到国外吗"),
    (None, "Hi, this is Tom Baker. Do you support SSO? Thanks!", "Do you support SSO?"),
    (EMMA, "Can emma.clarke@example.com be an admin twice?", "Can … be an admin twice?"),
    (EMMA, "We moved offices last year. " * 9 + "Is there an API?", "Is there an API?"),
]  # fmt: skip


@pytest.fixture
async def without_details(env):
    async with open_database(env["DATABASE_URL"]) as db, db.connection() as conn:

        async def take_out(customer, text, say=None):
            ticket = Ticket(1, "webhook", customer_id=customer) if customer else None
            return (await personal.details_in(conn, ticket, text)).out_of(text, say)

        yield take_out


async def test_only_what_any_customer_could_be_told_is_kept(without_details):
    async def offered(customer, reply):
        say = Phrasebook("en" if reply.isascii() else "zh-CN")
        try:
            return reusable.answer_in(
                await without_details(customer, reusable.own_words(reply), say)
            )
        except NotReusable as refusal:
            return refusal.why

    assert [await offered(who, text) for who, text, _ in ANSWERS] == [each[2] for each in ANSWERS]
    titles = [reusable.title_of(await without_details(who, text)) for who, text, _ in TITLES]
    assert titles == [title for *_, title in TITLES]


@pytest.mark.parametrize(
    ("note", "question", "answer"),
    [
        ("问：周末发货吗 答：不发货", "周末发货吗", "不发货"),
        (" Q: Is there an API?\nA: Yes. Plan A: all of it.", "Is there an API?", "Yes. Plan A: all of it."),
        ("周末发货吗？不发货。", "周末发货吗？", "不发货。"),
        ("周末发货吗\n不发货", "周末发货吗", "不发货"),
        ("We ship on weekdays. Why? Couriers.", "", "We ship on weekdays. Why? Couriers."),
    ],
)  # fmt: skip
def test_a_note_may_give_its_question(note, question, answer):
    assert reusable.question_and_answer(note) == (question, answer)
