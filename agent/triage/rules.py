"""Triage by rules."""

from agent.refunds.clues import clues_in, named_invoices
from agent.situation import Situation
from agent.text import pattern
from agent.triage import follow_up
from agent.triage.intent import Intent
from agent.triage.refund_wording import refund_want
from db.records import Category

_TOPICS: dict[Category, str] = {
    "complaint": r"投诉|12315|转人工|人工客服|\bcomplain|\b(?:speak|talk)_to_(?:a|an|the|your)_",
    "invoice": r"发票|专票|普票|抬头|fapiao|tax_invoice|\bvat\b",
    "bug": r"报错|卡在|闪退|崩溃|打不开|\berror|\bcrash|\bblank|\bbug",
    "account": r"登录|密码|验证码|账号|log_?in|password|sign_?in",
    "billing": r"扣款|续费|收费|账单|付了|\bbill|\bcharge|\brenew|\bprice",
    "chitchat": r"^(?:你好|在吗|谢谢|hi\b|hello|thank)",
}
_TOPIC_PATTERNS = {category: pattern(words) for category, words in _TOPICS.items()}


def triage(situation: Situation) -> list[Intent]:
    text = situation.text
    want = refund_want(text)
    if want in (None, "refund") and _answers_our_question(situation):
        return [Intent("refund", "choice", text)]
    if want is None and situation.refunds_here:
        if follow_up.says_never_mind(text):
            want = "withdrawal"
        elif follow_up.asks_for_news(text):
            want = "refund_status"
    if want:
        return [Intent("refund", want, text)]
    topics = (category for category, words in _TOPIC_PATTERNS.items() if words.search(text))
    category: Category = next(topics, "other")
    return [Intent(category, "person" if category == "complaint" else "help", text)]


def _answers_our_question(situation: Situation) -> bool:
    question, text = situation.open_question, situation.text
    if question is None:
        return False
    if follow_up.picks(text, len(question.offered)):
        return True
    if len(text) > 40 or any(mark in text for mark in ("?", "吗", "不", "n't", "发票")):
        return False
    own = situation.invoices
    return bool(named_invoices(text, own)[0] or any(clues_in(text, own, situation.today)))
