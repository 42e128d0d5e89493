import csv
import re
from datetime import date

import openpyxl
import pytest
from openpyxl import Workbook

from bot.sandbox.world import COMPANY

INVOICES = (COMPANY / "invoices.csv").read_text()


def test_importing_again_changes_only_what_differs(cli, tmp_path):
    file = tmp_path / "invoices.csv"
    file.write_text(INVOICES.replace("pay_0001", "pay_x").replace("INV-202609-0002", "INV-NEW"))

    assert cli("import", "invoices", file).stdout == "26 invoices: 1 added, 1 changed.\n"
    assert cli("import", "invoices", file).stdout == "26 invoices: 0 added, 0 changed.\n"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("86400.00", "lots", "row 17, column amount"),
        ("86400.00", "1.005", "row 17, column amount"),
        ("C0008", "C9999", "row 17, column customer_id: C9999 is not known"),
        ("C0008", "C0001", "row 17, column subscription_id: S0008 belongs to another customer"),
        (
            "INV-202603-0016",
            "INV-202608-0001",
            "row 17, column id: INV-202608-0001 is also on row 2",
        ),
        ("2027-03-01", "2026-01-01", "row 17, column period_end: it has to be after period_start"),
        (",pay_0016", "", "row 17, it has fewer cells"),
        ("currency", "ccy", "the header lacks currency. Name it with --map"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_imported(cli, tmp_path, old, new, cause):
    file = tmp_path / "invoices.csv"
    file.write_text(INVOICES.replace("INV-202609-0002", "INV-NEW").replace(old, new))

    result = cli("import", "invoices", file)

    assert result.exit_code == 1
    assert cause in result.stderr
    assert cli("refunds", "check", "INV-NEW").exit_code == 1


def test_every_missing_column_is_named_at_once_and_the_usual_headers_are_known(cli, tmp_path):
    file, row = tmp_path / "packages.csv", "K1,C0001,素描,课时,900,CNY,2026/10/1,10,2"
    header = "课包编号,客户编号,课包名称,单位,实收金额,币种,缴费日期"
    file.write_text(f"{header},买了,上了\n{row}")
    assert "lacks bought, used (for sessions or money)" in cli("import", "packages", file).stderr

    file.write_text(f"{header},购买课时,已用课时\n{row}")
    assert cli("import", "packages", file).stdout == "1 packages: 1 added, 0 changed.\n"


def test_an_import_warns_of_what_the_rules_need_and_outlives_a_mistake_in_them(cli, tmp_path):
    file, config = tmp_path / "orders.csv", tmp_path / "rules.toml"
    file.write_text(
        "订单号,客户编号,状态,币种,支付时间,实付,行号,商品,数量,单价\n"
        "D1,C0001,待发货,CNY,2026/10/1,5,1,笔,1,5"
    )
    for fact, note in (("categories", "no category column"), ("kinds", "there is no fact kinds")):
        config.write_text(
            f"""[[refund_rules]]\nid = "r"\nkind = "order"\nif = "'a' in {fact}"\npay = "1"\n"""
        )
        result = cli("import", "orders", file, SUPPORTPILOT_CONFIG=str(config))

        assert (result.exit_code, note in result.stderr) == (0, True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_chinese_export_gives_the_same_data(cli, tmp_path, encoding, separator):
    text = INVOICES.replace("id,", "账单号,", 1).replace("amount", "金额")
    for old, new in (
        (",paid,", ",已支付,"),
        (",true,", ",是,"),
        (",39.00", ",¥39"),
        ("2026-08-03", "2026年8月3日"),
        ("2026-09-03", "2026/9/3"),
    ):
        text = text.replace(old, new)
    file = tmp_path / "账单.csv"
    file.write_text(f"十月账单\n\n{text}\n合计,,,9999\n".replace(",", separator), encoding)

    assert cli("import", "invoices", file).stdout.startswith("26 invoices: 0 added, 0 changed.")


def test_a_workbook_gives_the_same_data(cli, tmp_path):
    def typed(cell):
        if re.fullmatch(r"\d{4}-\d\d-\d\d", cell):
            return date.fromisoformat(cell)
        return float(cell) if re.fullmatch(r"\d+\.\d\d", cell) else cell or None

    book = openpyxl.Workbook()
    for line in INVOICES.splitlines():
        book.active.append([typed(cell) for cell in line.split(",")])
    book.save(tmp_path / "invoices.xlsx")

    assert cli("import", "invoices", "invoices.xlsx").stdout == "26 invoices: 0 added, 0 changed.\n"


def test_an_error_cell_is_refused_and_never_taken_for_an_empty_one(cli, tmp_path):
    book = Workbook()
    header, first, *_ = csv.reader((COMPANY / "invoices.csv").read_text().splitlines())
    book.active.append([*header, "已退金额"])
    book.active.append([*first, "#REF!"])
    book.save(tmp_path / "invoices.xlsx")

    assert "row 2, column refunded_amount" in cli("import", "invoices", "invoices.xlsx").stderr


@pytest.mark.parametrize("name", ["José", "Zoë "])
def test_a_western_code_page_is_named_as_the_cause(cli, tmp_path, name):
    (tmp_path / "c.csv").write_text(f"id,name,email\nC1,{name},a@example.com\n", "cp1252")

    assert "Save it as CSV UTF-8" in cli("import", "customers", "c.csv").stderr
