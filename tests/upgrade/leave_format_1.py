"""Lets the release of format 1 leave work unfinished, and keeps its database as test data.

Copy this file into tests/ in a checkout of 67fac06, and there run:

    OUT=.../tests/data/format-1 pytest tests/leave_format_1.py
"""

import json
import os
import subprocess
from dataclasses import asdict
from pathlib import Path

import time_machine
from tests.harness import AMY, APPROVE, DUPLICATE, LARGE, LIN, PRORATED

from db import binaries

COMMANDS = [
    ["refunds", "list"],
    ["refunds", "check", "INV-202609-0021"],
    ["deliveries", "list"],
    ["tokens", "list"],
    ["audit", "verify"],
    ["kb", "search", "怎么关闭自动续费"],
    ["ask", "请退款", "--customer", "xuli@example.com"],
]
ROUTES = ["/tickets", "/tickets/1", "/refunds", "/audit"]


async def test_leave_work_unfinished(world, tmp_path):
    (tmp_path / "help").mkdir()
    (tmp_path / "help" / "renewal.md").write_text("# 续费\n## 怎么关闭自动续费\n在设置里关闭。")
    await world.cli("kb", "load", tmp_path / "help")
    token, sandbox = await world.token("Amy"), world.sandbox

    # Its buttons are signed with their expiry, which has to outlast the tests that click them.
    with time_machine.travel("2090-01-01"):
        await world.propose(*DUPLICATE)
        _, half_signed = await world.propose(*LARGE)
        await world.click(AMY, half_signed, APPROVE)
        _, paid = await world.propose("zhaomin@example.com", "续费那笔请退给我")
        await world.click(AMY, paid, APPROVE)
        _, rejected = await world.propose("lina@example.com", "请退款")
        await world.click(AMY, rejected, "驳回", "合同另有约定")
        await world.write("zhulin@example.com", "我想退一个套餐")
        await world.write("zhangwei@example.com", "转人工")
        await world.cli("payouts", "stop")
        _, held = await world.propose("sunhao@example.com", "请退款")
        await world.click(AMY, held, APPROVE)
        world.configure("[approval]", '[replies]\nmode = "draft"\n[approval]')
        await world.write("chenjing@example.com", "怎么关闭自动续费")

        await world.start(worker=False)
        await sandbox.tickets.write(*PRORATED)
        await sandbox.mention(LIN, "oc_support", "我是谁")

    bearer = {"authorization": f"Bearer {token}"}
    seen = {
        "signing_keys": world.env["CARD_SIGNING_KEYS"],
        "token": token,
        "chat": [asdict(each) for each in sandbox.feishu.messages.values()],
        "tickets": [asdict(each) for each in sandbox.tickets.tickets.values()],
        "commands": [
            [command, (await world.cli(*command, "--json")).stdout] for command in COMMANDS
        ],
        "routes": {
            route: (await world.http.get(f"{world.url}/api/v1{route}", headers=bearer)).json()
            for route in ROUTES
        },
    }
    await world.stop()

    dump = [binaries.find() / "pg_dump", "--no-owner", "--no-acl", "--inserts"]
    script = subprocess.check_output([*dump, world.env["DATABASE_URL"]], text=True)  # noqa: ASYNC221
    lines = (line for line in script.split("\n") if line and not line.startswith(("--", "\\")))
    out = Path(os.environ["OUT"])
    (out / "database.sql").write_text("\n".join(lines) + "\n")
    (out / "seen.json").write_text(json.dumps(seen, ensure_ascii=False) + "\n")
