"""The main job, played in the terminal. Every step is checked against what the stand-ins saw."""

import asyncio
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from textwrap import indent
from typing import TypeVar

from rich.console import Console
from rich.panel import Panel
from rich.text import Text

from bot.sandbox.back_office import SandboxTicket
from bot.sandbox.chat import ChatMessage
from bot.sandbox.examples import EXAMPLES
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
    ticket = await sandbox.tickets.write(*EXAMPLES["duplicate"])
    cards = await eventually(lambda: sandbox.finance, "the card")
    await eventually(lambda: ticket.replies and sandbox.support, "the first reply")
    return ticket, cards[0]


async def play(sandbox: Sandbox) -> bool:
    console = Console(highlight=False, markup=False)
    try:
        await _one_refund(sandbox, console)
        await _a_conversation(sandbox, console)
    except StepFailed as failure:
        console.print(f"✕ {failure}", style="bold red")
        return False
    console.print("\nEvery step held. Run it without --play to click for yourself.", style="green")
    return True


def _step(console: Console, title: str, holds: object, lines: Sequence[object] = ()) -> None:
    if not holds:
        raise StepFailed(f"This did not happen: {title}")
    console.print(f"✓ {title}", style="bold")
    for line in lines:
        console.print(indent(str(line), "    "), soft_wrap=True)


async def _one_refund(sandbox: Sandbox, console: Console) -> None:
    step = partial(_step, console)
    payouts = sandbox.billing.payouts
    ticket, card = await open_first_ticket(sandbox)
    step(
        "A customer writes in, through the signed webhook", ticket.posts, [ticket.posts[0]["text"]]
    )
    reply = ticket.replies[0]
    step("They hear that it is under review", reply["refund_state"] == "pending", [reply["text"]])
    step("Finance gets a signed card, and the graph pauses", card.buttons and not payouts)
    console.print(_panel(card))

    approve = next(iter(card.buttons))
    toast = await sandbox.click("ou_lin", card, approve)
    step("小林, from support, is refused", toast["type"] == "error" and card.buttons)
    toast = await sandbox.click("ou_amy", _forged(card), approve)
    step("So is a button whose token was altered", toast["type"] == "error" and card.buttons)
    toast = await sandbox.click("ou_amy", card, approve)
    step("Amy, from finance, approves", toast["type"] == "success" and not card.buttons)
    approved = card.text

    await eventually(lambda: len(ticket.replies) > 1, "the outcome")
    paid = _payouts(sandbox)
    step("The billing system pays, once", paid == ["39.00 CNY for INV-202609-0009"], paid)
    reply = ticket.replies[1]
    step(
        "The graph resumes and tells the customer", reply["refund_state"] == "paid", [reply["text"]]
    )
    told = await eventually(lambda: sandbox.support[1:], "the support thread")
    step("The support group is told", "INV-202609-0009" in told[0].text, [told[0].text])
    await eventually(lambda: card.text != approved, "the card's update")
    console.print(_panel(card))


async def _a_conversation(sandbox: Sandbox, console: Console) -> None:
    email, opening = EXAMPLES["which"]
    console.print("\nAnother customer, who has two plans, takes longer to decide.")
    ticket = await sandbox.tickets.write(email, opening)

    async def hear(title: str, outcome: str, fact: str) -> None:
        await eventually(lambda: "outcome" in ticket.posts[-1], "the reply")
        said, reply = ticket.posts[-2:]
        holds = reply["outcome"] == outcome and fact in reply["text"]
        _step(console, title, holds, [f"> {said['text']}", reply["text"]])

    await hear("The bot asks which one", "asked", "INV-202610-0026")
    for text, *expected in _CONVERSATION:
        await sandbox.tickets.write(email, text, ticket.id)
        await hear(*expected)

    await eventually(lambda: sandbox.finance[2:] and not sandbox.finance[1].buttons, "the cards")
    _, old, new = sandbox.finance
    _step(console, "The first card is void, and a new one shows both amounts", "374" in new.text)
    console.print(_panel(old), _panel(new))
    await sandbox.click("ou_amy", new, next(iter(new.buttons)))
    await eventually(lambda: ticket.replies[-1]["refund_state"] == "paid", "the outcome")
    paid = _payouts(sandbox)[1:]
    holds = paid == ["300.00 CNY for INV-202610-0026"]
    _step(console, "Amy approves, and the lower amount is paid", holds, paid)


def _payouts(sandbox: Sandbox) -> list[str]:
    payouts = sandbox.billing.payouts.values()
    return [f"{each['amount']} {each['currency']} for {each['invoice_id']}" for each in payouts]


def _forged(card: ChatMessage) -> ChatMessage:
    """The same card, with a later expiry written into its tokens."""
    altered = re.sub(r"(?<=_1_)\d{10}(?=_)", "9999999999", json.dumps(card.content))
    return replace(card, content=json.loads(altered))


def _panel(card: ChatMessage) -> Panel:
    title, *lines = card.text.replace("**", "").split("\n")
    before_buttons = takewhile(lambda line: line not in card.buttons, filter(None, lines))
    body = Text("\n".join(before_buttons))
    if card.buttons:
        body.append("\n" + "  ".join(f"[ {label} ]" for label in card.buttons), "bold")
    colour = "yellow" if card.buttons else "green"
    return Panel(body, title=Text(title), title_align="left", border_style=colour, width=88)
