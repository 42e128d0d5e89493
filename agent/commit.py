"""Makes an answer real: its refund, reply, hand-over and turn, all in one transaction."""

from dataclasses import replace

from agent import flood, memory
from agent.answer import Answer
from agent.refunds import outcome
from agent.refunds.policy import assess_all
from agent.refunds.proposal import recent_total
from agent.run import Run
from agent.situation import Situation
from agent.voice import Voice, customer_line
from cards.wording import excerpt
from db import audit, billing, outbox, refunds, turns
from db.connection import Connection
from db.outgoing import Handover, HelpdeskNote, Notice, Outgoing, Reply
from db.records import Category, Proposal, Refund, Turn, Workings


class Overtaken(Exception):
    """The facts changed while the answer was being worked out, so it has to be worked out anew."""


async def commit(
    conn: Connection,
    situation: Situation,
    category: Category,
    answer: Answer,
    run: Run | None = None,
) -> Turn:
    ticket, message, customer = situation.ticket, situation.message, situation.customer
    refund = await _propose(conn, situation, answer, answer.proposal) if answer.proposal else None
    cause = f"turn:{message.id}"
    if answer.withdraws:
        withdrawn = await refunds.withdraw(conn, answer.withdraws, message.staff)
        if withdrawn is None:
            raise Overtaken
        cause = outcome.cause_of(withdrawn, ticket)  # so that the report does not say it again
    for refund_id in answer.follows if message.verified else ():
        if not await refunds.follow(conn, refund_id, ticket.id):
            raise Overtaken

    turn = Turn(
        message_id=message.id,
        customer_id=customer.id if customer else None,
        category=category,
        outcome=answer.outcome,
        language=situation.language,
        reply=answer.text,
        refund_id=refund.id if refund else None,
        offered=list(answer.offered),
        asked_on=answer.asked_on or situation.today,
        summary=memory.summary_after(situation, category, answer),
    )
    workings = Workings((), answer.citations, answer.handover, answer.unanswered)
    if run:
        workings = replace(
            workings, steps=tuple(run.steps), model_calls=run.model_calls, cost=run.cost
        )
    await turns.record_turn(conn, ticket, turn, workings)
    await audit.record(conn, f"ticket.{answer.outcome}", ticket_id=ticket.id, message_id=message.id)
    messages = _messages(situation, answer, refund)
    if answer.handover and not message.staff and not situation.is_silenced:
        messages.append(
            Handover(
                reason=answer.handover,
                words=excerpt(situation.words or message.body),
                customer=customer_line(situation.tell_staff, customer, message.email),
                told=excerpt(answer.text),
                category=category,
                summary=situation.last_turn.summary if situation.last_turn else "",
                account=await memory.profile(conn, situation),
                warnings=tuple(situation.warnings),
            )
        )
    if situation.excess == "sender":
        await flood.report(conn, situation)
    for payload in messages:
        await outbox.add(conn, payload, cause=f"{cause}:{payload.kind}", ticket_id=ticket.id)
    return turn


async def _propose(
    conn: Connection, situation: Situation, answer: Answer, proposal: Proposal
) -> Refund:
    await billing.lock_customer(conn, proposal.customer_id)
    invoices = await billing.invoices_of(conn, proposal.customer_id)
    day = answer.asked_on or situation.today
    if answer.verdict not in assess_all(invoices, situation.config, day):
        raise Overtaken
    recent = recent_total(await refunds.of_customer(conn, proposal.customer_id), situation.config)
    if recent != proposal.recent_total:
        raise Overtaken
    await refunds.keep_policy(conn, proposal.policy_version, situation.config.policy)
    automatic = proposal.amount + recent <= situation.config.approval.auto_up_to
    return await refunds.propose(conn, proposal, automatic=automatic)


def _messages(situation: Situation, answer: Answer, refund: Refund | None) -> list[Outgoing]:
    message, say = situation.message, situation.tell_staff
    if message.staff:
        # A program reads its answer for itself, but cannot be relied on to fetch a person.
        if situation.ticket.source == "api" and not (refund or answer.handover):
            return []
        # Whoever asked is the person to whom we would hand it over.
        return [Notice(text="\n".join(filter(None, [answer.text, answer.handover])))]

    if situation.is_silenced:
        said = say("notice.customer_wrote", words=excerpt(situation.words or message.body, 2000))
        done = say("notice.withdrawn_meanwhile") if answer.withdraws else answer.handover
        text = "\n".join(filter(None, [said, done]))
        notice = Notice(text=text, calls_on=(situation.ticket.taken_by or "",))
        if not situation.ticket.helpdesk:
            return [notice]
        # Someone who replied on the helpdesk reads it there, once it is out of the bot's queue.
        is_in_chat = situation.config.person_named(situation.ticket.taken_by or "")
        return [HelpdeskNote(moves="out_of_our_queue"), *[notice] * bool(is_in_chat or done)]

    messages: list[Outgoing] = [
        Reply(
            text=answer.text,
            outcome=answer.outcome,
            refund_state=answer.refund_state,
            citations=answer.citations,
        )
    ]
    if refund:
        voice = Voice(say.language, situation.customer, to_staff=True)
        text = voice("proposed", invoice=refund.invoice_id, arithmetic=refund.arithmetic)
        messages.append(Notice(text=text, for_robots=True))
    return messages
