"""Answers about a refund that has been asked for already: how is it going, and never mind."""

from dataclasses import replace

from agent.answer import Answer, hand_over
from agent.refunds.clues import named_invoices
from agent.situation import Situation
from agent.voice import Voice
from cards.wording import money
from db.records import Refund


def state_of(voice: Voice, refund: Refund) -> str:
    return voice(
        "state",
        invoice=refund.invoice_id,
        amount=money(refund.amount, refund.currency),
        state=voice.say(f"refund_state.{refund.state}"),
    )


def answer_status(situation: Situation) -> Answer:
    meant = _meant(situation, situation.refunds)
    if not meant:
        return hand_over(situation, "no_refund_on_record")
    waiting = [refund for refund in meant if refund.is_open]
    shown = waiting or meant[-1:]
    text = "\n".join(state_of(situation.voice, refund) for refund in shown)
    follows = tuple(refund.id for refund in waiting)
    return Answer("answered", text, refund_state=shown[-1].state, follows=follows)


def answer_withdrawal(situation: Situation) -> Answer:
    voice = situation.voice
    waiting = [refund for refund in situation.refunds if refund.is_open]
    if not waiting:
        return Answer("answered", voice("nothing_to_withdraw"))
    meant = _meant(situation, waiting)
    refund = (meant or waiting)[-1]
    # Someone who may not be the customer can take back only what was asked on their own ticket.
    theirs = situation.message.verified or refund.ticket_id == situation.ticket.id
    if refund.state != "pending" or len(meant) != 1 or not theirs:
        handover = hand_over(situation, "cannot_withdraw", refund=refund.id)
        text = f"{state_of(voice, refund)}\n{handover.text}"
        return replace(handover, text=text, refund_state=refund.state)
    text = voice("withdrawn", invoice=refund.invoice_id)
    return Answer("answered", text, refund_state="withdrawn", withdraws=refund.id)


def _meant(situation: Situation, refunds: list[Refund]) -> list[Refund]:
    """Those of the invoices named, or else those of this ticket, or else all."""
    invoices, names_another = named_invoices(situation.text, situation.invoices)
    if invoices or names_another:
        named = {invoice.id for invoice in invoices}
        return [refund for refund in refunds if named & {refund.invoice_id, refund.twin_id}]
    return [refund for refund in refunds if refund.ticket_id == situation.ticket.id] or refunds
