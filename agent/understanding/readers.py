"""Has a message read: by the model if it can be, with the local reader's opinion beside it."""

from dataclasses import replace

from agent.conversation.situation import Situation
from agent.language.patterns import matches
from agent.llm.session import ModelSession
from agent.understanding import model_reader
from agent.understanding.local import reader as local_reader
from agent.understanding.local.classifier import classifier_for
from agent.understanding.meaning import Certainty, Clues, Kind, Request, Understanding

_SMALL_TALK = (Kind.GREETING, Kind.THANKS, Kind.GOODBYE, Kind.CHAT, Kind.UNSURE)


async def understand(situation: Situation, model: ModelSession) -> Understanding:
    if situation.reissues:  # a command, which says for itself what it means
        charge = Clues(ids=(situation.reissues.charge_id,))
        request = Request(Kind.REFUND, "refund", situation.words, Certainty.AGREED, charge)
        return Understanding(situation.language, (request,), "local")
    local = local_reader.read(situation, await classifier_for(situation.config.triage.examples))
    by_model = await model_reader.read(situation, model) if model.is_available else None
    if by_model is None or not by_model.requests:
        return local
    requests = _overlooked(local, by_model) + by_model.requests
    return replace(by_model, requests=requests, second_opinion=local.requests)


def _overlooked(local: Understanding, by_model: Understanding) -> tuple[Request, ...]:
    """A withdrawal or a call for a person must not be lost as small talk."""
    if len(by_model.of_kind(*_SMALL_TALK)) < len(by_model.requests):
        return ()
    plain = (each for each in local.of_kind(Kind.WITHDRAW) if each.certainty is Certainty.PLAIN)
    asked = (each for each in local.of_kind(Kind.PERSON) if matches("person", each.words))
    return (*(replace(each, certainty=Certainty.DOUBTFUL) for each in plain), *asked)
