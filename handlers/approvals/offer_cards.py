"""A decision on an offer to learn an answer, by someone who is known to be entitled to it."""

from agent.learning import articles, reusable
from db.approvals import interactions, offers, posted_cards
from db.approvals.interactions import Interaction, Offer
from db.core.connection import Connection, lock_until_commit
from db.knowledge import learned
from db.knowledge.learned import LONGEST_ANSWER, LONGEST_QUESTION, Lesson
from handlers.approvals.refusal import Refusal
from handlers.approvals.subject import Press


async def decide(conn: Connection, interaction: Interaction, offer: Offer, press: Press) -> None:
    if press.action == "skip":
        await interactions.close(conn, interaction, "skipped", press.by)
        return
    # In a form, someone may type a new text and still choose the first button.
    question, answer = reusable.labelled(press.typed)
    if not answer and (question or press.action == "revise"):
        raise Refusal("no_text")
    posted = await posted_cards.of(conn, interaction.id)
    if posted and posted.is_plain and not question:  # moderation kept the question off the card
        raise Refusal("question_unseen")
    question, answer = " ".join(question.split()) or offer.question, answer or offer.answer
    if len(question) > LONGEST_QUESTION or len(answer) > LONGEST_ANSWER:
        raise Refusal("too_long")

    await lock_until_commit(conn, learned.SOURCE)
    old = await learned.answering(conn, question)
    await articles.save(
        conn,
        Lesson(question, answer, old.asked_as if old else ""),
        press.by,
        article_id=old.id if old else None,
        answers=[offer.message_id] if offer.message_id else [],
    )
    as_learned = offer.model_copy(update={"question": question, "answer": answer})
    await offers.accept(conn, interaction, as_learned, press.by)
