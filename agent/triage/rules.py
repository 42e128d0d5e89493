"""The first layer: wording that leaves no doubt."""

from agent.refunds.clues import clues_in, named_invoices
from agent.situation import Situation
from agent.triage import follow_up
from agent.triage.intent import Intent
from agent.triage.refund_wording import refund_want
from agent.triage.wording import says
from db.records import Category

_TOPICS: tuple[Category, ...] = ("invoice", "account", "billing", "bug")


def follows_up_a_refund(situation: Situation) -> Intent | None:
    """A short message that makes sense only after what was said before."""
    text = situation.text
    if situation.reissues:
        return Intent("refund", "choice", text)
    want = refund_want(text)
    if want in (None, "refund") and _answers_our_question(situation):
        return Intent("refund", "choice", text)
    if want is None and situation.refunds_here and not topics_of(text):
        if says("never_mind", text):
            return Intent("refund", "withdrawal", text)
        if says("any_news", text):
            return Intent("refund", "refund_status", text)
    return None


def needs_a_person(situation: Situation) -> Intent | None:
    text, last = situation.text, situation.last_turn
    if says("complaint", text) or says("wants_a_person", text):
        return Intent("complaint", "person", text)
    if last and last.outcome == "answered" and says("did_not_help", text):
        return Intent(last.category, "not_helped", text)
    return None


def topics_of(text: str) -> list[Category]:
    return [topic for topic in _TOPICS if says(f"about_{topic}", text)]


def _answers_our_question(situation: Situation) -> bool:
    question, text = situation.open_question, situation.text
    if question is None:
        return False
    if follow_up.picks(text, len(question.offered)):
        return True
    if len(text) > 40 or says("asks", text) or says("says_no", text) or says("about_invoice", text):
        return False
    own = situation.invoices
    named, names_another = named_invoices(text, own)
    return bool(named or names_another or any(clues_in(text, own, situation.today)))
