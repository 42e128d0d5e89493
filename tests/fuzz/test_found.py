"""What fuzzing has found, as quick tests."""

import io
import json
import zipfile
from datetime import date
from functools import reduce
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from agent.language import expressions
from agent.rules import FACTS
from bot.clients.errors import TryLater
from bot.clients.gateways.alipay import _details_in
from bot.imports.exports.reader import read_export
from bot.imports.sheets import readings_of
from cards.wording import Phrasebook
from db.core.errors import SetupError
from handlers.chat.dingtalk import events as dingtalk
from handlers.chat.feishu import events as feishu
from handlers.chat.wecom import events as wecom
from handlers.webhooks.billing.values import Clock

WORKBOOK = Path(__file__).parents[1] / "data/exports/taobao-orders.xlsx"


@pytest.mark.parametrize(
    ("text", "cause"),
    [("~" * 499 + "1", "nested over"), ("\ud800", "cannot be read")],
    ids=["deep", "half"],
)
def test_a_rule_that_python_chokes_on_is_refused_with_its_place(text, cause):
    with pytest.raises(ValueError, match=f"at character .*{cause}"):
        expressions.check(text, FACTS["order"], "a number")


def test_each_part_of_a_rule_is_checked_once():
    class Counting(dict):
        looks = 0

        def __getitem__(self, name):
            self.looks += 1
            return super().__getitem__(name)

    facts = Counting(FACTS["order"])
    text = reduce(lambda inner, _: f"({inner}) in [true, false]", range(10), "is_vip")
    expressions.check(text, facts, "true or false")
    assert facts.looks < 10


@pytest.mark.parametrize(
    ("part", "old", "new"),
    [
        ("[Content_Types].xml", b"PartName", b"PartNameA"),
        ("[Content_Types].xml", b"Override", b"\x00"),
        ("xl/worksheets/sheet1.xml", b"</sheetData>", b""),  # met only after the last row
    ],
)
def test_a_workbook_that_is_damaged_inside_is_refused_in_words(tmp_path, part, old, new):
    path = tmp_path / "orders.xlsx"
    with zipfile.ZipFile(WORKBOOK) as whole, zipfile.ZipFile(path, "w") as damaged:
        for name in whole.namelist():
            content = whole.read(name)
            damaged.writestr(name, content.replace(old, new) if name == part else content)

    with pytest.raises(SetupError, match="not a whole"):
        read_export(readings_of(path))


def test_a_zip_that_has_lost_its_middle_is_refused_in_words(tmp_path):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packing:
        packing.writestr("bill.csv", "x" * 100)
    raw = archive.getvalue().replace(b"x" * 50, b"", 1)
    (tmp_path / "bill.zip").write_bytes(raw)

    with pytest.raises(SetupError, match="not a whole"):
        readings_of(tmp_path / "bill.zip")
    with pytest.raises(TryLater, match="not a whole"):
        _details_in(raw, date(2026, 10, 8))


@pytest.mark.parametrize("time", ["10:" + "3" * 50, "10:00:00.5 +99:99"])
def test_a_time_that_cannot_be_is_refused_where_it_is_read(time):
    with pytest.raises(ValueError, match="not a date"):
        Clock(ZoneInfo("Asia/Shanghai")).instant(f"2026/10/08 {time}")


def test_a_buttons_token_is_made_safe_like_the_rest_of_its_click():
    odd = "\x00\ud83d"
    content = json.dumps({"cardPrivateData": {"params": {"id": odd}}})
    on_dingtalk = {"outTrackId": "card", "corpId": "ding", "userId": "amy", "content": content}
    who, where = {"open_id": "amy"}, {"open_message_id": "card"}
    clicks = [
        dingtalk.read_click(on_dingtalk, Phrasebook("en")),
        feishu.read_click({"operator": who, "context": where, "action": {"name": odd}}),
        wecom.read_click({"from": {"userid": "amy"}, "event": {"task_id": "t", "event_key": odd}}),
    ]
    assert [each.token for each in clicks] == ["\ufffd\ufffd"] * 3
