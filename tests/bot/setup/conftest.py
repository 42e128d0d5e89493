import os
import re
from dataclasses import dataclass
from pathlib import Path

import pytest
from dotenv import dotenv_values

from bot.runtime.doctor import examine
from bot.sandbox.dingtalk.organisation import DingTalkMessage
from bot.sandbox.dingtalk.people import ROBOT
from bot.sandbox.feishu.tenant import FeishuMessage
from bot.sandbox.story import eventually
from tests.support.harness import APPROVE, DUPLICATE, World
from tests.support.scans import OTHERS_NAMES, DingTalkScans, FeishuScans, Scans, WeComScans
from tests.support.terminal import at_a_terminal

NAMES = {"amy": "Amy", "lin": "林会计", "zhou": "周总", "he": "小何"}


@dataclass
class Newcomer:
    """An empty folder and an empty database, with only the stand-ins' addresses set."""

    world: World
    platform: str
    scans: Scans
    folder: Path
    env: dict

    @property
    def dotenv(self):
        return dotenv_values(self.folder / ".env", interpolate=False)

    def init(self, *arguments):
        return at_a_terminal(self.folder, self.env, "init", *arguments)

    async def write(self, user, chat_id, text="", *colleagues):
        """To the bot, mentioning these people too. Returns a way to deliver it again."""
        sandbox = self.world.sandbox
        if self.platform == "feishu":
            people = sandbox.feishu_people
            message = sandbox.feishu.add(FeishuMessage(chat_id, f"ou_{user}", {"text": text}))
            keys = [f"@_user_{number}" for number in range(2, len(colleagues) + 2)]
            content = {"text": " ".join(["@_user_1", *keys, text])}
            event = people.message_event(message, "text", content)
            event["message"]["mentions"] += [
                {"key": key, "id": {"open_id": f"ou_{each}"}, "name": NAMES[each]}
                for key, each in zip(keys, colleagues, strict=True)
            ]
            deliver = lambda: people.push("im.message.receive_v1", event)  # noqa: E731
        elif self.platform == "dingtalk":
            people = sandbox.dingtalk_people
            message = sandbox.dingtalk.add(DingTalkMessage(chat_id, user, {"text": text}))
            event = people.message_event(message, text) | {
                "chatbotCorpId": sandbox.dingtalk.corp_id,
                "senderNick": NAMES[user],
                "conversationTitle": f"{chat_id[3:]} \x1b[2J群",
                "atUsers": [{"dingtalkId": ROBOT}]
                + [{"dingtalkId": f"$:{each}", "staffId": each} for each in colleagues],
            }
            deliver = lambda: people.push_message(event)  # noqa: E731
        else:
            deliver = lambda: sandbox.wecom_people.mention(f"wo_{user}", chat_id, text)  # noqa: E731
        await deliver()
        return deliver

    def keeps_secrets(self, *screens):
        shown = "".join(screen.text for screen in screens)
        secrets = [text for name, text in self.dotenv.items() if re.search("SECRET|KEY", name)]
        secrets += [attempt.code for attempt in self.scans.attempts]
        assert not [each for each in secrets if each and each in shown]
        assert not [each for each in self.scans.sources if each.startswith(OTHERS_NAMES)]
        assert (self.folder / ".env").stat().st_mode & 0o007 == 0
        assert {path.name for path in self.folder.iterdir()} == {".env", "supportpilot.toml"}

    async def can_refund(self, approve=APPROVE):
        """`doctor` is content, and the service cards a refund that the new approver signs."""
        world, tickets = self.world, self.world.sandbox.tickets
        world.env = {name: text for name, text in self.dotenv.items() if text} | self.env
        world.env["SUPPORTPILOT_CONFIG"] = str(self.folder / "supportpilot.toml")
        assert [each async for each in examine(world.env, None) if each.level == "problem"] == []

        tickets.sends_with = world.env["TICKET_WEBHOOK_SECRET"]
        await world.start()
        _, card = await world.propose(*DUPLICATE)
        await world.click("ou_lin", card, approve)
        assert await world.states() == ["approved"]

    async def test_card(self, after=0):
        finance = lambda: [each for each in self.world.sandbox.finance if each.is_card][after:]  # noqa: E731
        return (await eventually(finance, "the test card"))[0]


@pytest.fixture
def transports(platform):
    return (f"{platform}-{'stream' if platform == 'dingtalk' else 'websocket'}",) * 2


@pytest.fixture
async def newcomer(stopped_world, platform, tmp_path):
    sandbox, url = stopped_world.sandbox, stopped_world.sandbox.url
    await stopped_world.sql("TRUNCATE customers, passages CASCADE")
    scans = {
        "feishu": FeishuScans(url, sandbox.feishu.app_id, sandbox.feishu.app_secret),
        "dingtalk": DingTalkScans(url, sandbox.dingtalk.client_id, sandbox.dingtalk.client_secret),
        "wecom": WeComScans(url, sandbox.wecom.bot_id, sandbox.wecom.secret),
    }[platform]
    sandbox.wecom.heard_in.clear()
    sandbox.app.include_router(scans.router())
    given = ("DATABASE_URL", "SUPPORTPILOT_TODAY", "FEISHU_MESSAGES_PER_SECOND")
    env = {name: text for name, text in stopped_world.env.items() if name in given}
    env |= {name: text for name, text in sandbox.settings().items() if name.endswith("_BASE_URL")}
    env |= {name: os.environ[name] for name in ("LOCAL_MODELS", "SSL_CERT_DIR")}
    env |= {f"{name}_SCAN_URL": url for name in ("FEISHU", "DINGTALK", "WECOM")}
    env["FEISHU_SCAN_LARK_URL"] = f"{url}/lark"
    (folder := tmp_path / "company").mkdir()
    return Newcomer(stopped_world, platform, scans, folder, env)
