"""The answer that needs no model. Where there is one, this is what is sent if its draft fails."""

from dataclasses import replace

from agent.answers.account import look_up
from agent.answers.quoted import quote
from agent.conversation.answer import Answer
from agent.conversation.discretion import discreetly, without_a_customer
from agent.conversation.situation import Situation
from agent.knowledge.terms import words
from agent.tools.toolbox import Toolbox
from agent.understanding.meaning import Kind, Request
from db.tickets.conversation import About, OpenQuestion

_SAYINGS = {
    Kind.GREETING: "greeting",
    Kind.THANKS: "gratitude",
    Kind.GOODBYE: "closing",
    Kind.CHAT: "about_me",
}


async def answer_plainly(toolbox: Toolbox, request: Request) -> Answer | None:
    """None if it may go unanswered."""
    situation = toolbox.scope.situation
    if request.kind in (Kind.CHAT, Kind.UNSURE) and (found := await _after_all(toolbox, request)):
        return found
    if saying := _SAYINGS.get(request.kind):
        return Answer("answered", situation.voice(saying), is_fixed=False)
    if request.kind is Kind.UNSURE:
        return ask_for_more(situation)
    if request.kind is Kind.ACCOUNT and (refusal := _not_for_this_sender(situation)):
        is_a_stranger = situation.customer is None and situation.message.verified
        return (await _after_all(toolbox, request) if is_a_stranger else None) or refusal
    found = await look_up(toolbox, request) or await quote(toolbox, request)
    if found.unanswered and request.is_aside:
        return None
    return replace(found, is_fixed=False)


async def _after_all(toolbox: Toolbox, request: Request) -> Answer | None:
    """A reader does not know the help centre, and may take a question for something else."""
    question = toolbox.scope.situation.open_question
    if (question and question.is_about_money) or not words(request.words):
        return None
    found = await quote(toolbox, replace(request, question=request.words, is_on_topic=False))
    return None if found.unanswered else replace(found, is_fixed=False)


def ask_for_more(situation: Situation) -> Answer:
    """If our question is still open, it is the one to ask."""
    question = situation.open_question
    if question and question.is_about_money and question.text:
        return Answer("asked", situation.voice("ask_again", text=question.text), question=question)
    question = OpenQuestion(About.WHAT, situation.today)
    return Answer("asked", situation.voice("say_more"), question=question)


def _not_for_this_sender(situation: Situation) -> Answer | None:
    if situation.customer is None:
        return discreetly(situation, without_a_customer(situation))
    if situation.names_another_address:
        return discreetly(situation, Answer("answered", situation.voice("own_account_only")))
    return None if situation.message.verified else discreetly(situation, Answer("answered", "—"))
