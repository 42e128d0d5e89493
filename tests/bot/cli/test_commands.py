import csv
import json
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest

from bot.sandbox.world import COMPANY
from tests.support.harness import AMY, APPROVE, DATA, DUPLICATE

SECOND_POLICY = """
[[refund_rules]]
id = "duplicate"
when = { duplicate = true }
refund = "full"

[[refund_rules]]
id = "yearly"
when = { plans = ["pro", "enterprise"], cycle = "yearly" }
refund = "prorated"

[[refund_rules]]
id = "nothing_else"
refund = "none"
"""


def test_every_invoice_of_the_sample_gets_its_expected_verdict(cli, new_database):
    url = new_database("template0")
    for kind in ("customers", "subscriptions", "invoices"):
        cli("import", kind, COMPANY / f"{kind}.csv", DATABASE_URL=url, SUPPORTPILOT_CONFIG="none")

    rows = cli("refunds", "check", "--all", "--json", DATABASE_URL=url).rows

    expected = csv.DictReader((DATA / "expected-refunds.csv").read_text().splitlines())
    assert [{name: row[name] for name in expected.fieldnames} for row in rows] == list(expected)
    assert all(row["eligible"] == (row["amount"] != "0.00") and row["reason"] for row in rows)


def test_a_second_policy_needs_only_configuration(cli, env):
    Path(env["SUPPORTPILOT_CONFIG"]).write_text(SECOND_POLICY)
    with psycopg.connect(env["DATABASE_URL"]) as conn:
        conn.execute("UPDATE invoices SET amount = 7176 WHERE id = 'INV-202610-0004'")

    ids = ["INV-202610-0004", "INV-202603-0016", "INV-202609-0009", "inv-202610-0026"]
    rows = cli("refunds", "check", *ids, "--json").rows

    assert [(row["rule"], row["amount"]) for row in rows] == [
        ("yearly", "6578.00"),
        ("yearly", "28800.00"),
        ("duplicate", "39.00"),
        ("nothing_else", "0.00"),
    ]


def test_an_unknown_invoice_fails_after_the_others_are_printed(cli):
    result = cli("refunds", "check", "INV-0", "INV-202609-0009", "--json")

    assert (result.exit_code, len(result.rows)) == (1, 1)
    assert "No such invoice: INV-0" in result.stderr


def test_ask_stores_nothing(cli, env):
    (row,) = cli("ask", DUPLICATE[1], "--customer", DUPLICATE[0], "--json").rows

    assert row | {"reply": ""} == {
        "id": None,
        "category": "refund",
        "asks_refund": True,
        "outcome": "proposed",
        "invoice_id": "INV-202609-0009",
        "charge_id": "INV-202609-0009",
        "kind": "invoice",
        "amount": "39.00",
        "reply": "",
        "citations": [],
        "suggested": [],
        "handover": None,
        "model_calls": 0,
        "cost": "0",
        "reader": "local",
        "reading": [
            "refund (refund), charge: days=2026-09-01/2026-09-30 is_duplicate, "
            "“九月被扣了两次,请退一笔”"
        ],
    }
    with psycopg.connect(env["DATABASE_URL"]) as conn:
        for table in ("tickets", "refunds", "outbox", "audit_log", "jobs"):
            assert conn.execute(f"SELECT count(*) FROM {table}").fetchone() == (0,)


async def test_refunds_list(world):
    _, card = await world.propose(*DUPLICATE)
    await world.click(AMY, card, APPROVE)

    async with world.process("refunds", "list", "--json") as listing:
        row = json.loads(await listing.stdout.read())

    shown = ("ticket_id", "invoice_id", "amount", "currency", "state", "approved_by")
    assert [row[name] for name in shown] == [
        "T1041",
        "INV-202609-0009",
        "39.00",
        "CNY",
        "paid",
        ["Amy"],
    ]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (
            "paid_within_days = 14",
            "paid_in_days = 14",
            "refund_rules[4].when.paid_in_days: unknown key",
        ),
        ("percent = 90", "percent = 190", "refund_rules[6].percent"),
        ("Asia/Shanghai", "Beijing", "timezone"),
        ('"ou_amy"', '"ou_zhou"', "feishu:ou_zhou is repeated"),
        ('"20000.00"', '"20.00"', "from the lowest"),
        ("[approval]", "[approval", "not valid TOML"),
    ],
)
def test_a_mistake_in_the_configuration_is_named(cli, env, old, new, cause):
    path = Path(env["SUPPORTPILOT_CONFIG"])
    path.write_text(path.read_text().replace(old, new))

    result = cli("refunds", "check", "--all")

    assert result.exit_code == 1
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "CARD_SIGNING_KEYS: not set"),
        ({"CARD_SIGNING_KEYS": "hunter2"}, "32 characters"),
        (
            {"CARD_SIGNING_KEYS": "k" * 32, "PAYOUT_WEBHOOK_URL": "http://127.0.0.1/"},
            "OUTBOUND_WEBHOOK_SECRET",
        ),
        ({"CARD_SIGNING_KEYS": "k" * 32, "TICKET_WEBHOOK_SECRET": "hunter2"}, "whsec_"),
        ({"CARD_SIGNING_KEYS": "k" * 32}, "FEISHU_APP_ID"),
    ],
)
def test_serve_names_the_setting_to_change_and_shows_no_secret(cli, settings, cause):
    result = cli("serve", "--port", 0, FEISHU_BASE_URL="http://127.0.0.1:1", **settings)

    assert result.exit_code == 1
    assert cause in result.stderr
    assert "hunter2" not in result.stderr


@pytest.mark.parametrize(
    "url", ["postgresql://u:hunter2@127.0.0.1:1/x", "mysql://u:hunter2@127.0.0.1/x"]
)
def test_a_database_that_cannot_be_used_is_one_line(cli, url):
    result = cli("refunds", "list", DATABASE_URL=url)

    assert result.exit_code == 1
    assert "DATABASE_URL" in result.stderr
    assert "hunter2" not in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_settings_saved_on_windows_are_read(cli, env, tmp_path, encoding):
    config = Path(env["SUPPORTPILOT_CONFIG"])
    config.write_text(config.read_text(), encoding, newline="\r\n")
    (tmp_path / ".env").write_text(
        "SUPPORTPILOT_TODAY=2026-10-20\n# 注释\n", encoding, newline="\r\n"
    )

    (row,) = cli("refunds", "check", "INV-202610-0004", "--json", SUPPORTPILOT_TODAY=None).rows

    assert row["amount"] == "783.75"


def test_the_list_of_commands_loads_none_of_the_large_libraries():
    code = "import sys, bot.cli; print(*sys.modules)"

    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())

    assert "typer" in loaded
    assert not loaded & {"psycopg", "pydantic", "fastapi", "langgraph", "openai"}
