import asyncio
import json
from pathlib import Path

import pytest

from bot.config.environment import SigningSettings, WebhookSettings, environment
from bot.config.file import load_config
from bot.sandbox.samples import SAMPLES
from bot.sandbox.story import eventually
from bot.sandbox.world import FINANCE
from tests.support.model_server import fails

ROOT = Path(__file__).parents[3]


def test_the_example_environment_is_the_one_that_init_writes():
    assert (ROOT / ".env.example").read_text() == (ROOT / "bot/config/templates/env").read_text()


def test_init_writes_fresh_secrets_once_and_doctor_says_what_is_left(cli, tmp_path):
    (tmp_path / "supportpilot.toml").unlink()
    cli("init", "--platform", "dingtalk")
    written = {path: path.read_text() for path in tmp_path.iterdir()}

    assert "Kept .env" in cli("init").stdout
    assert {path: path.read_text() for path in tmp_path.iterdir()} == written
    assert (tmp_path / ".env").stat().st_mode & 0o077 == 0
    assert 'mode = "draft"' in written[tmp_path / "supportpilot.toml"]
    assert SigningSettings.of(environment()).card_signing_keys
    hooks = WebhookSettings.of(environment())
    assert hooks.ticket_webhook_secret != hooks.outbound_webhook_secret

    report = cli("doctor", DINGTALK_BASE_URL="http://127.0.0.1:1")
    assert report.exit_code == 1
    assert "DINGTALK_CLIENT_ID: not set" in report.stdout
    assert "needs a different person for each of finance, controller" in report.stdout


@pytest.mark.parametrize("company", SAMPLES)
def test_init_starts_from_the_policy_that_the_demo_shows(cli, tmp_path, company):
    assert "policy was not added" in cli("init", "--company", company).stdout
    (tmp_path / "supportpilot.toml").unlink()
    cli("init", "--company", company)

    ours, shown = (
        load_config(folder / "supportpilot.toml") for folder in (tmp_path, SAMPLES[company].folder)
    )
    assert ours.approval.tiers == shown.approval.tiers
    assert ours.refund_rules == shown.refund_rules
    assert not ours.people


async def problems_in(world, *options):
    doctor = await world.cli("doctor", "--json", *options)
    findings = map(json.loads, doctor.stdout.splitlines())
    problems = [each["text"] for each in findings if each["level"] == "problem"]
    assert doctor.exit_code == bool(problems)
    return "\n".join(problems)


async def test_doctor_names_what_is_wrong(model, stopped_world):
    model.will(fails(401))
    stopped_world.env["FEISHU_APP_SECRET"] = "wrong"
    await stopped_world.sql("TRUNCATE passages")

    problems = await problems_in(stopped_world)

    assert all(part in problems for part in ("FEISHU_APP_SECRET", "LLM_*", "kb load"))


@pytest.mark.parametrize("transports", [("feishu-websocket", "dingtalk-stream")], ids=["both"])
async def test_doctor_sends_a_card_to_each_group_and_hears_its_click(stopped_world):
    sandbox = stopped_world.sandbox

    async with asyncio.TaskGroup() as tasks:
        doctor = tasks.create_task(problems_in(stopped_world, "--send"))
        for group in (lambda: sandbox.support, lambda: sandbox.finance):
            (card,) = await eventually(group, "the test card", 60)
            await sandbox.click("ou_not_listed_yet", card, "点这里")
    assert doctor.result() == ""


async def test_doctor_names_the_switch_when_no_click_comes(stopped_world):
    stopped_world.sandbox.feishu.chats.remove(FINANCE)

    problems = await problems_in(stopped_world, "--send", "--wait", 0.2)

    assert "200340, add card.action.trigger under 事件与回调 > 回调配置" in problems
    assert "add the bot to the group" in problems
