"""Customers who write until they are heard, and staff who press buttons all at once."""

import asyncio
import json
import random
import time
from contextlib import suppress
from itertools import count, islice

from fastapi import WebSocketDisconnect

from bot.clients.errors import CallFailed, network_faults
from tests.chaos import checker
from tests.chaos.books import GOODS
from tests.support.rig import DUPLICATE

QUESTIONS = ("怎么关闭自动续费？第 {} 次问", "我今年一共付了多少钱", "我要投诉，转人工", "你好")
ACTIONS = {"webhook action": "请帮我取消自动续费", "MCP action": "请帮我延长试用7天"}
PLANS = {"approve": 6, "reject": 1, "race": 2, "leave": 1}
# What a click meets when the process at the other end has gone.
_CUT_OFF = (CallFailed, WebSocketDisconnect, RuntimeError, KeyError)


class People:
    def __init__(self, seed, sandbox, seen, tally):
        self.seed, self.sandbox, self.seen, self.tally = seed, sandbox, seen, tally
        self.desks = {}
        self.plans = PLANS
        self._ticket_numbers = count(1)
        self.busy = set()
        # httpx's own queue costs the square of its length, and would stall every stand-in.
        self._webhooks_at_once = asyncio.Semaphore(40)
        self.failures = []  # of the people's own code, or answers that nobody should be given

    def chance(self, *about):
        return random.Random(f"{self.seed}{about}")

    def begin(self, work):
        self.busy.add(task := asyncio.create_task(work))
        task.add_done_callback(self._end)

    def _end(self, task):
        self.busy.discard(task)
        if not task.cancelled() and task.exception():
            self.failures.append(repr(task.exception()))

    async def visit(self, customer):
        if customer.has_order:  # the third asks for the first again
            for goods in (GOODS[0], GOODS[1], GOODS[0]):
                await self.write(customer, f"只退{goods}")
                await self.until_settled(customer)
        elif customer.wish == "question":
            text = self.chance("question", customer.id).choice(QUESTIONS)
            await self.write(customer, text.format(customer.number))
        elif customer.wish == "duplicate, asked twice at once":
            await asyncio.gather(self.write(customer, DUPLICATE), self.write(customer, DUPLICATE))
        else:
            await self.write(customer, ACTIONS.get(customer.wish, DUPLICATE))

    async def until_settled(self, customer):
        """Waits for the last word on their newest ticket."""
        replies = self.seen.tickets[customer.id][-1].replies
        while not any(checker.AWAITS_A_DECISION not in text for text in replies()):
            await asyncio.sleep(1)

    async def write(self, customer, text):
        if desk := self.desks.get(customer.channel):
            how = "signed_in" if desk.name == "chatwoot" else "mail"
            case = await desk.write(customer.email, text, how=how)
            ticket = checker.Ticket(f"{desk.name} {case.id}", lambda: case.replies)
        else:
            ticket = await self._write_by_webhook(customer, text)
        self.seen.tickets[customer.id].append(ticket)
        self.tally[f"tickets by {customer.channel}"] += 1

    async def _write_by_webhook(self, customer, text):
        system = self.sandbox.tickets
        name = f"T{next(self._ticket_numbers)}"
        data = {"ticket_id": name, "body": text, "requester": {"email": customer.email}}
        event = json.dumps({"type": "ticket.message", "data": data}).encode()
        await self._send(lambda: system.deliver(event, name), name)

        def replies():
            ticket = system.tickets.get(name)
            return [each["text"] for each in ticket.replies] if ticket else []

        return checker.Ticket(f"webhook {name}", replies)

    def send_later(self, send, name):
        self.begin(self._send(send, name))

    async def _send(self, send, name):
        """A webhook is sent until it is acknowledged, and some are sent twice."""

        async def after(delay):
            await asyncio.sleep(delay)
            while True:
                with suppress(CallFailed), network_faults("The product"):
                    async with self._webhooks_at_once:
                        answer = await send()
                    assert answer.status_code in (202, 503), answer.text
                    if answer.is_success:
                        return
                await asyncio.sleep(1)

        (delays,) = self.chance("webhook", name).choices([[0], [0, 0], [0, 2]], [7, 2, 1])
        self.tally["webhooks redelivered"] += len(delays) - 1
        await asyncio.gather(*map(after, delays))

    async def watch(self, platform):
        """Staff answer each card about a refund or an action as it comes."""
        messages, read = getattr(self.sandbox, platform).messages, 0
        while True:
            await asyncio.sleep(0.2)
            for message in islice(messages.values(), read, None):
                if {"批准", "已核对：已执行"} & set(message.buttons):
                    card = checker.Card.of(platform, message)
                    self.seen.cards[card.subject].append(card)
                    self.begin(self._decide(card))
                elif checker.PAYOUT_IS_CHECKED in message.buttons:  # a card of its own on WeCom
                    card = checker.Card.of(platform, message)._replace(is_a_query=True)
                    self.seen.cards[card.subject].append(card)
            read = len(messages)

    async def _decide(self, card):
        chance = self.chance("card", card.customer, len(self.seen.tickets[card.customer]))
        (plan,) = chance.choices(list(self.plans), self.plans.values())
        if plan == "leave" and self.seen.customers[card.customer].has_order:
            plan = "approve"  # its customer waits for each part before asking for the next
        presses = [("ou_lin", "批准")]  # who may not sign
        if plan in ("approve", "race"):
            presses += [(person, "批准") for person in ("ou_amy", "ou_amy", "ou_zhou", "ou_he")]
        if plan in ("reject", "race"):
            presses += [("ou_zhou", "驳回"), ("ou_he", "驳回")]
        while True:
            chance.shuffle(presses)
            await asyncio.gather(*(self._press(card, *each) for each in presses))
            if plan == "leave":
                return
            if card.outcome or "批准" not in card.message.buttons:
                break
            await asyncio.sleep(2)
        self.seen.decided.add(card.subject)
        if self.seen.customers[card.customer].wish == "MCP action":
            await self._check_the_crm_if_asked(card)

    async def _check_the_crm_if_asked(self, card):
        """On WeCom the question comes on a new card, which has its own turn here."""
        while self.seen.cards[card.subject][-1] is card and not card.outcome:
            await asyncio.sleep(2)
            is_done = any(each.customer == card.customer for each in self.seen.action_calls)
            await self._press(card, "ou_amy", "已核对：已执行" if is_done else "已核对：未执行")

    async def _press(self, card, person, action):
        label = next((each for each in card.message.buttons if each.startswith(action)), None)
        if label is None:
            return
        self.tally["clicks"] += 1
        if action == "批准":
            self.seen.approvals[card.subject].setdefault(person, time.monotonic())
        form = {"reason": "需再核实"} if action == "驳回" else None
        with suppress(*_CUT_OFF), network_faults("The product"):
            await self.sandbox.click(person, card.message, label, form)
