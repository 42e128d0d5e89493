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
