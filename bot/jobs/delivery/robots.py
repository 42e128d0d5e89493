"""News for the send-only robots. What piles up behind a rate limit leaves as one message."""

from bot.clients.chat.platform import Pace
from bot.clients.errors import Moderated, Refused
from bot.runtime.services import Services
from cards.wording import cut_to_bytes, mask_emails
from db.outbox import deliveries
from db.outbox.deliveries import Delivery
from db.outbox.payloads import RobotNotice


async def copy(services: Services, original: Delivery, text: str) -> None:
    for name in services.robots:
        async with services.db.transaction() as conn:
            notice = RobotNotice(robot=name, text=mask_emails(text))
            await deliveries.add(conn, notice, cause=f"{name}:{original.key}", ticket_id=None)


async def send_waiting(services: Services, name: str, first: Delivery) -> None:
    robot = services.robots.get(name)
    if robot is None:
        raise Refused(f"the {name} robot is no longer set up")
    await Pace(services.db).wait(f"robot:{name}:minute", robot.most_a_minute, seconds=60)
    await Pace(services.db).wait(f"robot:{name}:second", most=4, seconds=1)
    async with services.db.connection() as conn:
        waiting = await deliveries.waiting_for_robot(conn, name)

    # A repeat under the same key may be dropped as one, so it must not carry anything new.
    may_have_arrived = first.last_error is not None and "rate limit" not in first.last_error
    texts: list[str] = []
    merged = []
    for each in [
        first,
        *(other for other in waiting if other.id != first.id and not may_have_arrived),
    ]:
        if isinstance(each.payload, RobotNotice):
            text = cut_to_bytes(each.payload.text, robot.most_bytes)
            if len("\n\n".join([*texts, text]).encode()) > robot.most_bytes:
                break
            texts.append(text)
            merged.append(each)
    try:
        await robot.send("\n\n".join(texts), first.key.hex)
    except Moderated:
        await robot.send(services.say("notice.moderated"), first.key.hex)
    async with services.db.transaction() as conn:
        for each in merged[1:]:
            await deliveries.mark_sent(conn, each)
