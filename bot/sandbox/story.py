"""Each sample's story, played in the terminal and checked against what the stand-ins saw."""

import asyncio
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from textwrap import indent
from typing import TypeVar

from rich.console import Console
from rich.panel import Panel
from rich.text import Text

from bot.sandbox.back_office import SandboxTicket
from bot.sandbox.chat import ChatMessage
from bot.sandbox.wecom.organisation import WeComMessage
from bot.sandbox.world import Sandbox

Found = TypeVar("Found")

# What the customer writes, what should follow, and the outcome and a fact of the reply.
_CONVERSATION = [
    ("等下，专业版能建几个账套？", "A digression is answered", "answered", "账套"),
    ("便宜的那个", "Our question is still open", "proposed", "374"),
    ("算了", "“Never mind” withdraws nothing", "asked", "撤回"),
    ("不撤，退我300就行", "A lower amount replaces the request", "proposed", "300"),
]


class StepFailed(Exception):
    pass


async def eventually(look: Callable[[], Found], what: str, seconds: float = 30) -> Found:
    for _ in range(int(seconds / 0.02)):
        if found := look():
            return found
        await asyncio.sleep(0.02)
    raise StepFailed(f"Still waiting for {what} after {seconds:.0f} s.")


async def open_first_ticket(sandbox: Sandbox) -> tuple[SandboxTicket, ChatMessage]:
    ticket = await sandbox.tickets.write(*next(iter(sandbox.sample.examples.values())))
    cards = await eventually(lambda: _cards(sandbox), "the card")
    await eventually(lambda: ticket.replies and sandbox.support, "the first reply")
    return ticket, cards[0]


async def play(sandbox: Sandbox) -> bool:
    console = Console(highlight=False, markup=False)
    story = {"saas": _saas, "shop": _shop, "gym": _gym}[sandbox.sample.name]
    try:
        await story(_Stage(sandbox, console))
    except StepFailed as failure:
        console.print(f"✕ {failure}", style="bold red")
        return False
    console.print("\nEvery step held. Run it without --play to click for yourself.", style="green")
    return True


@dataclass(frozen=True)
class _Stage:
    """The steps that the stories share."""

    sandbox: Sandbox
    console: Console

    def step(self, title: str, holds: object, lines: Sequence[object] = ()) -> None:
        if not holds:
            raise StepFailed(f"This did not happen: {title}")
        self.console.print(f"✓ {title}", style="bold")
        for line in lines:
            self.console.print(indent(str(line), "    "), soft_wrap=True)

    async def write(self, example: str) -> SandboxTicket:
        return await self.sandbox.tickets.write(*self.sandbox.sample.examples[example])

    async def hear(self, ticket: SandboxTicket, title: str, outcome: str, fact: str) -> None:
        await eventually(lambda: "outcome" in ticket.posts[-1], "the reply")
        said, reply = ticket.posts[-2:]
        holds = reply["outcome"] == outcome and fact in reply["text"]
        self.step(title, holds, [f"> {said['text']}", reply["text"]])

    async def request_refund(self) -> tuple[SandboxTicket, ChatMessage]:
        ticket, card = await open_first_ticket(self.sandbox)
        said, reply = ticket.posts[:2]
        title = f"A customer, {ticket.sender}, writes in through the signed webhook"
        self.step(title, said, [said["text"]])
        is_pending = reply["refund_state"] == "pending"
        self.step("They hear that it is under review", is_pending, [reply["text"]])
        is_paused = card.buttons and not self.sandbox.billing.payouts
        self.step("Finance gets a signed card, and the graph pauses", is_paused)
        self.console.print(_panel(card))
        return ticket, card

    async def approve(self, card: ChatMessage) -> None:
        click, approve = self.sandbox.click, next(iter(card.buttons))
        toast = await click("ou_lin", card, approve)
        self.step("小林, from support, is refused", toast["type"] == "error" and card.buttons)
        toast = await click("ou_amy", _forged(card), approve)
        self.step(
            "So is a button whose token was altered", toast["type"] == "error" and card.buttons
        )
        toast = await click("ou_amy", card, approve)
        is_approved = toast["type"] == "success" and approve not in card.buttons
        self.step("Amy, from finance, approves", is_approved)

    async def see_paid(
        self, ticket: SandboxTicket, card: ChatMessage, amount: str, charge_id: str
    ) -> None:
        await eventually(lambda: ticket.replies[-1]["refund_state"] == "paid", "the outcome")
        paid = _payouts(self.sandbox)
        self.step("The billing system pays, once", paid == [f"{amount} CNY for {charge_id}"], paid)
        reply = ticket.replies[-1]["text"]
        self.step("The graph resumes and tells the customer", amount in reply, [reply])
        await eventually(lambda: any(map(_says_paid, self.sandbox.support)), "the support thread")
        told = next(filter(_says_paid, self.sandbox.support)).text
        self.step("The support group is told", charge_id in told, [told])
        await eventually(lambda: _says_paid(card), "the card's update")
        self.console.print(_panel(card))


async def _saas(stage: _Stage) -> None:
    sandbox = stage.sandbox
    ticket, card = await stage.request_refund()
    await stage.approve(card)
    await stage.see_paid(ticket, card, "39.00", "INV-202609-0009")

    stage.console.print("\nAnother customer, who has two plans, takes longer to decide.")
    ticket = await stage.write("which")
    await stage.hear(ticket, "The bot asks which one", "asked", "INV-202610-0026")
    for text, *expected in _CONVERSATION:
        await sandbox.tickets.write(ticket.sender, text, ticket.id)
        await stage.hear(ticket, *expected)

    await eventually(lambda: _cards(sandbox)[2:], "the new card")
    _, old, new = _cards(sandbox)
    await eventually(lambda: re.match("已撤回|Withdrawn", old.text), "the end of the first")
    stage.step("The first card is void, and a new one shows both amounts", "374" in new.text)
    stage.console.print(_panel(old), _panel(new))
    await sandbox.click("ou_amy", new, next(iter(new.buttons)))
    await eventually(lambda: ticket.replies[-1]["refund_state"] == "paid", "the outcome")
    paid = _payouts(sandbox)[1:]
    holds = paid == ["300.00 CNY for INV-202610-0026"]
    stage.step("Amy approves, and the lower amount is paid", holds, paid)

    stage.console.print("\nA third customer wants something other than money.")
    await _cancel_renewal(stage)


async def _cancel_renewal(stage: _Stage) -> None:
    sandbox, earlier = stage.sandbox, len(_cards(stage.sandbox))
    ticket = await stage.write("renewal")
    (card,) = await eventually(lambda: _cards(sandbox)[earlier:], "the action's card")
    await eventually(lambda: ticket.replies, "the first reply")
    said, reply = ticket.posts[:2]
    is_waiting = card.buttons and not sandbox.billing.actions
    title = "An action from the configuration waits behind the same kind of card"
    stage.step(title, is_waiting, [f"> {said['text']}", reply["text"]])
    stage.console.print(_panel(card))

    await sandbox.click("ou_amy", card, next(iter(card.buttons)))
    (outcome,) = await eventually(lambda: ticket.replies[1:], "the outcome")
    is_done = len(sandbox.billing.actions) == 1
    stage.step(
        "Amy approves, and the billing system cancels the renewal", is_done, [outcome["text"]]
    )


async def _shop(stage: _Stage) -> None:
    sandbox = stage.sandbox
    ticket, card = await stage.request_refund()
    is_one_line = "马克杯" in card.text and "¥2.55" in card.text
    stage.step("It is for one line of three, less that line's share of the discount", is_one_line)
    await stage.approve(card)

    (question,) = await eventually(
        lambda: [each for each in sandbox.support if each.buttons], "the card about the goods"
    )
    await eventually(lambda: ticket.replies[1:], "the request to send the goods")
    is_waiting = not sandbox.billing.payouts
    stage.step("Nothing is paid until the mug is back", is_waiting, [ticket.replies[1]["text"]])
    stage.console.print(_panel(question))
    toast = await sandbox.click("ou_lin", question, next(iter(question.buttons)))
    stage.step("小林, from support, confirms that it has arrived", toast["type"] == "success")
    await stage.see_paid(ticket, card, "36.45", "HM26100601")

    stage.console.print("\nTwo more customers write in.")
    ticket = await stage.write("parcel")
    await stage.hear(ticket, "A parcel is looked up in the books", "answered", "JD730155562954")
    ticket = await stage.write("declined")
    await stage.hear(ticket, "The shop's own rule declines fresh food", "declined", "生鲜")


async def _gym(stage: _Stage) -> None:
    ticket, card = await stage.request_refund()
    arithmetic = [line for line in card.text.split("\n") if "= ¥500.00" in line]
    stage.step("The three lessons taken are deducted at the list price", arithmetic)
    await stage.approve(card)
    await stage.see_paid(ticket, card, "500.00", "YD-202608-002")

    stage.console.print("\nTwo more members write in.")
    ticket = await stage.write("lessons_left")
    await stage.hear(ticket, "Lessons left are counted from the books", "answered", "19")
    ticket = await stage.write("declined")
    await stage.hear(ticket, "The gym's own rule declines an expired package", "declined", "过期")


def _cards(sandbox: Sandbox) -> list[ChatMessage]:
    return [message for message in sandbox.finance if message.is_card]


def _says_paid(message: ChatMessage) -> bool:
    return bool(re.search(r"已退款|已支付|Refunded|has been paid", message.text))


def _payouts(sandbox: Sandbox) -> list[str]:
    payouts = sandbox.billing.payouts.values()
    return [f"{each['amount']} {each['currency']} for {each['invoice_id']}" for each in payouts]


def _forged(card: ChatMessage) -> ChatMessage:
    """The same card, with a later expiry written into its tokens."""
    altered = re.sub(r"(?<=_1_)\d{10}(?=_)", "9999999999", json.dumps(card.content))
    return replace(card, content=json.loads(altered))


def _panel(card: ChatMessage) -> Panel:
    card = card.latest
    lines = card.text.replace("**", "").split("\n")
    # On WeCom, a card repeats a part of the message before it.
    title, *lines = dict.fromkeys(lines) if isinstance(card, WeComMessage) else lines
    before_buttons = takewhile(lambda line: line not in card.buttons, filter(None, lines))
    body = Text("\n".join(before_buttons))
    if card.buttons:
        body.append("\n" + "  ".join(f"[ {label} ]" for label in card.buttons), "bold")
    colour = "yellow" if card.buttons else "green"
    return Panel(body, title=Text(title), title_align="left", border_style=colour, width=88)
