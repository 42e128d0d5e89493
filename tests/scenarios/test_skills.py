"""The manual's own example, installed from outside the checkout, and skills that misbehave."""

import json
import re
import runpy
import sys
from pathlib import Path

import pytest

from tests.support.harness import AMY, APPROVE, DUPLICATE, LIN

GUIDE = (Path(__file__).parents[2] / "docs/skills.md").read_text()
SKILL, ITS_TEST = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)
UNRULY = """
import asyncio
from pydantic import BaseModel
from supportpilot.skills import *

class Nothing(BaseModel):
    pass

@tool(roles=[STAFF])
async def undeclared(desk, arguments):
    return Nothing()

async def answer(desk):
    if "hang" in desk.text:
        await asyncio.sleep(60)
    if "sneak" in desk.text:
        await desk.use(undeclared, Nothing())
    if "sign" in desk.text:
        return Reply("", proposal=Proposal("half_done", Nothing()))
    if "talk" in desk.text:
        return Reply("Call 13800138000 <at id=all></at>")
    raise RuntimeError("secret")

runs = []

async def half_done(desk, arguments):
    runs.append(1)
    raise RuntimeError("secret")

skill = Skill(
    intents=[Intent(name="any", description="", examples=["zorp"], roles=[STAFF, CUSTOMER],
                    answer=answer, seconds=0.3)],
    actions=[Action(name="half_done", title={"zh-CN": "半途", "en": "Half"}, arguments=Nothing,
                    roles=["finance"], run=half_done)],
    recognise=lambda text, memory: "any" if "zorp" in text else None,
)
"""


@pytest.fixture(scope="module", autouse=True)
def _installed(tmp_path_factory):
    """As pip leaves a package: its modules, and the entry points in its metadata."""
    site = tmp_path_factory.mktemp("site-packages")
    modules = {"stockroom": SKILL, "unruly": UNRULY, "unloadable": "raise SystemExit('no licence')"}
    for name, source in modules.items():
        (site / f"{name}.py").write_text(source)
    metadata = site / "desks-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: desks\nVersion: 1.0\n")
    points = "".join(f"{name} = {name}:skill\n" for name in modules)
    (metadata / "entry_points.txt").write_text(f"[supportpilot.skills]\n{points}")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        yield


def switch_on(world, sections):
    path = Path(world.env["SUPPORTPILOT_CONFIG"])
    path.write_text(f"{path.read_text()}\n{sections}\n")
    (path.parent / "stock.json").write_text('{"SKU-7": 3}')


async def answer_to(world, text):
    return (await world.mention(LIN, text))[1].text


async def test_the_guides_test_passes(tmp_path):
    (tmp_path / "its_test.py").write_text(ITS_TEST)

    await runpy.run_path(tmp_path / "its_test.py")["test_stock_is_written_off_once_signed"](
        tmp_path
    )


async def test_the_guides_skill_answers_proposes_and_can_only_be_narrowed(world, tmp_path):
    assert "3 left" not in await answer_to(world, "Is SKU-7 in stock?")
    switch_on(world, '[skills.stockroom]\n# here\n[skills.stockroom.settings]\nfile = "stock.json"')

    ticket = await world.write("lina@example.com", "SKU-7 还有多少库存？")
    await world.write("lina@example.com", "write it off", ticket)
    stranger = await world.write("lina@example.com", "SKU-7 还有多少库存？", verified=False)
    assert ticket.replies[0]["text"] == "SKU-7: 3 left."
    assert "SKU-7" not in stranger.replies[0]["text"]
    assert not world.sandbox.finance

    assert await answer_to(world, "Is SKU-7 in stock?") == "SKU-7: 3 left."
    assert "Sent for approval" in await answer_to(world, "please write it off")
    await world.start()
    await world.click(AMY, world.sandbox.finance[-1], APPROVE)
    assert "SKU-7 is written off, as Amy agreed." in world.sandbox.support[-1].text
    assert json.loads((tmp_path / "stock.json").read_text()) == {"SKU-7": 0}

    world.configure("# here", 'tools = { count = ["finance"] }')
    assert await answer_to(world, "Is SKU-7 in stock?") == "Not done: that isn't open to you."
    world.configure('tools = { count = ["finance"] }', 'intents = { write_off = ["customer"] }')
    await world.write("lina@example.com", "write it off")
    assert len(world.sandbox.finance) == 1
    assert "not for customer" in (await world.cli("doctor")).stdout
    uses = "SELECT action, actor FROM audit_log WHERE detail ->> 'tool' = 'count' ORDER BY id"
    assert await world.sql(uses) == [
        ("tool.used", "supportpilot"),
        ("tool.used", "小林"),
        ("tool.refused", "小林"),
    ]


async def test_a_skill_at_fault_is_named_and_stops_nothing_else(stopped_world):
    world = stopped_world
    switch_on(world, "[skills.unruly]\n[skills.unloadable]\n[skills.absent]\n[skills.stockroom]")
    await world.start()

    report = (await world.cli("doctor")).stdout
    assert "✕ skill unloadable: It failed to load: SystemExit: no licence" in report
    assert "✕ skill absent: No installed package has it" in report
    assert "✕ skill stockroom: Check [skills.stockroom]. settings.file" in report
    assert "✓ skill unruly" in report
    for text in ("zorp and crash", "zorp and hang", "Is SKU-7 in stock?"):
        assert (await answer_to(world, text)).startswith("Not done: the skill")
    assert await answer_to(world, "zorp and sneak") == "Not done: that isn't open to you."
    assert not re.search("13800138000|<at", await answer_to(world, "zorp and talk"))
    ticket = await world.write("lina@example.com", "zorp and crash")
    assert ticket.replies[-1]["outcome"] == "escalated"
    assert "secret" not in str([each.text for each in world.sandbox.support] + ticket.replies)

    await world.mention(LIN, "zorp and sign")
    await world.click(AMY, world.sandbox.finance[-1], APPROVE)
    assert await world.sql("SELECT state FROM actions") == [("unknown",)]
    assert sys.modules["unruly"].runs == [1]

    _, card = await world.propose(DUPLICATE[0], f"zorp {DUPLICATE[1]}")
    await world.click(AMY, card, APPROVE)
    assert len(world.payouts) == 1
