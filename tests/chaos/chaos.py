"""Two servers and two workers under faults: `python -m tests.chaos.chaos [SEED] [TICKETS]`.

The seed fixes the tickets, the clicks and the order of the faults. Their timing is the machine's.
"""

import asyncio
import json
import os
import random
import signal
import sys
import time
from collections import Counter
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

import httpx
import uvloop
from fastapi.responses import JSONResponse

from bot.runtime.server import address_of, listen, serving
from bot.sandbox.story import StepFailed, eventually
from db.postgres.cluster import private_cluster
from tests.bench.work import answer_well
from tests.chaos import checker
from tests.support.model_server import fails
from tests.support.rig import DUPLICATE, Rig, address_of_customer, running_rig

OTHER_TICKETS = ("怎么关闭自动续费？第 {} 次问", "我今年一共付了多少钱", "我要投诉，转人工", "你好")
THROTTLED = {
    "/open-apis": ({"code": 99991400, "msg": "request trigger frequency limit"}, 429),
    "/v1.0": ({"code": "Forbidden.AccessDenied.QpsLimitForApi", "message": "slow down"}, 403),
}


@dataclass
class Storm:
    rig: Rig
    seed: int
    hang_seconds: float  # over the product's 15 s, a call times out
    is_raging: bool = True
    witnessed: checker.Witnessed = field(default_factory=checker.Witnessed)
    done: Counter = field(default_factory=Counter)
    running: dict = field(default_factory=dict)

    def chance(self, *about):
        return random.Random(f"{self.seed}{about}")

    def faults(self):
        sandbox = self.rig.sandbox
        billing, cards = sandbox.billing, [each for each in sandbox.finance if each.is_card]
        seen = (sandbox.tickets.tickets, cards, billing.calls, billing.payouts, billing.payments)
        return list(checker.faults_in(self.witnessed, *seen))

    def next_trouble(self, service):
        self.done[f"calls to {service}"] += 1
        roll = self.chance(service, self.done[f"calls to {service}"]).random()
        odds = {"throttled": 0.03, "answers lost": 0.06, "timed out": 0.065}
        trouble = next(
            (name for name, below in odds.items() if roll < below and self.is_raging), None
        )
        self.done[f"calls {trouble}"] += trouble is not None
        return trouble

    async def unreliably(self, scope, receive, send):
        """The stand-ins, behind a network that cannot be trusted."""
        service = "/" + scope["path"].split("/")[1]
        trouble = self.next_trouble(service) if scope["type"] == "http" else None
        if trouble is None:
            return await self.rig.sandbox.app(scope, receive, send)
        answer = JSONResponse(*THROTTLED.get(service, ({}, 429)))
        if trouble != "throttled":
            await self.rig.sandbox.app(scope, receive, lambda message: asyncio.sleep(0))
            await asyncio.sleep(self.hang_seconds if trouble == "timed out" else 0)
            answer = JSONResponse({}, 504)
        return await answer(scope, receive, send)

    async def model(self, request):
        trouble = self.next_trouble("the model")
        await asyncio.sleep(2 * self.hang_seconds if trouble == "timed out" else 0.2)
        if trouble:
            return fails(429 if trouble == "throttled" else 504)
        return answer_well(request)

    async def keep_running(self, place, command):
        while True:
            process = await self.rig.spawn(*command, **self.rig.with_model)
            self.running[command[0], place] = process
            await process.wait()
            await asyncio.sleep(0.2)

    async def break_things(self, kinds, every):
        for turn, kind in enumerate(kinds):
            await asyncio.sleep(every)
            self.done[f"{kind} killed"] += 1
            if kind == "PostgreSQL":
                await self.crash_postgres()
            else:
                victim = self.chance("kill", turn).choice(
                    [each for each in self.running if each[0] == kind]
                )
                with suppress(ProcessLookupError):
                    self.running[victim].kill()

    async def crash_postgres(self):
        pid_file = self.rig.home / "postgres/data/postmaster.pid"
        os.kill(int(pid_file.read_text().split()[0]), signal.SIGQUIT)  # so it has to recover
        while pid_file.exists():
            await asyncio.sleep(0.05)
        await asyncio.sleep(1)
        with private_cluster(self.rig.home):
            pass

    async def write(self, number, customer):
        chance, ticket_id = self.chance("ticket", number), f"T{number}"
        text = DUPLICATE if chance.random() < 0.4 else chance.choice(OTHER_TICKETS).format(number)
        data = {
            "ticket_id": ticket_id,
            "body": text,
            "requester": {"email": address_of_customer(customer)},
        }
        event = json.dumps({"type": "ticket.message", "data": data}).encode()

        async def deliver(delay):
            await asyncio.sleep(delay)
            while True:
                with suppress(httpx.HTTPError):
                    answer = await self.rig.sandbox.tickets.deliver(event, ticket_id)
                    assert answer.status_code in (202, 503), answer.text
                    if answer.is_success:
                        return self.witnessed.acknowledged.add(ticket_id)
                await asyncio.sleep(0.5)

        delays = chance.choices([[0], [0, 0], [0, 2]], [7, 2, 1])[0]
        self.done["webhooks redelivered"] += len(delays) - 1
        await asyncio.gather(*map(deliver, delays))

    async def answer(self, card, number):
        """Several people press at once, until the card shows that it has been decided."""
        chance, presses = self.chance("card", number), [("ou_lin", "批准")]
        plan = chance.choices(["approve", "reject", "race", "leave"], [6, 1, 2, 1])[0]
        if plan in ("approve", "race"):
            presses += [(person, "批准") for person in ("ou_amy", "ou_amy", "ou_zhou", "ou_he")]
        if plan in ("reject", "race"):
            presses += [("ou_zhou", "驳回"), ("ou_he", "驳回")]
        while True:
            await asyncio.gather(
                *(self.press(card, *each) for each in chance.sample(presses, len(presses)))
            )
            if plan == "leave":
                return
            if "批准" not in card.buttons:
                self.witnessed.answered.add(checker.refund_on(card))
                return
            await asyncio.sleep(1)

    async def press(self, card, person, action):
        sandbox = self.rig.sandbox
        if label := next((each for each in card.buttons if each.startswith(action)), None):
            self.done["clicks"] += 1
            if action == "批准":
                self.witnessed.approvals.append((card, person, len(sandbox.billing.calls)))
            with suppress(httpx.HTTPError):
                await sandbox.click(
                    person, card, label, {"reason": "no"} if action == "驳回" else None
                )

    async def staff(self, group):
        seen = 0
        while True:
            await asyncio.sleep(0.2)
            cards = [each for each in self.rig.sandbox.finance if each.is_card]
            for number, card in enumerate(cards[seen:], start=seen):
                group.append(asyncio.create_task(self.answer(card, number)))
            seen = len(cards)

    async def until_settled(self, people, seconds):
        """The checker's faults, once it has had none for a while or the time is up."""
        deadline, clean_looks = time.monotonic() + seconds, 0
        while clean_looks < 3 and time.monotonic() < deadline:
            await asyncio.sleep(1)
            is_clean = all(each.done() for each in people) and not self.faults()
            clean_looks = clean_looks + 1 if is_clean else 0
        stuck = [each for each in people if not each.done() or each.exception()]
        return self.faults() + [f"somebody never got an answer: {each}" for each in stuck]


@asynccontextmanager
async def storm(seed, tickets, seconds, kills, hang_seconds):
    """Yields the storm once it has passed, and what the checker found. The product is still up."""
    transports = ("dingtalk-webhook", "feishu-webhook")[:: 1 if seed % 2 else -1]
    async with running_rig(*transports) as rig:
        chaos, people = Storm(rig, seed, hang_seconds), []
        rig.sandbox.dingtalk.quota = 10**9
        rig.model.will(chaos.model)

        async def to_either_server(request):
            if request.url.path.startswith("/webhooks"):
                request.url = request.url.copy_with(port=random.choice(rig.ports))

        rig.sandbox.tickets.http.event_hooks["request"].append(to_either_server)
        customers = await rig.add_customers(tickets)
        listener = listen()
        rig.env = {
            name: text.replace(rig.sandbox.url, address_of(listener))
            for name, text in rig.env.items()
        }
        commands = [("serve", "--no-worker", "--port", port) for port in rig.ports]
        commands += [("worker",)] * 2
        async with serving(chaos.unreliably, listener):
            chores = [
                asyncio.create_task(chaos.keep_running(*each)) for each in enumerate(commands)
            ]
            chores.append(asyncio.create_task(chaos.staff(people)))
            try:
                await rig.until_up(rig.ports[0])
                await eventually(lambda: any("Working" in line for line in rig.log), "a worker", 90)
                order = chaos.chance("order").sample(kills, len(kills))
                breaking = asyncio.create_task(
                    chaos.break_things(order, seconds / (len(kills) + 1))
                )
                for number, customer in enumerate(customers):
                    # One in ten is from the last customer, so that two tickets race for an invoice.
                    sender = customer - (number % 10 == 9)
                    people.append(asyncio.create_task(chaos.write(number, sender)))
                    await asyncio.sleep(seconds / tickets)
                await breaking
                with suppress(StepFailed):  # the checker will say what is missing
                    await eventually(lambda: len(rig.sandbox.tickets.tickets) == tickets, "", 60)
                chaos.is_raging = False
                yield chaos, await chaos.until_settled(people, 90 + seconds)
            finally:
                for task in chores + people:
                    task.cancel()
                for process in chaos.running.values():
                    with suppress(ProcessLookupError):
                        process.kill()


async def main(seed=1, tickets=2000):
    kills, began = ["worker"] * 10 + ["serve"] * 6 + ["PostgreSQL"] * 3, time.monotonic()
    async with storm(seed, tickets, tickets / 11, kills, hang_seconds=16) as (chaos, faults):
        sandbox = chaos.rig.sandbox
        print(f"Seed {seed}, {time.monotonic() - began:.0f} s")
        print(f"{len(chaos.witnessed.acknowledged):7} tickets acknowledged")
        print(f"{sum(each.is_card for each in sandbox.finance):7} cards")
        print(f"{len(sandbox.billing.payouts):7} payouts, from {len(sandbox.billing.calls)} calls")
        for what, count in sorted(chaos.done.items()):
            if count:
                print(f"{count:7} {what}")
        crashes = [line for line in chaos.rig.log if "Traceback" in line]
    print(
        *faults[:50],
        *crashes[:3],
        f"{len(faults)} faults, {len(crashes)} unexpected errors",
        sep="\n",
    )
    return bool(faults)


if __name__ == "__main__":
    sys.exit(uvloop.run(main(*map(int, sys.argv[1:]))))
