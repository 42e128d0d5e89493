"""A question about refunds gets the policy's words and what it means for this account. No more."""

from agent.answer import Answer, join
from agent.answers.quoted import quote
from agent.refunds import explain
from agent.refunds.choice import Chosen, Unsure, choose
from agent.refunds.policy import Verdict, assess_all
from agent.run import Run
from agent.situation import Situation
from agent.triage.intent import Intent
from agent.triage.wording import says


async def answer_question(run: Run, intent: Intent) -> Answer | None:
    answers = [await quote(run, intent), _what_it_would_be(run.situation, intent)]
    found = [answer for answer in answers if answer]
    return join(found) if found else None


def _what_it_would_be(situation: Situation, intent: Intent) -> Answer | None:
    may_tell = situation.message.verified and "check_refund" in situation.config.tools_for("refund")
    if not (may_tell and situation.invoices and says("asks_if_refundable", intent.text)):
        return None
    verdicts = assess_all(situation.invoices, situation.config, situation.today)
    match choose(intent.text, verdicts, situation.today):
        case Chosen(verdict):
            meant = [verdict]
        case Unsure(several):
            meant = several[-3:]
        case _:
            return None
    lines = [_line(situation, verdict) for verdict in meant]
    if meant[0].eligible:
        lines.append(situation.voice("how_to_ask"))
    return Answer("answered", "\n".join(lines))


def _line(situation: Situation, verdict: Verdict) -> str:
    voice = situation.voice
    return voice(
        f"would_{verdict.decision}",
        invoice=verdict.invoice.id,
        reason=explain.reason(voice.say, verdict),
    )
