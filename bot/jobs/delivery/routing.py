"""Where each kind of outgoing message goes, and in what form."""

from collections.abc import Callable
from dataclasses import dataclass

from bot.clients.errors import Moderated, TryLater
from bot.clients.webhooks import BillingWebhook, ReplyWebhook
from bot.jobs.delivery import files
from bot.jobs.delivery.gate import Gate
from bot.jobs.delivery.posting import Poster
from bot.jobs.delivery.robots import RobotNews
from bot.jobs.helpdesks import HelpdeskSync
from cards.wording import mask_emails
from db.approvals import handovers, interactions
from db.core.connection import Database
from db.outbox import deliveries
from db.outbox.deliveries import Delivery
from db.outbox.payloads import (
    ActionCard,
    BurstCard,
    FileMessage,
    Handover,
    HelpdeskNote,
    InteractionCard,
    Notice,
    RefundCard,
    RefundPaid,
    Reply,
    RobotNotice,
    SignInLink,
)
from db.tickets import tickets
from db.tickets.tickets import Thread, Ticket
from handlers.settings import Config


@dataclass(frozen=True, slots=True)
class Router:
    db: Database
    config: Callable[[], Config]
    poster: Poster
    gate: Gate
    robots: RobotNews
    helpdesks: HelpdeskSync
    replies: ReplyWebhook | None
    billing: BillingWebhook | None

    async def send(self, delivery: Delivery, ticket: Ticket | None) -> None:
        payload, key = delivery.payload, delivery.key.hex
        match payload:
            case RefundCard() | ActionCard():
                await self.poster.show(payload.subject_id, key)
            case InteractionCard():
                if payload.to or await self.gate.admits_card(payload.subject_id, ticket):
                    await self.poster.show(payload.subject_id, key, payload.to)
            case BurstCard():
                await self.robots.tell_of_bundle(payload.subject_id)
                await self.poster.show(payload.subject_id, key, payload.to)
            case FileMessage():
                await files.send(self.poster, payload, key)
            case RobotNotice():
                await self.robots.send_waiting(payload.robot, delivery)
            case RefundPaid():
                if self.billing:
                    await self.billing.send(payload, key)
            case SignInLink():
                await self.poster.send_link(payload, key)
            case Notice():
                await self._notify(delivery, payload, ticket)
            case Reply() if ticket:
                await self._reply(delivery, payload, ticket)
            case HelpdeskNote() if ticket:
                await self.helpdesks.note(delivery, payload, ticket)
            case Handover() if ticket:
                await self._hand_over(delivery, payload, ticket)
            case _:
                raise TryLater(f"a {payload.kind} has lost its ticket")

    async def _hand_over(self, delivery: Delivery, handover: Handover, ticket: Ticket) -> None:
        say = self.config().say
        text = say("notice.note_handover", reason=handover.reason)
        await self._note(delivery, ticket, HelpdeskNote(text=text, moves="to_people"))
        if self._needs_a_person(ticket):
            handover = handover.model_copy(update={"is_told_in_a_draft": True})
        async with self.db.transaction() as conn:
            interaction_id = await handovers.open_card(conn, delivery.key, ticket.id, handover)
        if await self.gate.admits_card(interaction_id, ticket):
            title = say("card_title.handover", ticket=ticket.label)
            await self.robots.copy(delivery, f"{title}\n{handover.reason}")
            await self.poster.show(interaction_id, delivery.key.hex)

    def _needs_a_person(self, ticket: Ticket) -> bool:
        return self.config().replies.mode == "draft" or bool(ticket.taken_by)

    async def _reply(self, delivery: Delivery, reply: Reply, ticket: Ticket) -> None:
        """Every reply passes here, so this is where the bot is kept from speaking for itself."""
        if not (ticket.is_on_a_helpdesk or self.replies):
            text = self.config().say("notice.please_forward", text=reply.text)
            notice = Notice(text=text, is_a_copy=True, is_asked_for=reply.is_urgent)
            async with self.db.transaction() as conn:
                await deliveries.add(
                    conn, notice, cause=f"forward:{delivery.key}", ticket_id=ticket.id
                )
                await tickets.set_resolution(conn, ticket.id, "person")
        elif self._needs_a_person(ticket) and not reply.sent_by:
            await self._hold(delivery, reply, ticket)
        elif self.replies and not ticket.is_on_a_helpdesk:
            await self.replies.send(ticket, reply, delivery.key.hex)
            async with self.db.connection() as conn:
                await deliveries.mark_reached(conn, reply, ticket)
        elif not await self.helpdesks.reply(delivery, reply, ticket):
            await self._hold(delivery, reply, ticket)

    async def _hold(self, delivery: Delivery, reply: Reply, ticket: Ticket) -> None:
        text = self.config().say("notice.note_draft", text=reply.text)
        await self._note(delivery, ticket, HelpdeskNote(text=text))
        async with self.db.transaction() as conn:
            await interactions.hold_as_draft(conn, delivery.key, ticket.id, reply)

    async def _note(self, beside: Delivery, ticket: Ticket, note: HelpdeskNote) -> None:
        """What the support group is shown, for the agents who work in the helpdesk."""
        if ticket.is_on_a_helpdesk:
            async with self.db.transaction() as conn:
                await deliveries.add(conn, note, cause=f"note:{beside.key}", ticket_id=ticket.id)

    async def _notify(self, delivery: Delivery, notice: Notice, ticket: Ticket | None) -> None:
        say, config = self.config().say, self.config()

        def labelled(text: str) -> str:
            return say("notice.about_ticket", ticket=ticket.label, text=text) if ticket else text

        is_admitted = await self.gate.admits_notice(delivery, notice, ticket)
        if notice.for_robots or (notice.reports_failure and is_admitted):
            await self.robots.copy(delivery, labelled(notice.text))
        if not is_admitted:
            return
        thread = notice.to if isinstance(notice.to, Thread) else None
        in_thread = notice.to is None and ticket and ticket.thread
        to = (
            thread
            or in_thread
            or self.poster.group_of(notice.to if isinstance(notice.to, str) else "support")
        )
        called = (
            each.ids.get(to.platform) for each in config.people if each.name in notice.calls_on
        )
        calls_on = list(filter(None, called))
        key = delivery.key.hex

        async def post(text: str) -> None:
            alone = mask_emails(labelled(text))
            if not (ticket and in_thread):
                await self.poster.post_about(ticket, to, alone, key, calls_on, notice.to is None)
                return
            platform = self.poster.platform(to.platform)
            posted = await platform.post_in_thread(to, mask_emails(text), alone, key, calls_on)
            async with self.db.connection() as conn:
                await tickets.link(
                    conn, ticket.id, to.platform, posted.message_id, posted.quoted_as
                )

        try:
            await post(notice.text)
        except Moderated:
            await post(say("notice.moderated"))
