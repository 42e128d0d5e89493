"""`import auto`: gateways' and shops' own exports."""

import json
from decimal import Decimal
from itertools import permutations
from zipfile import ZIP_DEFLATED, ZipFile

import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.imports.exports.known import LAYOUTS
from bot.imports.exports.reader import read_bill
from bot.sandbox.world import COMPANY
from tests.support.harness import DATA

EXPORTS = DATA / "exports"
FILES = sorted(each for each in EXPORTS.glob("*-*") if each.suffix != ".jsonl")
WECHAT = EXPORTS / "wechat-trade-bill.csv"


@pytest.fixture
def books(env):
    def query(sql):
        cursor = conn.execute(sql)
        return cursor.fetchall() if cursor.description else None

    with psycopg.connect(env["DATABASE_URL"], autocommit=True) as conn:
        yield query


def expected(file):
    return list(map(json.loads, file.with_suffix(".expected.jsonl").read_text().splitlines()))


def test_each_layout_gives_its_charges_and_a_second_import_adds_nothing(cli):
    assert len(FILES) == len(LAYOUTS)
    for file in FILES:
        assert cli("import", "auto", file, "--json").rows == expected(file), file.name
    for file in FILES:
        again = cli("import", "auto", file).stdout
        assert again.endswith(": 0 added, 0 changed. Refunds that are new to us: 0.\n"), file.name


def test_alipays_zip_is_read_as_it_is_downloaded(cli, tmp_path):
    detail, bill = EXPORTS / "alipay-business-detail.csv", tmp_path / "2088_20261008.csv.zip"
    summary = "#支付宝业务汇总查询\n门店编号,门店名称,交易订单总笔数\n合计,,6\n"
    with ZipFile(bill, "w", ZIP_DEFLATED) as packed:
        packed.writestr("2088_业务明细(汇总).csv", summary.encode("gbk"))
        packed.write(detail, "2088_业务明细.csv")

    assert cli("import", "auto", bill, "--json").rows == expected(detail)

    bill.write_bytes(bill.read_bytes()[:-30])
    assert "not a whole" in cli("import", "auto", bill).stderr


@pytest.mark.parametrize("order", [1, -1])
def test_stripes_two_files_give_the_same_books_in_either_order(cli, books, order):
    for name in ["stripe-payments.csv", "stripe-invoices.csv"][::order]:
        cli("import", "auto", EXPORTS / name)

    assert books(
        "SELECT left(charges.id, 8), kind, number, refunded_amount, email FROM charges"
        " JOIN customers ON customers.id = customer_id WHERE gateway = 'stripe' ORDER BY amount"
    ) == [
        ("ch_3trY2", "order", None, 0, ""),
        ("in_1Z95h", "invoice", "HEKI4S1M-0002", 0, "nora.whitlock@example.com"),
        ("in_1tQ3A", "invoice", "HEKI4S1M-0001", 49, "nora.whitlock@example.com"),
        ("in_1noOh", "invoice", "7O1YUPWR-0001", 0, "ines@example.net"),
        ("in_1fziN", "invoice", "232T2PBE-0001", 98, "Tomas.Berglund@example.org"),
        ("in_1pWXk", "order", "SWINFZVB-0002", 0, "billing@harborfinch.example"),
        ("ch_3dp7f", "order", None, 0, "haruto.mori@example.com"),
    ]


def test_a_bill_joins_our_orders_and_no_import_lowers_a_refund(cli, books, tmp_path):
    (tmp_path / "orders.csv").write_text(
        "order_id,customer_id,status,currency,paid_at,paid_amount,payment_ref,refunded_amount,"
        "line_id,item,quantity,unit_price\n"
        "QH202609290417,C0001,delivered,CNY,2026-09-29,256,,0,1,白茶,2,128\n"
        "QH202610080003,C0002,shipped,CNY,2026-10-08,100,,0,1,龙井,1,100\n"
        "OURS-2,C0003,paid,CNY,2026-10-08,299,4500000233202610085069574271,0,1,会员,1,299\n"
    )
    for first, second in permutations([("orders", "orders.csv"), ("auto", WECHAT)]):
        books("TRUNCATE orders, reported_refunds CASCADE")
        for kind, file in (first, second, first):
            done = cli("import", kind, file)
        assert done.exit_code == 0

        assert books(
            "SELECT id, customer_id, title, progress, amount, refunded_amount FROM order_charges"
            " WHERE customer_id LIKE 'C%' ORDER BY 2"
        ) == [
            ("QH202609290417", "C0001", "白茶", "delivered", 256, 128),
            ("QH202610080003", "C0002", "龙井", "shipped", 100, 0),
            ("OURS-2", "C0003", "会员", "paid", 299, Decimal("149.50")),
        ]
        assert books("SELECT count(*) FROM orders") == [(7,)]
    assert (
        "another amount for 1, and keep it: QH202610080003" in cli("import", "auto", WECHAT).stderr
    )


def test_a_later_file_moves_an_order_on_and_an_older_one_undoes_nothing(cli, books, tmp_path):
    old = EXPORTS / "doudian-orders.csv"
    later = old.read_text().replace(
        "待发货,-,普通订单,-,-,-,-,-", "已关闭,-,普通订单,-,-,-,-,退款成功", 1
    )
    (tmp_path / "later.csv").write_text(later.replace("待发货", "已发货"))
    for file in (old, "later.csv", old):
        cli("import", "auto", file)

    order = "SELECT progress, refunded_amount FROM order_charges WHERE id = '6934952675136945819'"
    assert books(order) == [("shipped", 170)]
    (unknown_size,) = cli("refunds", "check", "6920041814018491956", "--json").rows
    assert unknown_size["rule"] == "refunded_in_part"


def test_a_dry_run_and_a_bad_file_store_nothing(cli, books, tmp_path):
    assert cli("import", "auto", WECHAT, "--dry-run", "--json").rows == expected(WECHAT)
    for old, new, cause in [
        ("`299.00,`0.00,`\n", "`lots,`0.00,`\n", "row 3, column 订单金额: it is not an amount"),
        ("`REFUND", "`MAYBE", "row 6, column 交易状态"),
        ("QH202610080006", "QH202610080001", "QH202610080001 is also on row 2"),
        ("`青禾茶舍-试饮装,", "", "row 2 has fewer cells"),
        ("代金券金额", "券", "nearest to WeChat Pay's trade bill (交易账单), but lacks 代金券金额"),
    ]:
        (tmp_path / "bad.csv").write_text(WECHAT.read_text().replace(old, new, 1))
        assert cause in cli("import", "auto", "bad.csv").stderr
    unknown = cli("import", "auto", COMPANY / "customers.csv").stderr

    assert all(layout.name in unknown for layout in LAYOUTS)
    assert "import KIND FILE --map" in unknown
    assert books("SELECT (SELECT count(*) FROM orders), count(*) FROM reported_refunds") == [(0, 0)]


@settings(max_examples=25)
@given(st.text('茶a#,"`', min_size=1, max_size=8), st.sampled_from(["\\ ", "\\,"]))
def test_a_merchants_text_never_moves_a_bills_figures(name, comma):
    escaped = name.replace('"', '\\"').replace("`", "\\`").replace(",", comma)
    bill = WECHAT.read_text().replace("青禾茶舍-试饮装", f"{escaped}.")

    first = read_bill(bill.encode())[0]

    assert (first.title, str(first.amount)) == (f"{name}.", "¥19.99")


def test_a_quotation_mark_in_alipays_bill_swallows_no_row():
    bill = (EXPORTS / "alipay-business-detail.csv").read_bytes()

    assert len(read_bill(bill.replace("试饮装".encode("gbk"), b'"tea'))) == 10
