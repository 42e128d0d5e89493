"""Commands that change something."""

import re

from agent.staff.dictation import is_for_the_customer, lesson_in, turns_to_us
from db.actions import actions
from db.approvals import interactions
from db.approvals.offers import Note
from db.billing import books
from db.outbox import deliveries
from db.outbox.payloads import HelpdeskNote, SignInLink
from db.queue import jobs
from db.refunds import refunds
from db.refunds.records import Refund, RefundState
from db.tickets import messages, tickets
from db.tickets.messages import StaffRequest
from db.tickets.tickets import Ticket
from handlers.approvals import takeovers
from handlers.chat import threads
from handlers.chat.commands.call import Call, NotACommand, Unclear

_TO_THIS_CUSTOMER = re.compile(
    r"(?is)(?:回[复覆]客户|reply(?=\s?:))(?P<gap>[\s:：,，]+)(?P<text>.+)"
)
_TO_A_TICKET = re.compile(
    r"(?is)(?:回[复覆](?:客户|工单)?|reply(?:\sto(?=\s(?:ticket\s)?\S+:))?(?:\sticket)?\s)"
    r"\s*#?(?P<id>[!-~]*[0-9a-z])(?P<gap>[\s:：,，]*)(?P<text>.*)"
)
_POLITELY = re.compile(r"(?s)回[复覆](?P<gap>\s+)(?P<text>(?![!-~]).{0,4}(?:您|你好).*)")


async def withdraw(call: Call) -> str:
    if action := await actions.lock(call.conn, call.argument.upper()):
        if await actions.withdraw(call.conn, action.id, call.staff) is None:
            return call.say("action.not_pending", id=action.id)
        return call.say("action.withdrawn", id=action.id)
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
        request=StaffRequest(writer=call.writer),
    )
    return call.say("command.reissuing", refund=refund.id, ticket=ticket.label)


async def refund_customer(call: Call) -> str:
    demand = StaffRequest(call.argument, demands_refund=True, writer=call.writer)
    return await pass_to_agent(call, call.thread_ticket, demand)


async def refund_charge(call: Call) -> str:
    if not (owners := await books.owners_of(call.conn, [call.argument])):
        raise Unclear("not_found")
    demand = StaffRequest(owners[0][1], call.argument, demands_refund=True, writer=call.writer)
    return await pass_to_agent(call, call.thread_ticket, demand)


async def pass_to_agent(call: Call, ticket: Ticket | None, request: StaffRequest) -> str:
    """It answers in the ticket's thread, which is no use to someone in another chat."""
    mention, thread = call.mention, ticket.thread if ticket else None
    is_here = thread is not None and thread.chat_id == mention.thread.chat_id
    await messages.receive_from_staff(
        call.conn,
        ticket if is_here else None,
        thread=mention.thread,
        delivery_id=mention.message_id,
        body="\n".join(filter(None, [mention.text, mention.quoted])),
        staff=call.staff,
        request=request,
    )
    if ticket and thread and is_here and mention.is_threaded and thread != mention.thread:
        return call.say("own_words.see_its_thread", ticket=ticket.label)
    return ""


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
    before = await takeovers.take_over(call.conn, call.config, ticket.id, call.staff)
    taken = call.say("command.taken_over", ticket=ticket.label)
    return f"{taken}\n{call.say('own_words.taken_from', name=before)}" if before else taken


async def hand_back(call: Call) -> str:
    ticket = await call.ticket()
    await tickets.set_taken(call.conn, ticket.id, call.staff, taken=False)
    if ticket.is_on_a_helpdesk:
        note, cause = HelpdeskNote(moves="into_our_queue"), f"back:{call.mention.message_id}"
        await deliveries.add(call.conn, note, cause=cause, ticket_id=ticket.id)
    return call.say("command.handed_back", ticket=ticket.label)


async def reply(call: Call) -> str:
    return await send_reply(call, *await _addressed(call))


async def send_reply(call: Call, ticket: Ticket, text: str) -> str:
    if ticket.began_with_staff:
        raise Unclear("no_customer_here")

    await threads.tie(call.conn, call.mention, ticket)
    cause = f"reply:{call.mention.message_id}"
    await interactions.send_own_reply(call.conn, ticket.id, text.strip(), call.staff, cause)
    return call.say("command.replied", ticket=ticket.label)


async def remember(call: Call) -> str:
    """A worker answers, with a card or with the reason why there is none."""
    if not call.argument.strip():
        raise Unclear("how_to_remember")
    mention, ticket_id = call.mention, call.thread_ticket.id if call.thread_ticket else None
    note = Note(
        text=lesson_in(call.argument) or call.argument,
        quoted=mention.quoted,
        ticket_id=ticket_id,
        thread=mention.thread,
        language=call.say.language,
    )
    cause = f"remember:{mention.thread.platform}:{mention.message_id}"
    await jobs.offer_note(call.conn, ticket_id, cause, note.model_dump_json())
    return ""


async def _addressed(call: Call) -> tuple[Ticket, str]:
    """This cannot be taken back, so anything that could mean two customers is refused.

    Whatever may not be words for a customer at all is left to the reader, and so to a button.
    """
    here, written = call.thread_ticket, call.argument
    if (found := _TO_A_TICKET.fullmatch(written)) and (
        named := await tickets.labelled(call.conn, found["id"])
    ):
        if here and here.id != named.id:
            raise Unclear("how_to_reply")
        return named, _dictated(found)
    if here and (found := _TO_THIS_CUSTOMER.fullmatch(written) or _POLITELY.fullmatch(written)):
        return here, _dictated(found)
    raise NotACommand


def _dictated(found: re.Match[str]) -> str:
    text, has_a_colon = found["text"].strip(), bool({":", "："} & set(found["gap"]))
    if text and (has_a_colon or is_for_the_customer(text)) and not turns_to_us(text):
        return text
    raise NotACommand


async def _the_refund(call: Call, state: RefundState) -> Refund:
    found = [refund for refund in await call.refunds() if refund.state == state]
    if len({refund.charge_id for refund in found}) != 1:
        raise Unclear("which_refund" if found else f"nothing_{state}_here")
    return found[-1]
