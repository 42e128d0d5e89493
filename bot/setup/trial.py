"""The last step: a signed card, which shows that an approver's click reaches us and is known."""

import asyncio
from uuid import uuid4

from bot.clients.errors import CallFailed
from bot.jobs.delivery.posting import Poster
from bot.setup import files
from bot.setup.chat import WAIT_SECONDS, Chat, ChatApp
from bot.setup.people import people_on
from bot.setup.terminal import Terminal
from db.approvals import interactions
from db.approvals.interactions import SetupTest
from db.tickets.tickets import Thread


async def try_a_card(terminal: Terminal, app: ChatApp) -> bool:
    """Whether an approver clicked it."""
    config = files.config()
    approvers = [each.name for each in people_on(app.name) if config.is_approver(each)]
    group = config.group_for("finance")
    if not approvers or group is None or group.platform != app.name:
        terminal.warn("no_approver")
        return False
    if not await terminal.confirm("send_card", default=True):
        return False
    async with app.connected() as chat:
        while True:
            try:
                test_id = await _post(chat, Thread(app.name, group.chat_id))
            except CallFailed as failure:
                terminal.warn("cannot_post", cause=failure)
            else:
                terminal.tell("click_card", names=terminal.say.listing(approvers))
                clicker = await terminal.unless_enter(_clicker(chat, test_id), "enter_if_no_click")
                if clicker in approvers:
                    terminal.done("clicked", name=clicker)
                    return True
                if clicker:
                    terminal.warn("not_an_approver", name=clicker)
                else:
                    terminal.warn("no_click", advice=chat.platform.if_no_click)
            if not await terminal.confirm("send_another", default=True):
                return False


async def _post(chat: Chat, to: Thread) -> str:
    key = uuid4()
    async with chat.context.db.connection() as conn:
        test_id = await interactions.open_once(conn, key, None, SetupTest())
    await Poster(chat.context, {to.platform: chat.platform}).show(test_id, key.hex, to)
    return test_id


async def _clicker(chat: Chat, test_id: str) -> str | None:
    """Their name, or their account if they are not listed."""
    for _ in range(WAIT_SECONDS * 5):
        await asyncio.sleep(0.2)
        async with chat.context.db.connection() as conn:
            test = await interactions.get(conn, test_id)
        if test and test.closed_by:
            await asyncio.sleep(0.5)  # so that the click is answered before we disconnect
            return test.closed_by
    return None
