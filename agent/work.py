"""Works out the answer to one intent. It changes nothing."""

from contextlib import suppress
from dataclasses import replace

from agent import flood
from agent.answer import Answer, hand_over
from agent.answers import account
from agent.answers.drafted import draft
from agent.answers.quoted import quote
from agent.knowledge.terms import words
from agent.llm import prompts
from agent.llm.errors import ModelFailed, StepLimit
from agent.llm.tool_loop import converse
from agent.refunds.progress import answer_status, answer_withdrawal
from agent.refunds.questions import answer_question
from agent.refunds.requests import answer_request
from agent.run import Run
from agent.situation import Situation
from agent.tools.toolbox import Toolbox
from agent.triage.intent import Intent
from agent.triage.wording import says

# After this many words, asking for more would be rude. A person can read it.
_SAID_ENOUGH = 12


async def work_on(run: Run, intent: Intent) -> Answer:
    situation = run.situation
    # A withdrawal counts even then, or a refund that nobody wants could still be paid.
    if situation.is_silenced and intent.want != "withdrawal":
        return Answer("escalated", "")
    if intent.want != "withdrawal" and (refusal := flood.refusal(situation)):
        return refusal
    try:
        answer = (
            await _answer(run, intent) if intent.is_sure else await _answer_in_doubt(run, intent)
        )
    except StepLimit:
        return hand_over(situation, "step_limit")
    if answer is None:
        return hand_over(situation, "nothing_found", saying="nothing_found")
    last = situation.last_turn
    no_further = (
        last and last.outcome == answer.outcome == "asked" and last.offered == list(answer.offered)
    )
    return hand_over(situation, "two_failed_turns") if no_further else answer


async def _answer_in_doubt(run: Run, intent: Intent) -> Answer | None:
    """Nothing is done on a guess: quote a passage that plainly fits, or ask."""
    said = len(words(intent.text))
    quoted = await quote(run, intent) if said > 1 else None
    if quoted or said >= _SAID_ENOUGH:
        return quoted
    return Answer("asked", run.situation.voice("say_more"), unanswered=said > 3)


async def _answer(run: Run, intent: Intent) -> Answer | None:
    situation = run.situation
    match intent.want:
        case "person":
            return hand_over(situation, "asked_for_a_person", saying="sorry_handed_over")
        case "not_helped":
            return hand_over(situation, "not_helped", saying="sorry_handed_over")
        case "refund_question":
            return await answer_question(run, intent)
        case "help" if intent.category == "chitchat":
            kinds = (
                kind for kind in ("gratitude", "closing", "greeting") if says(kind, intent.text)
            )
            return Answer("answered", situation.voice(next(kinds, "about_me")))
        case "help" if account.look_up_for(intent) is None:
            return await _from_help_centre(run, intent)

    if situation.customer is None:
        answer: Answer | None = _without_a_customer(situation)
    else:
        answer = await _about_the_account(run, intent)
    return answer if situation.message.verified else _without_account_details(situation, answer)


async def _from_help_centre(run: Run, intent: Intent) -> Answer | None:
    drafted = await draft(run, intent) if run.has_model else None
    return drafted or await quote(run, intent)


async def _about_the_account(run: Run, intent: Intent) -> Answer | None:
    situation = run.situation
    if intent.want == "refund_status":
        return answer_status(situation)
    if intent.want == "withdrawal":
        return answer_withdrawal(situation)
    if intent.want != "help":
        return await _refund(run, intent)
    if situation.names_another_address:
        return Answer("answered", situation.voice("own_account_only"))
    if not situation.message.verified:
        return None
    return await account.answer(run, intent) or await _from_help_centre(run, intent)


async def _refund(run: Run, intent: Intent) -> Answer:
    situation = run.situation
    if "propose_refund" not in situation.config.tools_for("refund"):
        return hand_over(situation, "refunds_are_off")
    if intent.layer != "model":
        return answer_request(situation, intent)
    # Only the model heard a demand, so it has to name the invoice too. Failing that, we ask.
    if situation.message.verified:
        with suppress(ModelFailed):
            await converse(
                Toolbox.for_intent(run, intent), prompts.for_refund(situation, intent.text)
            )
    return run.settled or answer_request(situation, replace(intent, want="refund_hint"))


def _without_a_customer(situation: Situation) -> Answer:
    elsewhere = situation.unidentified == "not_this_ticket"
    if situation.message.staff is None:
        return hand_over(situation, "another_sender" if elsewhere else "unknown_customer")
    if elsewhere:
        return Answer("answered", situation.voice("other_customer"))
    return Answer("asked", situation.voice("who"))


def _without_account_details(situation: Situation, answer: Answer | None) -> Answer:
    """Anyone can type an address, so an unverified sender reads the same whatever we found."""
    if answer is None or not (answer.proposal or answer.withdraws or answer.handover):
        answer = hand_over(situation, "unverified", reply=answer.text if answer else "—")
    return replace(answer, text=situation.voice("received"), citations=())
