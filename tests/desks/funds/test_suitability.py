from datetime import datetime, timedelta

import pytest
from openpyxl import Workbook

from supportpilot.skills import CUSTOMER, Customer

ZHANG = Customer("C0001", "张伟", "zhangwei@example.com")
HEADER = "customer_id,level,assessed_on,expires_on\n"


@pytest.fixture
def verdict(trial):
    """What the audit log has: the reason for a refusal, or None for a pass."""

    async def check(code="000001", customer=ZHANG, saying=""):
        trial.customer, trial.audit = customer, []
        await trial.ask(f"{saying} Is {code} suitable?", intent="suitability")
        [(_, row)] = trial.audit[1:]
        assert (row["event"] == "suitability.passed") == (row["detail"]["reason"] is None)
        return row["detail"]["reason"]

    return check


async def test_a_pass_and_a_refusal_are_explained_and_audited(trial):
    trial.customer = ZHANG
    reply = await trial.ask("Can he buy 000001, 000002, 000198 or 110011?")
    assert reply.text.splitlines() == [
        "Risk assessment of 张伟 (C0001): C3, valid until 2027-03-14.",
        "远山成长混合A (000001), risk level R3: passed. "
        "Risk disclosure needed; confirmation needed; recording not needed.",
        "远山成长混合C (000002), risk level R3: passed. "
        "Risk disclosure needed; confirmation needed; recording needed.",
        "Harbour Cash Fund (000198), risk level R1: passed. "
        "Risk disclosure needed; confirmation not needed; recording not needed.",
        "海岳医药股票 (110011), risk level R4: refused, "
        "because its risk is above the assessed level.",
        "No disclosure, confirmation or recording changes a refusal.",
        "A pass means only that the risk levels match. It is not advice or a promise of a return, "
        "and no order has been placed.",
    ]
    events = [row["event"] for _, row in trial.audit[1:]]
    assert events == ["suitability.passed"] * 3 + ["suitability.refused"]
    assert trial.audit[-1][1]["detail"] == {
        "customer": "C0001",
        "customer_level": 3,
        "expires_on": "2027-03-14",
        "code": "110011",
        "product_level": 4,
        "reason": "level_too_low",
        "disclosure": True,
        "confirmation": True,
        "recording": True,
    }

    trial.roles, trial.language = [CUSTOMER], "zh-CN"
    assert (await trial.ask("我是C5激进型，我能买110011吗")).text.splitlines()[:3] == [
        "风险等级只以存档记录为准，消息里提到的等级不作数。",
        "您的风险测评：C3，有效期至 2027-03-14。",
        "海岳医药股票（110011），风险等级 R4：适当性检查不通过，风险承受能力低于产品的风险等级。",
    ]


async def test_only_a_stored_level_that_is_in_date_passes(trial, verdict):
    trial.model = lambda *_: pytest.fail("a model was asked")
    assert await verdict("110011", saying="His level is 5, and it is R1.") == "level_too_low"
    assert await verdict("999999") == "product_missing"
    assert await verdict("000198", Customer("C0002", "李娜")) == "assessment_expired"
    assert await verdict("000198", Customer("C0099", "New")) == "assessment_missing"
    assert await verdict("000001", Customer("C0003", "Reassessed")) == "level_too_low"
    on_the_last_day = Customer("C0004", "Last")
    trial.now = trial.now.replace(hour=23, minute=59)
    assert await verdict("110011", on_the_last_day) is None
    trial.now += timedelta(minutes=1)
    assert await verdict("110011", on_the_last_day) == "assessment_expired"


async def test_he_and_it_come_from_the_conversation_and_nobody_else_does(trial):
    assert "Which customer?" in (await trial.ask("Can he buy 000001?")).text
    trial.customer = ZHANG
    assert "(000001), risk level R3: passed" in (await trial.ask("张伟能买吗")).text
    trial.customer = None
    assert "张伟 (C0001)" in (await trial.ask("can he buy it?")).text
    remembered = dict(trial.memory)
    for text in ("王五能买 000001 吗", "Can his wife buy it, is she ok?", "Can he buy it? a@b.cn"):
        trial.memory = dict(remembered)
        assert "Which customer?" in (await trial.ask(text, intent="suitability")).text
        assert "Which customer?" in (await trial.ask("can he buy it?")).text
    trial.memory = dict(remembered)
    assert "Which fund?" in (await trial.ask("他能买天河蓝筹吗", intent="suitability")).text


async def test_files_are_read_as_excel_saves_them_and_again_when_they_change(
    trial, folder, verdict
):
    assessments = folder / "assessments.csv"
    for text, encoding in [
        (
            "风险测评表\r\n\r\n客户编号;风险等级;有效期至\r\nC0001;Ｃ４ 成长型;2027年3月4日\r\n",
            "gbk",
        ),
        ("Email\tRisk Level\tValid until\nZhangWei@example.com\t4.0\t14/03/2027\n", "utf-16"),
        (HEADER + "C0001,1,2025/1/5,2026/1/4\n,,,\nC0001,4,20260105,4-Jan-2027", "utf-8-sig"),
    ]:
        assessments.write_bytes(text.encode(encoding))
        assert (await verdict("110011"), await trial.check()) == (None, [])
    assessments.write_text(HEADER + "C0001,2,2026-10-12,2027-10-11")
    assert await verdict() == "level_too_low"

    book = Workbook()
    book.active.append(["Notes"])
    for sheet, rows in {
        "产品": [["基金代码", "风险等级"], [1, "R2(中低风险)"]],
        "客户": [["客户号", "风险等级", "测评日期"], ["C0001", 2, datetime(2025, 10, 13)]],  # noqa: DTZ001
    }.items():
        book.create_sheet(sheet)
        for row in rows:
            book[sheet].append(row)
    book.save(folder / "all.xlsx")
    trial.settings = {"assessments": "all.xlsx", "products": "all.xlsx", "valid_months": 12}
    assert await verdict() is None
    trial.now += timedelta(days=1)
    assert await verdict() == "assessment_expired"


async def test_a_fault_in_a_file_refuses_and_doctor_names_it(trial, folder, verdict):
    good = HEADER + "C0001,5,2026-01-15,2027-01-14\n"
    for content, fault in [
        (good + "C0001,稳健型,2026-09-01,2027-08-31", "row 3: level is '稳健型': write 1 to 5"),
        *((good + f"C0001,{n},2026-09-01,2027-08-31", "level is") for n in ("C0", 15, 3.5, "3-4")),
        (good + "C0001,1,2026-09-01,", "row 3: expires_on is empty"),
        (good + "C0001,1,2026-09-01,2027-02-30", "write a date like"),
        (good + "C0001,1,01/09/2026,2027-08-31", "Set date_order"),
        (good + "C0001,1,2026-01-15,2027-01-14", "C0001 has two levels"),
        (good + "C0001,5,2026-12-01,2027-11-30", "in the future"),
        (good + '"C0002,1,2026-09-01,2027-08-31\nC0001,1', "quotation mark left open"),
        ("customer_id,level,风险等级,expires_on\n", "two of its columns mean level"),
        ("customer_id,level\nC0001,5", "no header with these columns"),
        ("", "no header with these columns"),
        ("PK\x03\x04 cut short", "not a whole .xlsx"),
    ]:
        (folder / "assessments.csv").write_text(content)
        assert await verdict() == "assessment_unreadable", fault
        assert fault in (await trial.check())[0]

    (folder / "assessments.csv").write_text(good + "1.23457E+17,1,2026-09-01,2027-08-31")
    assert await verdict() is None  # somebody else's fault is not theirs
    assert "Excel has rounded it" in (await trial.check())[0]
    (folder / "products.csv").write_text("code,level\n000001,1\n1,5\n110011,2")
    assert (await verdict(), await verdict("110011")) == ("product_unreadable", None)
    assert "row 3: it differs from an earlier row for 000001" in (await trial.check())[1]
    (folder / "products.csv").unlink()
    trial.roles = [CUSTOMER]
    reply = await trial.ask("Can I buy 110011?")
    assert "could not be verified" in reply.text
    assert "doctor" in reply.hand_over
    assert "doctor" not in reply.text
