"""Puts a colleague's answer before the support group, as an article that they may accept."""

from agent.knowledge.terms import words
from agent.language.patterns import matches
from agent.language.text import language_of, normalise
from agent.learning import personal, reusable
from agent.learning.likeness import are_alike
from agent.learning.reusable import NotReusable
from cards.wording import Phrasebook
from db.approvals import offers
from db.approvals.interactions import Offer
from db.approvals.offers import Note, Question
from db.core.connection import Connection, Database
from db.knowledge import learned
from db.outbox import deliveries
from db.outbox.payloads import Notice
from db.tickets import tickets
from db.tickets.tickets import Ticket

_LONGEST_ON_A_CARD = 2000  # characters: all of it has to be shown, on either platform
_MOST_FOR_A_QUESTION = 3  # so that a long conversation does not bring a card for each reply


async def offer_reply(db: Database, ticket_id: int, text: str) -> None:
    """Only if the bot could not answer. Where there is nothing to offer, nothing is said."""
    async with db.transaction() as conn:
        question = _meant(await offers.questions_on(conn, ticket_id))
        if question is None or not (question.unanswered or question.was_left_to_people):
            return
        earlier = await offers.made_for(conn, ticket_id, question.message_id)
        if len(earlier) >= _MOST_FOR_A_QUESTION or any(each.state == "learned" for each in earlier):
            return
        ticket, answer = await tickets.ticket(conn, ticket_id), reusable.own_words(text)
        if are_alike(set(words(answer)), set(words(question.reply))):
            return  # the bot's own reply, touched up
        try:
            offer = await _offer(conn, ticket, question.asked, answer, question.message_id)
        except NotReusable:
            return
        await offers.make(conn, offer, f"{question.message_id}:{offer.answer}", ticket_id)


async def offer_note(db: Database, cause: str, note: str) -> None:
    """Staff asked for this one, so they hear why if there is no card."""
    noted = Note.model_validate_json(note)
    question, answer = reusable.question_and_answer(noted.text)
    async with db.transaction() as conn:
        ticket = await tickets.ticket(conn, noted.ticket_id) if noted.ticket_id else None
        meant = _meant(await offers.questions_on(conn, ticket.id)) if ticket else None
        if meant and question and not are_alike(set(words(question)), set(words(meant.asked))):
            meant = None  # they gave another question, so the ticket's is still a gap
        if meant:
            question = question or meant.asked
        elif _asks(noted.quoted):
            question = question or noted.quoted[:_LONGEST_ON_A_CARD]
        message_id = meant.message_id if meant else None
        try:
            offer = await _offer(conn, ticket, question, answer, message_id)
        except NotReusable as refusal:
            text = Phrasebook(noted.language)(f"learning.{refusal.why}", most=_LONGEST_ON_A_CARD)
            notice = Notice(text=text, to=noted.thread)
            await deliveries.add(conn, notice, cause=cause, ticket_id=None)
        else:
            await offers.make(conn, offer, cause, noted.ticket_id, noted.thread)


def _meant(latest_first: list[Question]) -> Question | None:
    """The latest open one that is worded as a question. "I'm on an iPhone" only adds to it."""

    def rank(question: Question) -> tuple[bool, bool]:
        is_worded_so = _asks(question.asked)
        # The bot says nothing while a person has the ticket.
        return question.unanswered or (is_worded_so and not question.reply), is_worded_so

    return max((each for each in latest_first if each.asked), key=rank, default=None)


def _asks(text: str) -> bool:
    return matches("question", normalise(text[:_LONGEST_ON_A_CARD]))


async def _offer(
    conn: Connection, ticket: Ticket | None, question: str, answer: str, message_id: int | None
) -> Offer:
    """With no question, the answer's first sentence is its title. Raises NotReusable."""
    if len(answer) > _LONGEST_ON_A_CARD or len(question) > _LONGEST_ON_A_CARD:
        raise NotReusable("too_long")
    details = await personal.details_in(conn, ticket, f"{question}\n{answer}")
    answer = reusable.answer_in(details.out_of(answer, Phrasebook(language_of(answer) or "en")))
    title = reusable.title_of(details.out_of(question) or reusable.first_sentence(answer))
    replaces = await learned.answering(conn, title) is not None
    return Offer(question=title, answer=answer, message_id=message_id, replaces=replaces)
