import os
import shutil
from pathlib import Path
from zipfile import ZipFile

import psycopg
import pytest
from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from agent.knowledge.articles import passages_of
from bot.imports.documents.kinds import read_file

HELP = Path(__file__).parents[2] / "data/help"
RIGHT = {
    "aside/closing#1": (
        "Closing a period",
        "Open Reports and press Close period.\n💡 Only the owner can reopen a closed period.",
    ),
    "big5/password#1": ("重設密碼", "請在登入頁面按下忘記密碼，重設連結會寄到您的信箱。"),
    "cp1252/receipts#1": (
        "Receipts",
        "You’ll find each receipt under Billing. It’s ready within a day.",
    ),
    "documents/guide#1": (
        "Team guide > Seats",
        "An extra seat costs ¥60 a month. It is charged from the day on which the member accepts "
        "the invitation, and it ends when you remove that member.\n"
        "- Owners are free\n- Guests are free\nPlan; Storage\nTeam; 20 GB",
    ),
    "documents/guide#2": ("Team guide > Seats > Leaving", "Export your books first."),
    "documents/members#1": (
        "会员手册 > 价格",
        "月卡 ¥60\n可在 7 天内退款。\n"
        "- 卡种: 私教; 周期: 月付; 价格: 900\n- 卡种: 私教; 周期: 年付; 价格: 9000",
    ),
    "documents/members#2": ("会员手册 > 请假", "1. 打开小程序\n2. 点请假"),
    "documents/members#3": ("会员手册 > 请假 > 最长期限", "三个月。"),
    "documents/发票#1": (
        "发票指南 > 一、开具发票",
        "付款成功后，可以在账单页面申请电子发票，我们会在三个工作日内开具，"
        "并发送到你填写的邮箱，请留意查收。",
    ),
    "documents/发票#2": ("发票指南 > 一、开具发票 > 抬头写错了怎么办？", "当月可以作废重开。"),
    "form/bank-feeds#1": (
        "Bank feeds",
        "A bank feed is refreshed every six hours. "
        "To refresh it sooner, open Banking and press Sync.",
    ),
    "no-break-space/members#1": ("Members > Inviting a member", "Open Settings and press Invite."),
    "no-break-space/members#2": (
        "Members > Removing a member",
        "Open the member's row and press Remove.",
    ),
    "other-formats/hours#1": ("Support hours", "We answer from 9:00 to 18:00, Monday to Friday."),
    "other-formats/printing#1": (
        "打印凭证 > 怎样调整页边距？",
        "在打印预览里点页面设置，再修改页边距。",
    ),
    "other-formats/questions#1": (
        "questions > 可以导出哪些格式？",
        "账簿可以导出为 Excel 或 PDF。",
    ),
    "other-formats/questions#2": ("questions > 回收站保留多久？", "删除的凭证在回收站保留 30 天。"),
    "other-formats/two-step#1": (
        "Two-step sign-in",
        "Open Security and scan the code with an authenticator app.",
    ),
    "rowspan/storage#1": (
        "Storage by plan",
        "- Plan: Team; Billing: Monthly; Storage: 20 GB\n"
        "- Plan: Team; Billing: Yearly; Storage: 50 GB",
    ),
    "struck-price/seat-price#1": ("Seat price", "An extra seat costs ¥60 a month."),
    "welcome#1": ("Welcome", "CloudLedger keeps the books of small companies."),
    "发票说明#1": ("发票说明", "开票后，电子发票会发到账户邮箱。"),
}


@pytest.fixture
def stored(env):
    def passages():
        with psycopg.connect(env["DATABASE_URL"]) as conn:
            rows = conn.execute("SELECT id, title, heading, text FROM passages").fetchall()
        return {id: (" > ".join(filter(None, names)), text) for id, *names, text in rows}

    return passages


def outline(path):
    passages = passages_of("faq", read_file(path).document)
    return [(each.full_title, each.text, each.asked_as) for each in passages]


def test_every_file_is_read_rightly_or_named(cli, stored, tmp_path):
    folder = shutil.copytree(HELP, tmp_path / "help")
    with ZipFile(folder / "gbk-name.zip") as packed:
        (name,) = packed.namelist()
        (folder / os.fsdecode(name.encode("cp437"))).write_bytes(packed.read(name))
    for name in ["old.doc", "locked.docx", "a.png", "site.css", ".DS_Store", "~$open.docx"]:
        (folder / name).write_bytes(b"\xd0\xcf\x11\xe0")
    (folder / "blank.txt").touch()
    (folder / "prices.csv").write_text("plan,price\nTeam,99")

    loaded = cli("kb", "load", "help", "--json")

    assert stored() == RIGHT
    assert {each["file"]: each["cause"] for each in loaded.rows[0]["left_out"]} == {
        "a.png": "asset",
        "blank.txt": "empty",
        "cr-only/next-prices.md": "draft",
        "documents/locked.pdf": "encrypted",
        "documents/scan.pdf": "scan",
        "gbk-name.zip": "unsupported",
        "locked.docx": "encrypted",
        "old.doc": "unsupported",
        "prices.csv": "no_questions",
        "site.css": "asset",
    }
    assert "old.doc is not a kind of file that we read. Save it as .docx." in loaded.stderr
    assert loaded.stderr.endswith("Skipped pictures and other site assets: 2.\n")
    assert cli("kb", "search", "页边距", "--json").rows[0]["hits"][0]["title"].startswith("打印")


def test_a_damaged_file_keeps_its_article_and_a_draft_withdraws_it(cli, stored, tmp_path):
    folder = shutil.copytree(HELP / "other-formats", tmp_path / "help")
    (folder / "hours.md").write_text("Closed on holidays.")
    (folder / "news.md").write_text("Prices rise.")
    cli("kb", "load", "help")
    before = stored()
    for name in ["printing.docx", "questions.xlsx", "two-step.pdf"]:
        (folder / name).write_bytes((folder / name).read_bytes()[:500])
    (folder / "news.md").write_text("---\ndraft: true\ntitle: News: May\n---\nPrices rise.")

    loaded = cli("kb", "load", "help")

    assert before["hours#1"] == ("hours", "Closed on holidays.")
    assert before["hours.txt#1"] == RIGHT["other-formats/hours#1"]
    assert before.pop("news#1")
    assert stored() == before
    assert loaded.stderr.count("The version that was loaded before stays.") == 3


def test_a_workbook_is_read_as_it_looks(tmp_path):
    book = Workbook()
    price = CellRichText("每月 ¥", TextBlock(InlineFont(strike=True), "80"), "60")
    for row in [
        ["常见问题汇总"],
        ["序号", "分类", "*标准问题（必填）", "相似问1", "相似问2", "答案"],
        [1, "计费", "多少钱？", "贵吗|价格", "怎么收费", price],
        [2, None, "手续费？", None, None, 0.035],
        [3, None, "能开票吗？"],
        [4, None, "Is there a trial?", None, None, "<p>Yes, for <b>14</b> days.</p>"],
    ]:
        book.active.append(row)
    book.active.merge_cells("B3:B4")
    book.active["F4"].number_format = "0.0%"
    book.create_sheet("说明").append(["每周更新"])
    book.save(path := tmp_path / "faq.xlsx")

    assert outline(path) == [
        ("faq > 计费 > 多少钱？", "每月 ¥60", "贵吗\n价格\n怎么收费"),
        ("faq > 计费 > 手续费？", "3.5%", ""),
        ("faq > Is there a trial?", "Yes, for 14 days.", ""),
    ]
    reading = read_file(path)
    assert [each.language for each in passages_of("faq", reading.document)] == [
        "zh-CN",
        "zh-CN",
        "en",
    ]
    assert reading.gaps == [
        "lacks a question or an answer in sheet Sheet at row 5.",
        "has no columns headed Question and Answer, or 问题 and 答案 in sheet 说明.",
    ]


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("faq.csv", 'Question,Answer\n能退吗？,"能, 七天内。\n*不含*运费"\n', "utf-8-sig"),
        ("faq.csv", '导出\r\n答案;問題\r\n"能, 七天内。\r\n*不含*运费";能退吗？', "gb18030"),
        ("faq.txt", "问：能退吗？\r答：能, 七天内。\r*不含*运费", "utf-16"),
    ],
)
def test_questions_read_alike_however_they_were_saved(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))

    assert outline(tmp_path / name) == [("faq > 能退吗？", "能, 七天内。\n*不含*运费", "")]


def test_accents_are_not_taken_for_chinese(tmp_path):
    text = "We answer from 9:00 to 18:00, Monday to Friday. Ask for Zoë Müller-Güçlü."
    (tmp_path / "faq.txt").write_text(text)

    assert outline(tmp_path / "faq.txt") == [("faq", text, "")]
