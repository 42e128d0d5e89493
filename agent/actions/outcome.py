"""Tells whoever asked for an action what became of it, from its row alone."""

from collections.abc import Iterator

from agent.actions.proposal import in_words
from agent.conversation.voice import customer_line, name_of
from agent.settings import AgentConfig
from cards.wording import Phrasebook, excerpt
from db.actions import actions
from db.actions.records import Action, ActionCase
from db.core.connection import Connection
from db.outbox import deliveries
from db.outbox.payloads import FileMessage, Handover, Notice, Payload, Reply
from db.tickets import tickets, turns
from db.tickets.tickets import Ticket

_SETTLED = ("done", "withdrawn")


async def report(conn: Connection, config: AgentConfig, action_id: str) -> Action:
    """Safe to repeat: each state is reported once."""
    case = await actions.case_of(conn, action_id)
    action, cause = case.action, cause_of(case.action)
    if action.state == "unknown":
        await deliveries.add(conn, _call_to_check(config, case), cause=cause, ticket_id=None)
    if action.is_open or action.reason == "replaced":
        return action
    for ticket_id in dict.fromkeys(filter(None, [action.ticket_id, *action.followers])):
        was_asked_here = action.message_id and ticket_id == action.ticket_id
        turn = None if was_asked_here else await turns.last_turn(conn, ticket_id)
        say = Phrasebook(turn.language if turn else action.language)
        for payload in _on_ticket(config, say, case, await tickets.ticket(conn, ticket_id)):
            its_cause = f"{cause}:{ticket_id}:{payload.kind}"
            await deliveries.add(conn, payload, cause=its_cause, ticket_id=ticket_id)
    if action.asked_in:
        text = for_staff(Phrasebook(action.language), case)
        await deliveries.add(
            conn, Notice(text=text, to=action.asked_in), cause=cause, ticket_id=None
        )
    for file in (each for each in case.files if each.is_result):
        to = action.asked_in or action.purpose
        message = FileMessage(file_id=file.id, to=to, language=action.language)
        await deliveries.add(conn, message, cause=f"file:{file.id}", ticket_id=None)
    return action


def cause_of(action: Action) -> str:
    return f"action:{action.id}:{action.state}"


def summary(say: Phrasebook, case: ActionCase) -> str:
    """Which action it is, and for whom."""
    who = name_of(say, case.customer) if case.customer else ""
    return " · ".join(filter(None, [case.action.id, in_words(say, case.action), who]))


def for_staff(say: Phrasebook, case: ActionCase) -> str:
    action = case.action
    note = action.note or ""
    lines = [
        f"{summary(say, case)} · {say(f'action_state.{action.state}')}"
        + (f" · {action.changed_by}" if action.changed_by else ""),
        say(f"action_failure.{action.reason}") if action.reason else "",
        note if action.state == "done" else say.again("reject_reason", excerpt(note)),
    ]
    return "\n".join(filter(None, lines))


def _on_ticket(
    config: AgentConfig, say: Phrasebook, case: ActionCase, ticket: Ticket
) -> Iterator[Payload]:
    action = case.action
    # Of what a colleague asked for, the customer hears only that it has been done.
    has_asked = action.asked_in is None or ticket.id in action.followers
    told = ""
    if not ticket.began_with_staff and (has_asked or action.state == "done"):
        is_settled = action.state in _SETTLED
        told = say(f"action_reply.is_{action.state}", action=in_words(say, action))
        if action.skill and action.state == "done" and action.note:
            told = action.note
        yield Reply(
            text=told, outcome="answered" if is_settled else "escalated", settles=is_settled
        )
    if told and action.state not in _SETTLED:
        reason = config.say.in_each_language(lambda say: for_staff(say, case))
        yield Handover(
            reason=reason[config.language],
            translations=(reason,),
            words=action.words,
            customer=customer_line(config.say, case.customer),
            told=told,
        )
    elif action.asked_in is None:
        yield Notice(text=for_staff(config.say, case), for_robots=True)


def _call_to_check(config: AgentConfig, case: ActionCase) -> Notice:
    """A card's update alerts nobody."""
    roles = set(case.approval.roles)
    return Notice(
        text=config.say("action.call_to_check", action=summary(config.say, case)),
        to=case.action.purpose,
        calls_on=tuple(each.name for each in config.people if roles & set(each.roles)),
    )
