"""A model that reads a fault run's tickets rightly, when it answers at all."""

import asyncio
from dataclasses import dataclass, field

from tests.chaos.books import GOODS
from tests.chaos.network import Network
from tests.support.model_server import NO_FAULT, fails, purpose_of, reads, says, shown_in

A_QUESTION = {"kind": "question", "category": "billing"}
MEANINGS = {  # by a word that gives each away
    **{name: {"kind": "refund", "charge": {"items": [{"name": name}]}} for name in GOODS},
    "重复": {"kind": "refund", "charge": {"duplicate": True}},
    "请帮我取消": {"kind": "action", "name": "cancel_renewal"},
    "延长试用": {"kind": "action", "name": "extend_trial", "arguments": {"days": 7}},
    "投诉": {"kind": "person", "category": "complaint"},
    "一共": {"kind": "account", "look_up": "total"},
    "你好": {"kind": "greeting"},
}


@dataclass
class Model:
    network: Network
    is_stalled: bool = False
    hang_up: asyncio.Event = field(default_factory=asyncio.Event)  # once the run is over

    async def answer(self, request):
        trouble = self.network.next_trouble("the model")
        if self.is_stalled or trouble == "timed out":
            self.network.tally["model calls that were never answered"] += 1
            await self.hang_up.wait()
        await asyncio.sleep(0.2)
        if trouble:
            return fails(429 if trouble == "throttled" else 504)
        message = shown_in(request)["message"]
        meaning = next((each for word, each in MEANINGS.items() if word in message), A_QUESTION)
        match purpose_of(request):
            case "read":
                return reads(meaning)(request)
            case "write" if meaning is A_QUESTION:
                return says("在设置里关闭即可。[renewal-and-cancellation#1]")
            case "write":
                return says("{{1}}")
        return NO_FAULT

    async def stall(self, seconds):
        self.is_stalled = True
        await asyncio.sleep(seconds)
        self.is_stalled = False
