"""Where each kind of outgoing message goes, and in what form."""

from bot.clients.errors import Moderated, TryLater
from bot.jobs import helpdesks
from bot.jobs.delivery import robots
from bot.jobs.delivery.posting import group_of, post_about, show_prompt, show_refund
from bot.runtime.services import Services
from cards.wording import Phrasebook, mask_emails
from db.approvals import interactions
from db.outbox import deliveries
from db.outbox.deliveries import Delivery
from db.outbox.payloads import (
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
from db.tickets.tickets import Thread, Ticket
from handlers.http import access


async def send(services: Services, delivery: Delivery, ticket: Ticket | None) -> None:
    payload, key = delivery.payload, delivery.key.hex
    match payload:
        case RefundCard():
            await show_refund(services, payload.refund_id, key)
        case InteractionCard():
            await show_prompt(services, payload.prompt_id, ticket, key)
        case RobotNotice():
            await robots.send_waiting(services, payload.robot, delivery)
        case RefundPaid():
            if services.billing:
                await services.billing.send(payload, key)
        case SignInLink():
            await _send_link(services, payload, key)
        case Notice():
            await _notify(services, delivery, payload, ticket)
        case Reply() if ticket:
            await _reply(services, delivery, payload, ticket)
        case HelpdeskNote() if ticket:
            await helpdesks.note(services, delivery, payload, ticket)
        case Handover() if ticket:
            text = services.say("notice.note_handover", reason=payload.reason)
            await _note(services, delivery, ticket, HelpdeskNote(text=text, moves="to_people"))
            title = services.say("card_title.handover", ticket=ticket.label)
            await robots.copy(services, delivery, f"{title}\n{payload.reason}")
            async with services.db.connection() as conn:
                prompt_id = await interactions.open_prompt(conn, delivery.key, ticket.id, payload)
            await show_prompt(services, prompt_id, ticket, key)
        case _:
            raise TryLater(f"a {payload.kind} has lost its ticket")


async def _reply(services: Services, delivery: Delivery, reply: Reply, ticket: Ticket) -> None:
    """Every reply passes here, so this is where the bot is kept from speaking for itself."""
    needs_a_person = services.config().replies.mode == "draft" or ticket.taken_by
    if not (ticket.helpdesk or services.replies):
        notice = Notice(text=services.say("notice.please_forward", text=reply.text))
        async with services.db.transaction() as conn:
            await deliveries.add(conn, notice, cause=f"forward:{delivery.key}", ticket_id=ticket.id)
    elif needs_a_person and not reply.sent_by:
        await _hold(services, delivery, reply, ticket)
    elif services.replies and not ticket.helpdesk:
        await services.replies.send(ticket, reply, delivery.key.hex)
    elif not await helpdesks.reply(services, delivery, reply, ticket):
        await _hold(services, delivery, reply, ticket)


async def _hold(services: Services, delivery: Delivery, reply: Reply, ticket: Ticket) -> None:
    text = services.say("notice.note_draft", text=reply.text)
    await _note(services, delivery, ticket, HelpdeskNote(text=text))
    async with services.db.transaction() as conn:
        await interactions.hold_as_draft(conn, delivery.key, ticket.id, reply)


async def _note(services: Services, beside: Delivery, ticket: Ticket, note: HelpdeskNote) -> None:
    """What the support group is shown, for the agents who work in the helpdesk."""
    if ticket.helpdesk:
        async with services.db.transaction() as conn:
            await deliveries.add(conn, note, cause=f"note:{beside.key}", ticket_id=ticket.id)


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


async def _send_link(services: Services, link: SignInLink, key: str) -> None:
    person = services.config().person(link.platform, link.user_id)
    public_url = services.for_handlers.public_url
    if person and public_url:
        async with services.db.transaction() as conn:
            url = await access.sign_in_link(conn, public_url, person)
        text = Phrasebook(link.language)("command.link", url=url)
        await services.chat(link.platform).post(
            Thread(link.platform, f"user:{link.user_id}"), text, key
        )
