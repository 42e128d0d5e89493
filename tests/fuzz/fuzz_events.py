"""An event becomes a record that can be stored, or is refused as its caller expects."""

import asyncio
import json
from contextlib import suppress
from pathlib import Path

from hypothesis import strategies as st
from pydantic import ValidationError

from bot.clients.chat.feishu.frames import Frame, Parts
from bot.clients.chat.wecom.frames import Evicted, Frames
from cards.wording import Phrasebook
from handlers.chat.dingtalk import events as dingtalk
from handlers.chat.feishu import content as feishu_content
from handlers.chat.feishu import events as feishu
from handlers.chat.wecom import events as wecom
from handlers.webhooks.helpdesks import chatwoot, zammad, zendesk
from tests.fuzz.damage import damaged_bytes, damaged_json
from tests.fuzz.limits import fuzzed
from tests.fuzz.storable import assert_storable
from tests.support.harness import DATA
from tests.support.helpdesks.chatwoot import Chatwoot
from tests.support.helpdesks.desk import CUSTOMER, Case, Entry, File
from tests.support.helpdesks.zammad import Zammad
from tests.support.helpdesks.zendesk import Zendesk


def saved(platform):
    folder = Path(__file__).parents[1] / "data/chat"
    return [json.loads(each.read_bytes()) for each in sorted(folder.glob(f"{platform}-*.json"))]


FEISHU_CLICK = {
    "operator": {"open_id": "ou_amy"},
    "action": {"value": {"token": "t"}, "name": "t", "form_value": {"reason": "no"}},
    "context": {"open_message_id": "om_1"},
}
_PRESSED = {"actionIds": ["a"], "params": {"id": "t:1", "form": {"decision": "t", "reason": "no"}}}
DINGTALK_CLICK = {
    "outTrackId": "card",
    "corpId": "ding",
    "userId": "amy",
    "content": json.dumps({"cardPrivateData": _PRESSED}),
}
_TEXT = {"msgtype": "text", "text": {"content": "@bot 退款"}}
_PICTURE = {"msgtype": "image", "image": {"url": "http://127.0.0.1/1", "aeskey": "k"}}
_SENDER = {"msgid": "m", "chatid": "c", "from": {"userid": "wo_amy"}}
_CHOICE = {"selected_item": [{"option_ids": {"option_id": ["no"]}}]}
_CLICK = {"task_id": "card", "event_key": "t", "selected_items": _CHOICE}
WECOM_FRAMES = [
    {"headers": {"req_id": "r"}, "errcode": 0, "errmsg": "ok", "body": {"media_id": "m"}},
    *(
        {"cmd": "aibot_msg_callback", "headers": {"req_id": "r"}, "body": _SENDER | body}
        for body in (
            _TEXT | {"quote": _PICTURE},
            {"msgtype": "mixed", "mixed": {"msg_item": [_TEXT, _PICTURE]}},
            {"event": {"eventtype": "template_card_event", "template_card_event": _CLICK}},
        )
    ),
]


class Lookups:
    async def own_id(self):
        return "ou_bot"


def read(parser, *given, refusal=ValueError):
    with suppress(refusal):
        return parser(*given)


def helpdesk_events():
    entries = [
        Entry(1, CUSTOMER, "请退款", how=how, files=(File(b""),)) for how in ("mail", "typed")
    ]
    return [
        json.loads(json.dumps(kind(None, "").event(Case(1, "a@b.cn", entries=[each]), each)))
        for kind in (Zendesk, Chatwoot, Zammad)
        for each in entries
    ]


@fuzzed(damaged_json([*saved("feishu"), {"event": FEISHU_CLICK}]))
def test_feishu(given):
    with suppress(ValidationError):
        assert_storable(asyncio.run(feishu.read_mention(given.get("event"), Lookups())))
    with suppress(ValidationError):
        assert_storable(feishu.read_click(given.get("event")))
    match given:
        case {"fetched": [{"body": {"content": str(content)}}, *_]}:
            for kind in ("text", "post", "interactive", "file"):
                assert isinstance(feishu_content.text_of(kind, content), str)
                assert_storable(list(feishu_content.attachments_of("om_1", kind, content)))


_FEISHU_FRAMES = json.loads((DATA / "vectors/feishu.json").read_text())["ws_frames"]


@fuzzed(st.sampled_from([bytes.fromhex(e["hex"]) for e in _FEISHU_FRAMES]).flatmap(damaged_bytes))
def test_feishus_frames(raw):
    try:
        frame = Frame.decode(raw)
        Parts().whole(frame)
    except ValueError:
        return
    assert Frame.decode(frame.encode()).payload == frame.payload


@fuzzed(damaged_json([*saved("dingtalk"), DINGTALK_CLICK]))
def test_dingtalk(payload):
    assert_storable(read(dingtalk.read_mention, dingtalk.App("ding", uses_form=False), payload))
    assert_storable(read(dingtalk.read_click, payload, Phrasebook("zh-CN")))


_AS_SENT = damaged_json(WECOM_FRAMES).map(lambda frame: json.dumps(frame).encode())


@fuzzed(_AS_SENT | _AS_SENT.flatmap(damaged_bytes))
def test_wecom(raw):
    callbacks = []
    with suppress(Evicted):
        Frames(None, callbacks.append)._receive(raw)
    for frame in callbacks:
        request_id, body = str(frame["headers"]["req_id"]), frame["body"]
        assert_storable(read(wecom.read_mention, "bot", request_id, body))
        assert_storable(read(wecom.read_click, body))


@fuzzed(damaged_json(helpdesk_events()))
def test_helpdesks(payload):
    for helpdesk in (zendesk, chatwoot, zammad):
        assert_storable(read(helpdesk.read_event, payload, refusal=ValidationError))
