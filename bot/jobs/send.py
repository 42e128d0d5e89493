"""Where each kind of outgoing message goes, and in what form."""

from bot.clients.errors import Moderated, TryLater
from bot.jobs import robots
from bot.jobs.show import group_of, post_about, show_prompt, show_refund
from bot.services import Services
from cards.wording import mask_emails
from db import outbox, prompts, tickets
from db.outbox import Delivery
from db.outgoing import Handover, Notice, PromptCard, RefundCard, RefundPaid, Reply, RobotNotice
from db.records import Thread, Ticket


async def send(services: Services, delivery: Delivery) -> None:
    payload, key, ticket = delivery.payload, delivery.key.hex, None
    if delivery.ticket_id:
        async with services.db.connection() as conn:
            ticket = await tickets.ticket(conn, delivery.ticket_id)
    match payload:
        case RefundCard():
            await show_refund(services, payload.refund_id, key)
        case PromptCard():
            await show_prompt(services, payload.prompt_id, ticket, key)
        case RobotNotice():
            await robots.send_waiting(services, payload.robot, delivery)
        case RefundPaid():
            if services.billing:
                await services.billing.send(payload, key)
        case Notice():
            await _notify(services, delivery, payload, ticket)
        case Reply() if ticket:
            await _reply(services, delivery, payload, ticket)
        case Handover() if ticket:
            title = services.say("card_title.handover", ticket=ticket.label)
            await robots.copy(services, delivery, f"{title}\n{payload.reason}")
            async with services.db.connection() as conn:
                prompt_id = await prompts.open_prompt(conn, delivery.key, ticket.id, payload)
            await show_prompt(services, prompt_id, ticket, key)
        case _:
            raise TryLater(f"a {payload.kind} has lost its ticket")


async def _reply(services: Services, delivery: Delivery, reply: Reply, ticket: Ticket) -> None:
    """Every reply passes here, so this is where the bot is kept from speaking for itself."""
    needs_a_person = services.config().replies.mode == "draft" or ticket.taken_by
    if services.replies and (reply.sent_by or not needs_a_person):
        await services.replies.send(ticket, reply, delivery.key.hex)
        return
    async with services.db.transaction() as conn:
        if services.replies:
            await prompts.hold_as_draft(conn, delivery.key, ticket.id, reply)
        else:
            notice = Notice(text=services.say("notice.please_forward", text=reply.text))
            await outbox.add(conn, notice, cause=f"forward:{delivery.key}", ticket_id=ticket.id)


async def _notify(
    services: Services, delivery: Delivery, notice: Notice, ticket: Ticket | None
) -> None:
    say, config = services.say, services.config()

    def labelled(text: str) -> str:
        return say("notice.about_ticket", ticket=ticket.label, text=text) if ticket else text

    if notice.for_robots or notice.reports_failure:
        await robots.copy(services, delivery, labelled(notice.text))
    thread = notice.to if isinstance(notice.to, Thread) else None
    in_thread = notice.to is None and ticket and ticket.thread
    to = (
        thread
        or in_thread
        or group_of(services, "finance" if notice.to == "finance" else "support")
    )
    called = (getattr(each, to.platform) for each in config.people if each.name in notice.calls_on)
    calls_on = list(filter(None, called))
    # Only Feishu shows a thread as one; anywhere else a line has to say which ticket it is about.
    text = notice.text if in_thread and to.platform == "feishu" else labelled(notice.text)

    begins_thread = notice.to is None
    try:
        await post_about(
            services, ticket, to, mask_emails(text), delivery.key.hex, calls_on, begins_thread
        )
    except Moderated:
        text = mask_emails(labelled(say("notice.moderated")))
        await post_about(services, ticket, to, text, delivery.key.hex, calls_on, begins_thread)
