"""Works out the answer to one intent. It reads, and changes nothing."""

from dataclasses import replace

from agent.answer import Answer, hand_over
from agent.refunds.progress import answer_status, answer_withdrawal
from agent.refunds.requests import answer_request
from agent.situation import Situation
from agent.triage.intent import Intent


def work_on(situation: Situation, intent: Intent) -> Answer:
    match intent.want:
        case "person":
            return hand_over(situation, "asked_for_a_person")
        case "help" | "refund_question":
            return hand_over(situation, "not_for_the_bot")
        case _ if situation.customer is None:
            return _without_a_customer(situation)
        case "refund_status":
            answer = answer_status(situation)
        case "withdrawal":
            answer = answer_withdrawal(situation)
        case _:
            answer = answer_request(situation, intent)
    return answer if situation.message.verified else _without_account_details(situation, answer)


def _without_a_customer(situation: Situation) -> Answer:
    if situation.unidentified == "not_this_ticket":
        return Answer("asked", situation.voice("other_customer"))
    if situation.message.staff:
        return Answer("asked", situation.voice("who"))
    answer = hand_over(situation, "unknown_customer")
    # Worded as for a known address, or the difference would tell who is a customer.
    return answer if situation.message.verified else _without_account_details(situation, answer)


def _without_account_details(situation: Situation, answer: Answer) -> Answer:
    """Anyone can type an address, so an unverified sender reads the same whatever we found."""
    if not (answer.proposal or answer.withdraws or answer.handover):
        answer = hand_over(situation, "unverified", reply=answer.text)
    return replace(answer, text=situation.voice("received"))
