"""Keeps a burst out of the support group. What it turns away is folded into a bundle."""

from dataclasses import dataclass
from datetime import timedelta

from bot.clients.errors import TryLater
from bot.jobs.delivery.posting import Poster
from db.approvals import interactions, posted_cards
from db.bursts import arrivals
from db.bursts.arrivals import Arrival
from db.core.connection import Connection
from db.outbox.deliveries import Delivery
from db.outbox.payloads import Handover, Notice, Reply
from db.tickets.tickets import Ticket
from handlers.approvals.interaction_cards import InteractionSubject


@dataclass(frozen=True, slots=True)
class Gate:
    """Each attempt is judged anew, so what piles up in an outage is a burst too."""

    poster: Poster

    async def admits_card(self, interaction_id: str, ticket: Ticket | None) -> bool:
        """Only a routine hand-over or draft that has yet to be posted is ever folded."""
        async with self.poster.context.db.connection() as conn:
            card = await interactions.get(conn, interaction_id)
            if not (ticket and card and isinstance(card.content, Handover | Reply)):
                return True
            if card.content.is_urgent or await posted_cards.of(conn, card.id):
                return True
            arrival = await arrivals.record(conn, ticket.id, interaction_id=card.id)
            if arrival.state != "alone":
                return arrival.state == "asked_for"
            if (messages := self._messages_for(InteractionSubject(card, ticket))) > 1:
                await arrivals.count_as(conn, arrival, messages)
            return await self._admits(conn, arrival)

    async def admits_notice(
        self, delivery: Delivery, notice: Notice, ticket: Ticket | None
    ) -> bool:
        """Only routine news in a customer's ticket's thread is ever folded."""
        if notice.is_urgent or notice.to or ticket is None or ticket.began_with_staff:
            return True
        async with self.poster.context.db.connection() as conn:
            arrival = await arrivals.record(conn, ticket.id, outbox_id=delivery.id)
            return arrival.state == "alone" and await self._admits(conn, arrival)

    async def _admits(self, conn: Connection, arrival: Arrival) -> bool:
        # Ours is committed before we count, so two workers cannot both take the last place.
        most = self.poster.context.config().rates.group_messages_per_minute
        return not await arrivals.fold_if_over(conn, arrival, most, timedelta(minutes=1))

    def _messages_for(self, subject: InteractionSubject) -> int:
        try:
            platform = self.poster.platform(self.poster.place_of(subject).platform)
        except TryLater:  # posting will say so, after the robots have had their copy
            return 1
        return platform.messages_for(subject.card(self.poster.context))
