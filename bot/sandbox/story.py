"""The main job, played in the terminal. Every step is checked against what the stand-ins saw."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.panel import Panel
from rich.text import Text

from bot.sandbox.back_office import SandboxTicket
from bot.sandbox.examples import EXAMPLES
from bot.sandbox.feishu.card_rules import tagged
from bot.sandbox.feishu.tenant import ChatMessage
from bot.sandbox.world import Sandbox

Found = TypeVar("Found")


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
        await _play(sandbox, console)
    except StepFailed as failure:
        console.print(f"✕ {failure}", style="bold red")
        return False
    console.print("\nEvery step held. Run it without --play to click for yourself.", style="green")
    return True


async def _play(sandbox: Sandbox, console: Console) -> None:
    def step(title: str, holds: object, lines: Sequence[object] = ()) -> None:
        if not holds:
            raise StepFailed(f"This did not happen: {title}")
        console.print(f"✓ {title}", style="bold")
        for line in lines:
            console.print(f"    {line}")

    people, payouts = sandbox.people, sandbox.billing.payouts
    ticket, card = await open_first_ticket(sandbox)
    step(
        "A customer writes in, through the signed webhook", ticket.posts, [ticket.posts[0]["text"]]
    )
    reply = ticket.replies[0]
    step("They hear that it is under review", reply["refund_state"] == "pending", [reply["text"]])
    step("Finance gets a signed card, and the graph pauses", len(card.buttons) == 2 and not payouts)
    console.print(_panel(card))

    approve = next(iter(card.buttons))
    toast = await people.click("ou_lin", card, approve)
    step(
        "小林, from support, is refused",
        toast["type"] == "error" and card.buttons,
        [toast["content"]],
    )
    toast = await people.act("ou_amy", card, {"tag": "button", "value": {"token": _forged(card)}})
    step("So is a forged button", toast["type"] == "error" and card.buttons, [toast["content"]])
    toast = await people.click("ou_amy", card, approve)
    step("Amy, from finance, approves", toast["type"] == "success" and not card.buttons)

    await eventually(lambda: len(ticket.replies) > 1, "the outcome")
    paid = [
        f"{each['amount']} {each['currency']} for {each['invoice_id']}" for each in payouts.values()
    ]
    step("The billing system pays, once", paid == ["39.00 CNY for INV-202609-0009"], paid)
    reply = ticket.replies[1]
    step(
        "The graph resumes and tells the customer", reply["refund_state"] == "paid", [reply["text"]]
    )
    told = await eventually(lambda: sandbox.support[1:], "the support thread")
    step("The support thread is told", told[0].root_id == sandbox.support[0].id, [told[0].text])
    await eventually(lambda: card.content["header"]["template"] == "green", "the card's update")
    console.print(_panel(card))


def _forged(card: ChatMessage) -> str:
    token: str = next(iter(card.buttons.values()))["behaviors"][0]["value"]["token"]
    return token[:-1] + ("1" if token.endswith("0") else "0")


def _panel(card: ChatMessage) -> Panel:
    header, body = card.content["header"], Text()
    for element in tagged(card.content["body"]):
        if element["tag"] == "div":
            text = element["text"]
            body.append(text["content"] + "\n", "dim" if "text_size" in text else "")
    body.append("  ".join(f"[ {label} ]" for label in card.buttons), "bold")
    body.rstrip()
    title = Text(f"{header['title']['content']} · {header['subtitle']['content']}")
    colour = "green" if header["template"] == "green" else "yellow"
    return Panel(body, title=title, title_align="left", border_style=colour, width=88)
