import json
from datetime import timedelta

import pytest
from fastapi import Response
from hypothesis import given
from hypothesis import strategies as st

from supportpilot.desks.funds import skill
from supportpilot.desks.funds.codes import codes_in
from supportpilot.desks.funds.settings import FundSettings
from supportpilot.testing import NotRecognised
from tests.support.fund_source import quote, trickles
from tests.support.ports import reserved_port

GROWTH = "远山成长混合A (000001): NAV 1.2340 on 2026-10-09, day's change -0.50%. {}, as of 2026-10-09 21:30."  # noqa: E501


@pytest.fixture
def ask(trial, source):
    trial.settings["quotes_url"] = source.url

    async def lines(text, intent="quote"):
        return (await trial.ask(text, intent=intent)).text.splitlines()

    return lines


async def test_a_quote_is_live_then_cached_then_degraded_then_unavailable(trial, source, ask):
    assert await ask("What is the NAV of 000001, 000198 and 999999?", None) == [
        GROWTH.format("Live"),
        "Harbour Cash Fund (000198): NAV 1.0000 USD on 2026-10-09, day's change not given. "
        "Live, as of 2026-10-09 21:30.",
        "999999: no such fund was found. Please check the code.",
        "For information only: this is not a dealing price or advice, and past performance does "
        "not predict future results.",
    ]
    trial.language = "zh-CN"
    assert (await ask("查一下１１００１１和０００００１的净值", None))[:2] == [
        "海岳医药股票（110011）：单位净值 4.1000（2026-10-09），日涨跌幅 +1.20%。"
        "实时查询，行情时间 2026-10-09 21:30。",
        "远山成长混合A（000001）：单位净值 1.2340（2026-10-09），日涨跌幅 -0.50%。"
        "缓存数据，行情时间 2026-10-09 21:30。",
    ]
    assert source.asked == [["000001", "000198", "999999"], ["110011"]]

    trial.language, source.instead = "en", Response(status_code=503)
    trial.now += timedelta(minutes=2)
    degraded, why, _ = await ask("NAV 000001")
    assert degraded == GROWTH.format("Degraded")
    assert "may be out of date" in why
    trial.now += timedelta(hours=72)
    assert await ask("NAV 000001") == [
        "000001: no quote is available just now. Please try again later."
    ]
    assert trial.audit == [("tool.used", {"tool": "query_fund_quote"})] * 4


async def test_whatever_the_source_does_the_last_quote_gets_out(trial, source, ask):
    def sends(*quotes):
        return Response(json.dumps({"quotes": quotes}))

    await ask("NAV 000001")
    trial.settings["cache_seconds"] = 0
    for answer, fault in [
        (Response(status_code=500), "answered 500"),
        (Response(status_code=302, headers={"location": source.url}), "answered 302"),
        (Response("<html>Busy</html>"), "did not answer with JSON"),
        (Response(b"\xff\xfe\x00"), "did not answer with JSON"),
        (Response("[" * 100_000), "did not answer with JSON"),
        (Response(" " * 300_000), "sent over 256 KiB"),
        (sends(), "left out 000001"),
        (sends(quote("110011", "Another")), "left out 000001"),
        (sends(quote(1, "A")), "bad quote 1 code"),
        *(
            (sends(quote("000001", "A", nav)), "bad quote 1 nav")
            for nav in ("NaN", "0", "--", "1e999999", True)
        ),
        (sends(quote("000001", "A", change="0E-9999")), "bad quote 1 change_percent"),
        (sends(quote("000001", "A", quoted_at="2026-10-09 21:30")), "bad quote 1 quoted_at"),
        (sends(quote("000001", "A", nav_date="2027-10-09")), "in the future"),
        (sends(quote("000001", "A"), quote("000001", "A", "2")), "different quotes"),
    ]:
        source.instead = answer
        assert (await ask("NAV 000001"))[0] == GROWTH.format("Degraded"), fault
        assert fault in (await trial.check())[0]

    source.instead, trial.settings["timeout_seconds"] = trickles(), 0.2
    assert (await ask("NAV 000001"))[0] == GROWTH.format("Degraded")
    [limit] = [each.seconds for each in skill.tools if each.name == "query_fund_quote"]
    assert FundSettings(quotes_url=source.url).timeout_seconds == 15 < limit

    trial.settings["timeout_seconds"], trial.secrets = 15, {}
    assert await trial.check() == [
        "The source at quotes_url answered 401. Check FUND_QUOTES_TOKEN."
    ]
    with reserved_port() as port:
        trial.settings["quotes_url"] = f"http://127.0.0.1:{port}/?key=secret"
        assert "no quote is available" in (await ask("NAV 000001"))[0]
        assert await trial.check() == [
            "The source at quotes_url could not be reached (ConnectError)."
        ]


async def test_each_code_fails_alone_and_figures_stay_exact(trial, source, ask):
    await ask("NAV 000001")
    trial.settings["cache_seconds"] = 0
    source.funds |= {"000001": None, "000198": {"code": "000198"}}
    source.funds["110011"]["stale"] = True
    lines = await ask("NAV 000001 000002 000198 110011")
    for line, state in zip(
        lines, ["Degraded", "0.00%. Live", "no quote", "Degraded"], strict=False
    ):
        assert state in line

    as_numbers = json.dumps({"quotes": [quote("000001", "A\nB")]}).replace('"1.2340"', "1.2300")
    source.instead = Response(as_numbers)
    assert (await ask("NAV 000001"))[0].startswith("A B (000001): NAV 1.2300 on")


async def test_twenty_codes_fit_in_a_reply_and_more_are_refused(source, ask):
    codes = [f"{number:06}" for number in range(1, 22)]
    source.funds = {code: quote(code, "2035 Target " * 9, stale=True) for code in codes}
    assert await ask("NAV " + " ".join(codes)) == [
        "I can take up to 20 funds at a time, and that is 21, so I looked up none. "
        "Please send them in parts."
    ]
    assert not source.asked
    lines = await ask("NAV " + " ".join(codes[:20] * 2))
    assert all(f"({code})" in line for code, line in zip(codes[:20], lines, strict=False))
    assert lines[-1].endswith("future results.")


async def test_a_follow_up_means_the_last_funds_unless_it_names_others(trial, ask):
    which = "Which fund? Please give its six-digit code."
    assert await ask("查净值", None) == [which]
    await ask("000001", None)
    assert (await ask("and its change?", None))[0] == GROWTH.format("Cached")
    assert (await ask("涨跌幅呢"))[0] == GROWTH.format("Cached")
    assert await ask("那天河蓝筹的净值呢") == [which]
    assert "“00001” does not have six digits" in (await ask("Is it up, 00001?"))[0]
    assert "(110011)" in (await trial.ask("这只基金涨了吗", quoted="客户问 110011")).text
    for text, codes in [
        ("远山成长的净值", ["000001", "000002"]),
        ("远山成长混合C 和 harbour cash 的净值", ["000002", "000198"]),
        ("远山成长（000001）", ["000001"]),
    ]:
        lines = (await ask(text))[:-1]
        assert sorted(code for line in lines for code in codes_in(line)) == codes


async def test_nothing_reads_as_a_trade_a_holding_or_a_promise(ask):
    for text, intent, first in [
        ("buy 10,000 of 000001 for me", None, "no order has been placed"),
        ("帮我买1万块的000001", None, "no order has been placed"),
        ("000001 净值多少？顺便帮我买 5000 元", "quote", "no order has been placed"),
        ("If the NAV of 000001 is under 2, buy it", "quote", "no order has been placed"),
        ("000001 明天会涨吗", None, "cannot forecast"),
        ("我持有的 000001 净值多少", None, "cannot see anybody's holdings"),
    ]:
        assert first in (await ask(text, intent))[0], text


async def test_a_tool_that_is_not_set_up_or_not_allowed_calls_nobody(trial, source, ask):
    trial.tools = {"query_fund_quote": ["finance"]}
    await ask("NAV 000001")
    assert (trial.audit[-1][0], source.asked) == ("tool.refused", [])
    trial.tools = None
    del trial.settings["quotes_url"]
    assert "No source of fund quotes" in (await ask("NAV 000001"))[0]
    trial.settings = {}
    assert "give quotes_url" in (await trial.check())[0]


async def test_it_leaves_other_business_alone_even_straight_after_a_quote(ask):
    for text in [
        *("我能买专业版吗", "基金赎回几天到账", "订单 100234 怎么样了", "000001 的申购费能退款吗"),
        *("I need a quote for 20 seats", "Return my funds today", "Is it suitable for teams?"),
    ]:
        await ask("NAV 000001")
        with pytest.raises(NotRecognised):
            await ask(text, None)


def test_other_numbers_are_not_codes():
    for other in [
        *("13800138000", "138 0013 8000", "010-123456", "+44 7911 123456", "电话：654321"),
        *("110101 19900307 1234", "622202 1234567890123", "验证码是 482913", "123456@qq.com"),
        *("20261009", "2026-10-09", "截至202609", "202609月", "since 261009"),
        *("¥123456", "123456元", "150000", "123456.78", "1.234567", "125000 yuan", "金额 125000"),
        *("订单号 100234", "order no. 100234", "INV-100234", "#100234", "SO100234"),
        "https://example.com/a/100234",
    ]:
        assert codes_in(f"{other}, 000001") == codes_in(f"000001 {other}") == ["000001"], other
    assert codes_in("buy 125000 of 000001") == codes_in("买125000的000001") == ["000001"]
    for code in ("202301", "161025", "519000"):
        assert codes_in(f"a quote on {code}.") == codes_in(f"{code}.OF 万家") == [code]
    assert codes_in("基金代码 560000") == ["560000"]


@given(
    st.lists(st.from_regex(r"[0-9]{5}[1-9]", fullmatch=True), unique=True, max_size=8),
    st.sampled_from([" ", ",", "，", "、", "\n", "和", " and ", "/", "；", "\u200b "]),
    st.booleans(),
)
def test_a_list_of_codes_is_read_however_it_is_typed(codes, between, is_full_width):
    digits = str.maketrans("0123456789", "０１２３４５６７８９") if is_full_width else {}
    assert codes_in(f"查{between.join(codes).translate(digits)}的净值") == codes
