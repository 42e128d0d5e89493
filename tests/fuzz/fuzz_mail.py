"""Anybody can send a mail, so reading one has to be quick whatever is in it."""

from pathlib import Path

from hypothesis import strategies as st

from agent.language.html import text_of
from agent.language.mail import LONGEST_QUOTE, read_mail
from handlers.http.bodies import LARGEST_BODY
from handlers.webhooks.helpdesks.mail import reads_as_automatic
from tests.fuzz.damage import damaged_bytes, long_texts
from tests.fuzz.limits import fuzzed

MAILS = [each.read_bytes() for each in sorted((Path(__file__).parents[1] / "data/mail").iterdir())]
PLAIN = [
    *("\n", "\r", " ", "\t", "> ", "＞", "-- \n", "-----", "____", "*", ":", "：", ",", "<", ">"),
    *("On ", " wrote:", "From: ", "Sent: ", "To: ", "Subject: ", "Original Message", "Regards,"),
    *("在 ", "写道：", "发件人：", "发送时间：", "原始邮件", "发自我的iPhone", "你好", "请退款"),
    *("a", "1", "a@b.cn", "2026-10-12 ", "10:30", "Oct ", "Tel: ", "+86 ", "http://", "."),
]
HTML = [
    *("<div>", "</div>", "<p>", "<br>", "<blockquote>", "</blockquote>", "<table><tr><td>", "<b>"),
    *('<div class="gmail_quote">', '<div class="gmail_signature">', "<hr>", "<li>", "<pre>"),
    *('<div id="divRplyFwdMsg">', '<a href="', '<img alt="', '<p style="display:none">', '">'),
    *("<!--", "-->", "<![", "<![if ", "<?", "<!", "</", "<style>", "<script>", "&#", "&#x", ";"),
]


def read(body):
    assert len(read_mail(body).quoted) <= LONGEST_QUOTE
    assert reads_as_automatic(body[:200], body, None) in (True, False)


@fuzzed(long_texts(PLAIN, LARGEST_BODY))
def test_plain_text(body):
    read(body)


@fuzzed(long_texts([*HTML, "请退款", "a", " ", "\n", "9"], LARGEST_BODY))
def test_html(body):
    read(f"<html><body><div>{body}</div>")
    assert isinstance(text_of(body), str)


@fuzzed(st.sampled_from(MAILS).flatmap(damaged_bytes))
def test_damaged_mails(raw):
    read(raw.decode(errors="replace"))
