"""Commands that change something."""

import re

from db.approvals import interactions
from db.approvals.offers import Note
from db.outbox import deliveries
from db.outbox.payloads import HelpdeskNote, SignInLink
from db.queue import jobs
from db.refunds import refunds
from db.refunds.records import Refund, RefundState
from db.tickets import messages, tickets
from db.tickets.tickets import Ticket
from handlers.chat.commands.call import Call, NotACommand, Unclear

_TO_THIS_CUSTOMER = re.compile(r"(?is)(?:回[复覆]客户[\s:：,，]+|reply\s?:\s*)(.+)")
_TO_A_TICKET = re.compile(
    r"(?is)(?:回[复覆](?:客户|工单)?|reply(?:\sto)?(?:\sticket)?\s)\s*#?([!-~]*[0-9a-z])[\s:：,，]*(.*)"
)
_IN_SO_MANY_WORDS = re.compile(r"(?s)回[复覆]\s+([^!-~].*)")


async def withdraw(call: Call) -> str:
    refund = await _the_refund(call, "pending")
    if await refunds.withdraw(call.conn, refund.id, call.staff) is None:
        raise Unclear("nothing_pending_here")
    return call.say("command.withdrawn", refund=refund.id)


async def reissue(call: Call) -> str:
    """The agent proposes it anew, so that the policy and the checks on signers apply as ever."""
    refund = await _the_refund(call, "expired")
    ticket = await tickets.ticket(call.conn, refund.ticket_id)
    await messages.receive_from_staff(
        call.conn,
        ticket,
        thread=call.mention.thread,
        delivery_id=call.mention.message_id,
        body=call.mention.text,
        staff=call.staff,
        reissues=refund.id,
    )
    return call.say("command.reissuing", refund=refund.id, ticket=ticket.label)


async def sign_in(call: Call) -> str:
    """Wherever it is asked for, the link goes to a direct chat."""
    if call.public_url is None:
        raise Unclear("no_public_url")
    mention = call.mention
    link = SignInLink(
        platform=mention.thread.platform, user_id=mention.user_id, language=call.say.language
    )
    await deliveries.add(call.conn, link, cause=f"link:{mention.message_id}", ticket_id=None)
    return "" if mention.direct else call.say("command.link_sent")


async def take_over(call: Call) -> str:
    ticket = await call.ticket()
    await interactions.take_over(call.conn, ticket.id, call.staff)
    return call.say("command.taken_over", ticket=ticket.label)


async def hand_back(call: Call) -> str:
    ticket = await call.ticket()
    await tickets.set_taken(call.conn, ticket.id, call.staff, taken=False)
    if ticket.is_on_a_helpdesk:
        note, cause = HelpdeskNote(moves="into_our_queue"), f"back:{call.mention.message_id}"
        await deliveries.add(call.conn, note, cause=cause, ticket_id=ticket.id)
    return call.say("command.handed_back", ticket=ticket.label)


async def reply(call: Call) -> str:
    ticket, text = await _addressed(call)
    if ticket.began_with_staff:
        raise Unclear("no_customer_here")

    cause = f"reply:{call.mention.message_id}"
    await interactions.send_own_reply(call.conn, ticket.id, text.strip(), call.staff, cause)
    return call.say("command.replied", ticket=ticket.label)


async def remember(call: Call) -> str:
    """A worker answers, with a card or with the reason why there is none."""
    if not call.argument.strip():
        raise Unclear("how_to_remember")
    mention, ticket_id = call.mention, call.thread_ticket.id if call.thread_ticket else None
    note = Note(
        text=call.argument,
        quoted=mention.quoted,
        ticket_id=ticket_id,
        thread=mention.thread,
        language=call.say.language,
    )
    cause = f"remember:{mention.thread.platform}:{mention.message_id}"
    await jobs.offer_note(call.conn, ticket_id, cause, note.model_dump_json())
    return ""


async def _addressed(call: Call) -> tuple[Ticket, str]:
    """This cannot be taken back, so anything that could mean two customers is refused."""
    here, written = call.thread_ticket, call.argument
    if found := _TO_A_TICKET.fullmatch(written):
        named = await tickets.labelled(call.conn, found[1])
        if named and found[2].strip() and (here is None or here.id == named.id):
            return named, found[2]
        if named:
            raise Unclear("how_to_reply")
    unaddressed = _TO_THIS_CUSTOMER.fullmatch(written) or _IN_SO_MANY_WORDS.fullmatch(written)
    if unaddressed and here:
        return here, unaddressed[1]
    if found or unaddressed or written.isascii():
        raise Unclear("how_to_reply")
    raise NotACommand


async def _the_refund(call: Call, state: RefundState) -> Refund:
    found = [refund for refund in await call.refunds() if refund.state == state]
    if len({refund.charge_id for refund in found}) != 1:
        raise Unclear("which_refund" if found else f"nothing_{state}_here")
    return found[-1]
