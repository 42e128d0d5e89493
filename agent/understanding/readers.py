"""Has a message read: by the model if it can be, with the local reader's opinion beside it."""

from dataclasses import replace

from agent.conversation.situation import Situation
from agent.language.amounts import amounts_in
from agent.language.patterns import matches
from agent.language.text import normalise
from agent.llm.session import ModelSession
from agent.understanding import model_reader
from agent.understanding.local import reader as local_reader
from agent.understanding.local.classifier import classifier_for
from agent.understanding.local.clues import charge_and_kept, without_ids_and_dates
from agent.understanding.meaning import Certainty, Clues, Kind, Request, Understanding
from agent.understanding.pictures import with_pictures

_SMALL_TALK = (Kind.GREETING, Kind.THANKS, Kind.GOODBYE, Kind.CHAT, Kind.UNSURE)


async def understand(situation: Situation, model: ModelSession) -> Understanding:
    if situation.reissues:  # a command, which says for itself what it means
        charge = Clues(ids=(situation.reissues.charge_id,))
        request = Request(Kind.REFUND, "refund", situation.words, Certainty.AGREED, charge)
        return Understanding(situation.language, (request,), "local")
    local = local_reader.read(situation, await classifier_for(situation.config.triage.examples))
    is_only_pictures = situation.message.pictures and not situation.words
    asks_the_model = model.is_available and not is_only_pictures
    by_model = await model_reader.read(situation, model) if asks_the_model else None
    understanding = local
    if by_model and by_model.requests:
        requests = _overlooked(local, by_model) + by_model.requests
        understanding = replace(by_model, requests=requests, second_opinion=local.requests)
    if (settled := situation.message.request) and settled.demands_refund:
        return _as_a_demand(understanding, situation, settled.charge_id)
    return with_pictures(understanding, situation)


def _as_a_demand(read: Understanding, situation: Situation, charge_id: str | None) -> Understanding:
    """The staff's reader has settled that it is one. These readers only add what to refund."""
    if heard := read.of_kind(Kind.REFUND, Kind.POSSIBLE_REFUND, Kind.REFUND_QUOTE):
        demand = replace(heard[0], kind=Kind.REFUND)
    else:
        charge, kept = charge_and_kept(normalise(situation.words), situation)
        demand = Request(Kind.REFUND, "refund", situation.words, Certainty.DOUBTFUL, charge, kept)
    # A change to a refund that is waiting, or a sum that nobody could place, is still asked about.
    has_loose_sum = not heard and amounts_in(
        without_ids_and_dates(normalise(demand.words), situation)
    )
    is_waiting = any(each.state == "pending" for each in situation.refunds)
    if demand.certainty is Certainty.DOUBTFUL and not (has_loose_sum or is_waiting):
        demand = replace(demand, certainty=Certainty.PLAIN)
    if charge_id:
        charge = replace(demand.charge, ids=(charge_id,), names_unknown_id=False)
        demand = replace(demand, charge=charge)
    return replace(read, requests=(demand,))


def _overlooked(local: Understanding, by_model: Understanding) -> tuple[Request, ...]:
    """A withdrawal or a call for a person must not be lost as small talk."""
    if len(by_model.of_kind(*_SMALL_TALK)) < len(by_model.requests):
        return ()
    plain = (each for each in local.of_kind(Kind.WITHDRAW) if each.certainty is Certainty.PLAIN)
    asked = (each for each in local.of_kind(Kind.PERSON) if matches("person", each.words))
    return (*(replace(each, certainty=Certainty.DOUBTFUL) for each in plain), *asked)
