"""Says what a refund would come to. It submits nothing, and leaves the offer open."""

from agent.conversation.answer import Answer
from agent.conversation.situation import Situation
from agent.refunds import explain, offers
from agent.refunds.choice import Chosen, Several, choose
from agent.refunds.claims import claim_on
from agent.refunds.policy import Verdict, assess_all
from agent.refunds.states import state_of
from agent.refunds.terms import Terms
from agent.understanding.meaning import Request
from db.tickets.conversation import About


def answer_quote(situation: Situation, request: Request) -> Answer | None:
    """None if there is nothing that this sender may be told."""
    may_tell = situation.message.verified and "check_refund" in situation.config.tools_for("refund")
    if not (may_tell and situation.charges):
        return None
    verdicts = assess_all(
        situation.charges,
        situation.config,
        situation.today,
        lambda each: claim_on(each, request, situation),
    )
    match choose(request, verdicts, situation):
        case Chosen(verdict):
            meant = [verdict]
        case Several(several):
            meant = several[-offers.MOST_CHOICES :]
        case _:
            return None
    first = meant[0]
    for refund in situation.refunds:
        if refund.is_open and refund.charge_id == first.charge.id:
            return state_of(situation, refund)
    lines = [_line(situation, verdict) for verdict in meant]
    invoice_id = first.charge.id if len(meant) == 1 else None
    if not first.eligible:
        return Answer("answered", "\n".join(lines), invoice_id=invoice_id)
    offered = [Terms(verdict, None, situation.today) for verdict in meant]
    return Answer(
        "answered",
        "\n".join([*lines, situation.voice("how_to_ask")]),
        question=offers.question_about(About.OFFER, situation, offered),
        invoice_id=invoice_id,
    )


def _line(situation: Situation, verdict: Verdict) -> str:
    voice, charge = situation.voice, verdict.charge
    return voice(
        f"would_{verdict.decision}",
        invoice=charge.id,
        plan=voice.say.term("plan", charge.title),
        reason=explain.reason(voice.say, verdict),
    )
