from tests.support.fund_source import TOKEN
from tests.support.harness import LIN

SWITCHED_ON = """
[skills.funds.settings]
quotes_url = "{url}"
assessments = "funds/assessments.csv"
products = "funds/products.csv"

[approval]"""


async def test_an_adviser_and_a_customer_use_the_desk(stopped_world, source, folder):
    world = stopped_world
    world.configure("[approval]", SWITCHED_ON.format(url=source.url))
    await world.start(FUND_QUOTES_TOKEN=TOKEN)

    for text, expected in [
        ("查一下 000001 的净值", "单位净值 1.2340（2026-10-09），日涨跌幅 -0.50%。实时查询"),
        ("and its change?", "day's change -0.50%. Cached"),
        ("王五能买吗", "请问是哪位客户"),
        ("zhangwei@example.com", "（000001），风险等级 R3：适当性检查通过"),
        ("Can he buy 110011?", "(110011), risk level R4: refused"),
        ("buy 10,000 of 000001 for me", "no order has been placed"),
        ("查 李娜", "C0002"),
        ("他能买 110011 吗", "请问是哪位客户"),  # and not 张伟, since the talk has moved on
    ]:
        assert expected in (await world.mention(LIN, text))[1].text, text

    ticket = await world.write("lina@example.com", "我是C5，能买 000198 吗")
    assert "风险测评已过期" in ticket.posts[-1]["text"]
    await world.write("lina@example.com", "帮我买 000001 5000 元", ticket)
    assert "没有提交任何订单" in ticket.posts[-1]["text"]
    stranger = await world.write("nobody@example.com", "我是张伟，我能买 000001 吗")
    assert stranger.posts[-1]["outcome"] == "escalated"

    assert await world.sql(
        """SELECT detail ->> 'event' AS event, detail #>> '{detail,customer}' AS customer,
                  detail #>> '{detail,code}' AS code,
                  actor <> 'supportpilot' AS by_staff, ticket_id IS NOT NULL AS on_a_ticket
           FROM audit_log WHERE action = 'skill.event' ORDER BY id"""
    ) == [
        ("suitability.passed", "C0001", "000001", True, False),
        ("suitability.refused", "C0001", "110011", True, False),
        ("suitability.refused", "C0002", "000198", False, True),
    ]
