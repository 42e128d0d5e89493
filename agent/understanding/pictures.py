"""Adds a message's pictures to what its words were read to mean.

A picture can only be asked about. The readers never see it, so no text in it can be a demand, a
yes, an amount or a choice of charge, whatever a model would make of it.
"""

from dataclasses import replace

from agent.conversation.situation import Situation
from agent.understanding.meaning import Kind, Request, Understanding

_SAYS_NOTHING = (Kind.UNSURE, Kind.GREETING, Kind.CHAT)


def with_pictures(read: Understanding, situation: Situation) -> Understanding:
    pictures = situation.message.pictures
    if not pictures:
        return read
    shown = " ".join(each.gist for each in pictures if each.text)
    if len(read.of_kind(*_SAYS_NOTHING)) < len(read.requests):
        return replace(read, requests=tuple(_about(shown, each) for each in read.requests))
    # The picture is the message. It does not answer a question on money, which is asked again.
    question = situation.open_question
    if not shown or (question and question.is_about_money):
        return replace(read, requests=(Request(Kind.UNSURE, "other", ""),))
    return replace(read, requests=(Request(Kind.QUESTION, "other", "", question=shown),))


def _about(shown: str, request: Request) -> Request:
    """So that "What does this mean?" is searched for together with what "this" is."""
    if request.kind is not Kind.QUESTION:
        return request
    return replace(request, question=f"{request.question} {shown}".strip())
