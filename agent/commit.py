"""Makes an answer real: its effects, its turn and its messages, in one transaction."""

from dataclasses import dataclass, replace
from typing import Literal

from agent import resolution
from agent.actions import outcome as action_outcome
from agent.actions.proposal import submit
from agent.conversation import flood
from agent.conversation.answer import ActionEffect, Answer, Effect
from agent.conversation.messages import messages_for
from agent.conversation.situation import Situation
from agent.conversation.voice import Voice
from agent.refunds import outcome
from db.actions import actions, skill_memory
from db.actions.records import Action
from db.audit import audit_log
from db.billing import books, customers
from db.core.connection import Connection
from db.outbox import deliveries, held_back
from db.outbox.deliveries import Outgoing
from db.outbox.held_back import HeldBack
from db.outbox.payloads import Notice
from db.refunds import refunds
from db.refunds.records import Proposal, Reason, Refund
from db.tickets import tickets, turns
from db.tickets.turns import Turn, Workings


class Overtaken(Exception):
    """The facts changed while the answer was being worked out, so it has to be worked out anew."""


@dataclass(frozen=True, slots=True)
class Decision:
    """An answer, and what is recorded of it."""

    answer: Answer
    turn: Turn
    workings: Workings


async def commit(
    conn: Connection, situation: Situation, decision: Decision, *, holds_back: bool = False
) -> dict[str, str]:
    """The ids of what it proposed. With `holds_back`, the reply waits for `send`."""
    ticket, message, answer = situation.ticket, situation.message, decision.answer
    effect = answer.effect
    if effect.proposal:
        await _check_the_books(conn, situation, effect.proposal)
    cause = await _withdraw(conn, situation, effect)
    refund = await _propose(conn, situation, effect, effect.proposal) if effect.proposal else None
    for refund_id in answer.follows if message.verified else ():
        if not await refunds.follow(conn, refund_id, ticket.id):
            raise Overtaken
    action, withdrawn = await _on_actions(conn, situation, answer.on_actions or ActionEffect())
    cause = cause or withdrawn or f"turn:{message.id}"

    turn = replace(decision.turn, refund_id=refund.id if refund else None)
    await turns.record_turn(conn, ticket, turn, decision.workings)
    if situation.excess == "sender":
        await flood.report(conn, situation)
    messages = await messages_for(conn, situation, answer, turn, decision.workings.steps)
    outgoing = HeldBack(cause, messages)
    if holds_back:
        await held_back.hold_back(conn, message.id, outgoing)
    else:
        await _release(conn, ticket.id, turn, outgoing)
    proposed = {"refund_id": refund, "action_id": action}
    return {name: each.id for name, each in proposed.items() if each}


async def send(conn: Connection, situation: Situation, decision: Decision) -> None:
    """Sends the reply that a model wrote, in place of the one that was held back."""
    if held := await held_back.take_held_back(conn, situation.message.id):
        await turns.rewrite_turn(conn, decision.turn, decision.workings)
        messages = await messages_for(
            conn, situation, decision.answer, decision.turn, decision.workings.steps
        )
        await _release(conn, situation.ticket.id, decision.turn, replace(held, messages=messages))


async def send_held_back(conn: Connection, ticket_id: int, turn: Turn) -> None:
    """For a run that died between `commit` and `send`."""
    if held := await held_back.take_held_back(conn, turn.message_id):
        await _release(conn, ticket_id, turn, held)


async def _release(conn: Connection, ticket_id: int, turn: Turn, outgoing: HeldBack) -> None:
    action = f"ticket.{turn.outcome}"
    writes = [audit_log.entry(action, ticket_id=ticket_id, message_id=turn.message_id)]
    if becomes := await resolution.after_turn(conn, turn, outgoing.messages):
        writes.append(tickets.setting_resolution(ticket_id, becomes))
    messages = [
        Outgoing(each, f"{outgoing.cause}:{each.kind}", ticket_id) for each in outgoing.messages
    ]
    await deliveries.add_all(conn, messages, *writes)


async def _check_the_books(conn: Connection, situation: Situation, proposal: Proposal) -> None:
    """A charge carries the sums of its refunds, so this covers those too."""
    known = [charge.id for charge in situation.charges]
    await customers.lock_customer(conn, proposal.customer_id)
    if await books.of_customer(conn, proposal.customer_id, known) != situation.charges:
        raise Overtaken


async def _withdraw(conn: Connection, situation: Situation, effect: Effect) -> str | None:
    """The cause to send our reply under, so that the refund's report does not say it again."""
    if effect.withdraws is None:
        return None
    reason = Reason.AMOUNT_CHANGED if effect.changes_an_amount else None
    withdrawn = await refunds.withdraw(conn, effect.withdraws.id, situation.message.staff, reason)
    if withdrawn is None:
        raise Overtaken
    await refunds.unfollow(conn, withdrawn.id, situation.ticket.id)
    return outcome.cause_of(withdrawn, situation.ticket)


async def _propose(
    conn: Connection, situation: Situation, effect: Effect, proposal: Proposal
) -> Refund:
    config = situation.config
    policy = refunds.keeping_policy(config.policy_version, config.policy)
    is_small = config.approval.needs_nobody(proposal)
    is_automatic = effect.may_be_automatic and is_small
    refund = await refunds.propose(conn, proposal, policy, automatic=is_automatic)
    if (old := effect.withdraws) and effect.changes_an_amount:
        followers = [each.id for each in await refunds.followers(conn, old.id)]
        for ticket_id in (old.ticket_id, *followers):
            await refunds.follow(conn, refund.id, ticket_id)
    news = []
    if situation.message.staff is None:
        voice = Voice(config.language, situation.customer, to_staff=True, charges=situation.charges)
        text = voice("proposed", invoice=refund.charge_id, arithmetic=refund.arithmetic)
        notice, cause = Notice(text=text, for_robots=True), f"refund:{refund.id}:proposed"
        news.append(Outgoing(notice, cause, refund.ticket_id))
    needs_a_person = (
        [] if is_automatic else [tickets.setting_resolution(refund.ticket_id, "person")]
    )
    await deliveries.add_all(conn, news, *needs_a_person)
    return refund


async def _on_actions(
    conn: Connection, situation: Situation, effect: ActionEffect
) -> tuple[Action | None, str | None]:
    """What it proposed, and the cause to send our reply under if it only withdrew one."""
    ticket, cause = situation.ticket, None
    if situation.skill_memory:
        await skill_memory.move_on(conn, situation.conversation)
    if effect.memory:
        await skill_memory.keep(conn, effect.memory)
    if effect.follows and not await actions.follow(conn, effect.follows.id, ticket.id):
        raise Overtaken
    if old := effect.withdraws:
        reason: Literal["replaced"] | None = "replaced" if effect.proposal else None
        if (
            withdrawn := await actions.withdraw(conn, old.id, situation.message.staff, reason)
        ) is None:
            raise Overtaken
        cause = f"{action_outcome.cause_of(withdrawn)}:{ticket.id}"
    if effect.proposal is None:
        return None, cause
    try:
        action = await submit(conn, *effect.proposal, effect.files)
    except actions.AlreadyOpen:
        raise Overtaken from None
    for ticket_id in filter(None, (old.ticket_id, *old.followers) if old else ()):
        await actions.follow(conn, action.id, ticket_id)
    return action, cause
