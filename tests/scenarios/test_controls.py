"""The stop switch, caps, exceptions and the books."""

import csv
import json

import openpyxl

from tests.support.harness import AMY, APPROVE, DUPLICATE, LIN, PRORATED

PAID = [("INV-202609-0009", "39.00")]


async def test_the_stop_switch_holds_a_payout_and_loses_nothing(world):
    _, card = await world.propose(*DUPLICATE)
    await world.mention(LIN, "暂停打款")
    await world.click(AMY, card, APPROVE)
    _, refusal = await world.mention(LIN, "恢复打款")
    await world.sweep()
    assert "只有审批人" in refusal.text
    assert (world.payouts, await world.states()) == ([], ["held"])

    await world.mention(AMY, "恢复打款")
    await world.sweep()

    assert (world.payouts, await world.states()) == (PAID, ["paid"])


async def test_the_daily_cap_holds_what_would_pass_it(world):
    world.configure("[approval]", '[limits]\ndaily_cap = "500.00"\n\n[approval]')
    for request in (DUPLICATE, PRORATED):
        _, card = await world.propose(*request)
        await world.click(AMY, card, APPROVE)

    assert (world.payouts, await world.states()) == (PAID, ["paid", "held"])


async def test_an_exception_above_the_policy_voids_the_card_and_needs_the_top_tier(world):
    _, earlier = await world.propose(*PRORATED)
    await world.mention(LIN, "特批 INV-202605-0005 950.01 老客户")
    assert await world.states() == ["pending"]

    await world.mention(LIN, "特批 INV-202605-0005 600 老客户")
    await world.click(AMY, world.sandbox.finance[-1], APPROVE)

    assert not earlier.buttons
    assert await world.sql(
        "SELECT refunds.state, amount::text, roles"
        " FROM refunds JOIN approvals USING (id) ORDER BY refunds.created_at"
    ) == [
        ("withdrawn", "498.75", ["finance"]),
        ("pending", "600.00", ["finance", "controller"]),
    ]


async def test_audit_verify_finds_a_cut_tail_a_removed_row_and_an_edited_one(world):
    _, card = await world.propose(*DUPLICATE)
    await world.click(AMY, card, APPROVE)
    await world.stop()
    whole = json.loads((await world.cli("audit", "verify", "--json")).stdout)
    assert whole["ok"]

    await world.sql("SET session_replication_role = replica")  # a superuser, past the triggers
    await world.sql(
        "WITH last AS (DELETE FROM audit_seals WHERE position = %s RETURNING audit_id)"
        " DELETE FROM audit_log WHERE id IN (TABLE last)",
        whole["rows"],
    )
    assert "cut off" in (await world.cli("audit", "verify", "--head", whole["head"])).stderr

    (first,), (second,) = await world.sql("SELECT id FROM audit_log ORDER BY id LIMIT 2")
    await world.sql("UPDATE audit_log SET actor = 'someone else' WHERE id = %s", first)
    await world.sql("DELETE FROM audit_log WHERE id = %s", second)
    verified = await world.cli("audit", "verify")
    code, errors = verified.exit_code, verified.stderr
    assert code == 1
    assert f"row {first} was edited" in errors
    assert f"row {second} was removed" in errors


async def test_an_export_has_the_approvers_and_no_formula(world, tmp_path):
    _, card = await world.propose(*DUPLICATE)
    await world.click(AMY, card, APPROVE)
    await world.sql("UPDATE customers SET name = '=1+1', company = '=1+1'")
    for name in ("out.xlsx", "out.csv"):
        await world.cli("refunds", "export", tmp_path / name)

    header, cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active.rows
    row = {name.value: cell for name, cell in zip(header, cells, strict=True)}
    assert (row["customer"].value, row["customer"].data_type) == ("=1+1", "s")
    assert row["amount"].value == 39
    text = (tmp_path / "out.csv").read_text("utf-8")
    assert text.startswith("\ufeff")
    (row,) = csv.DictReader(text.splitlines())
    assert row["customer"] == "'=1+1"
    assert [([row["approved_by"]],)] == await world.sql("SELECT array_agg(name) FROM signatures")
