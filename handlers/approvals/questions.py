"""Finance asks support about a refund, and support answers. The refund stays as it is."""

from cards.wording import excerpt
from db.approvals import posted_cards
from db.audit.actors import Actor
from db.core.connection import Connection
from db.outbox import deliveries
from db.outbox.payloads import Notice
from db.refunds import remarks
from db.refunds.records import Case, Remark
from db.tickets.tickets import Thread
from handlers.approvals.refusal import Refusal
from handlers.settings import Config

_LONGEST = 1000


async def ask(conn: Connection, config: Config, case: Case, typed: str, by: Actor) -> None:
    refund, ticket, question = case.refund, case.ticket, _checked(typed)
    if Remark("question", by.name, question) in case.remarks:  # a double click, or a redelivery
        raise Refusal("already_asked")
    remark_id = await remarks.add(conn, refund, "question", question, by)
    text = config.say(
        "finance.question", name=by.name, refund=refund.id, amount=refund.amount, text=question
    )
    # A ticket that began in finance's group, or in a direct chat, has its thread there.
    is_with_support = ticket.thread is None or any(
        (group.purpose, group.chat_id) == ("support", ticket.thread.chat_id)
        for group in config.groups
    )
    names = filter(None, [ticket.taken_by, *case.approval.requester_names])
    notice = Notice(text=text, to=None if is_with_support else "support", calls_on=tuple(names))
    await deliveries.add(conn, notice, cause=f"remark:{remark_id}", ticket_id=ticket.id)


async def answer(conn: Connection, config: Config, case: Case, typed: str, by: Actor) -> None:
    """It goes to the thread of the refund's card, for those who asked."""
    refund, text = case.refund, _checked(typed)
    remark_id = await remarks.add(conn, refund, "answer", text, by)
    card, group = await posted_cards.of(conn, refund.id), config.group_for("finance")
    thread = None
    if card and group and card.platform == group.platform:
        thread = Thread(group.platform, group.chat_id, card.message_id)
    notice = Notice(
        text=config.say("finance.answer", name=by.name, refund=refund.id, text=text),
        to=thread or "finance",
        calls_on=tuple(each.name for each in case.remarks if each.kind == "question"),
    )
    await deliveries.add(conn, notice, cause=f"remark:{remark_id}", ticket_id=refund.ticket_id)


def _checked(typed: str) -> str:
    if not typed.strip():
        raise Refusal("no_question")
    if len(typed) > _LONGEST:
        raise Refusal("too_long")
    return excerpt(typed.strip(), _LONGEST)
