"""News for the send-only robots. What piles up behind a rate limit leaves as one message."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from bot.clients.chat.rate_limit import RateLimiter
from bot.clients.chat.robots import Robot
from bot.clients.errors import Moderated, Refused
from cards.burst import bundle_title
from cards.wording import cut_to_bytes, mask_emails
from db.bursts import bundles
from db.core.connection import Database
from db.outbox import deliveries
from db.outbox.deliveries import Delivery
from db.outbox.payloads import RobotNotice
from handlers.settings import Config


@dataclass(frozen=True, slots=True)
class RobotNews:
    db: Database
    config: Callable[[], Config]
    robots: Mapping[str, Robot]

    async def copy(self, original: Delivery, text: str) -> None:
        await self._queue(text, str(original.key))

    async def tell_of_bundle(self, subject_id: str) -> None:
        """A robot's message cannot be updated, so it is told again at 10, 100, 1,000 … tickets."""
        async with self.db.connection() as conn:
            if not (self.robots and (bundle := await bundles.get(conn, subject_id))):
                return
            contents = await bundles.contents(conn, bundle, examples=0)
        if contents.tickets:
            title = bundle_title(bundle, contents, self.config().say)
            await self._queue(title, f"{bundle.id}:{len(str(contents.tickets))}")

    async def _queue(self, text: str, cause: str) -> None:
        for name in self.robots:
            async with self.db.transaction() as conn:
                notice = RobotNotice(robot=name, text=mask_emails(text))
                await deliveries.add(conn, notice, cause=f"{name}:{cause}", ticket_id=None)

    async def send_waiting(self, name: str, first: Delivery) -> None:
        robot = self.robots.get(name)
        if robot is None:
            raise Refused(f"the {name} robot is no longer set up")
        # In this order, so that being turned away never spends one of the minute's few turns.
        await RateLimiter(self.db).wait(f"robot:{name}:second", most=4, seconds=1)
        await RateLimiter(self.db).wait(f"robot:{name}:minute", robot.most_a_minute, seconds=60)
        async with self.db.connection() as conn:
            waiting = await deliveries.waiting_for_robot(conn, name)

        # A repeat under the same key may be dropped as one, so it must not carry anything new.
        may_have_arrived = first.last_error is not None
        texts: list[str] = []
        merged = []
        others = [] if may_have_arrived else [other for other in waiting if other.id != first.id]
        for each in [first, *others]:
            if isinstance(each.payload, RobotNotice):
                text = cut_to_bytes(each.payload.text, robot.most_bytes)
                if len("\n\n".join([*texts, text]).encode()) > robot.most_bytes:
                    break
                texts.append(text)
                merged.append(each)
        try:
            await robot.send("\n\n".join(texts), first.key.hex)
        except Moderated:
            await robot.send(self.config().say("notice.moderated"), first.key.hex)
        async with self.db.transaction() as conn:
            for each in merged[1:]:
                await deliveries.mark_sent(conn, [each.id])
