import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.language.html import text_of
from agent.language.mail import LONGEST_QUOTE, Mail, read_mail, unquoted

NEW, OLD = "Which card is on file?", "Give the money back."
AMY, DESK = "Amy Ross <amy@example.com>", "Desk <desk@example.org>"
WROTE = f"On Tue, 3 Nov 2026 at 16:40, {DESK} wrote:"
OUTLOOK = f"From: {AMY}\nSent: Tuesday, November 3, 2026 4:40 PM\nTo: {DESK}\nSubject: Bill"
HEADERS = [
    OUTLOOK,
    f"________________________________\n{OUTLOOK}",
    OUTLOOK.replace("\n", "\n\n"),
    OUTLOOK.replace("\n", " "),
    f"**From:** {AMY}\n**Date:** 3 Nov 2026 16:40\n**To:** {DESK}",
    f"Feladó: {AMY}\nElküldve: 2026. november 3. 16:40\nCímzett: Desk\nTárgy: Számla",
    f"Από: {AMY}Ημερομηνία: 3/11/2026 16:40Προς: {DESK}",
    f"Subject: Bill\nDate: Tue, 3 Nov 2026 16:40\nFrom: {AMY}\nTo: {DESK}",
    f"---------- Forwarded message ---------\nFrom: {AMY}\nDate: Tue, 3 Nov 2026",
    f"Begin forwarded message:\n\n{OUTLOOK}",
    WROTE,
    WROTE.replace("<", "<\n"),
    WROTE.replace(" wrote", "\nwrote"),
    f"---- {WROTE[:-1]} ----",
    f"Am Di., 3. Nov. 2026 um 16:40 Uhr schrieb {DESK}:",
    f"Vào Th 3, 3 thg 11, 2026 lúc 16:40 {DESK} đã viết:",
    f"2026年11月3日(火) 16:40 {DESK}:",
    f"------------------ 原始邮件 ------------------\n发件人: {DESK};\n主题: 账单",
    f"---- 回复的原邮件 ----\n| 发件人 | {DESK} |\n| 发送日期 | 2026年11月3日 16:40 |",
    '在 2026-11-03 16:40:00，"客服" <desk@example.org> 写道：',
    "发件人： 客服\n发送时间： 2026-11-03 16:40\n收件人： amy\n主\u3000题： 账单",
    f"寄件者: {DESK}\n寄件日期: 2026年11月3日 下午 04:40\n收件者: Amy\n主旨: 帳單",
    f"{DESK} 於 2026年11月3日 下午4:40 寫道：",
]


@pytest.mark.parametrize("header", HEADERS)
def test_earlier_mail_is_cut_at_its_header(header):
    for gap, mark, line_end in [("\n\n", "", "\n"), ("\n", "", "\r\n"), ("\n", "> ", "\n")]:
        mail = read_mail(f"{NEW}{gap}{header}\n\n{mark}{OLD}".replace("\n", line_end))
        assert (mail.new, mail.is_edge_clear) == (NEW, True)
        assert mail.quoted.endswith(OLD)


@pytest.mark.parametrize(
    ("body", "new"),
    [
        (f"On 1 Nov 2026 at 10:15 it broke\n{WROTE}\n> {OLD}", "On 1 Nov 2026 at 10:15 it broke"),
        (f"On balance, no\n{WROTE}\n> {OLD}", "On balance, no"),
        (f"{NEW} {WROTE}\n> {OLD}", NEW),
        (NEW + OUTLOOK.replace("\n", "") + OLD, NEW),
        (f"Hi,\n{WROTE}\n> Better?\nNo.\n> Anything else?\n{NEW}", f"Hi,\nNo.\n{NEW}"),
        (f"{WROTE}\n> {OLD}\n\n{NEW}", NEW),
        (f"好的\n\n发自我的iPhone\n\n> 在 2026年11月3日，16:40，{DESK} 写道：\n> 退款", "好的"),
        (f"Look at this:\n> {OLD}", "Look at this:"),
        (f"<p>{NEW}</p><p>{WROTE}</p><blockquote>{OLD}</blockquote>", NEW),
        (f"{NEW}<br><br>" + OUTLOOK.replace("\n", "<br>") + f"<br>{OLD}", NEW),
        (f"<html><style>{'p {} ' * 9000}</style><pre>{NEW}\n&gt; {OLD}</pre></html>", NEW),
        (f"<div><blockquote>{'<p>Old.</p>' * 9000}</blockquote>{NEW}</div>", NEW),
        (f'<div>{NEW}<div class="gmail_attr">--- Forwarded message ---</div>{OLD}</div>', NEW),
        (f'<div>Hi<div class="gmail_signature"><div>Amy</div></div>{NEW}</div>', f"Hi\n\n{NEW}"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_the_senders_words_are_found_around_a_quote(body, new):
    mail = read_mail(body)
    assert (mail.new, mail.is_edge_clear) == (new, True)


@pytest.mark.parametrize(
    "body",
    [
        f"{NEW}\n{WROTE}\n> {'We are sorry about that. ' * 3}If you\nwant a refund, say so.",
        f"{NEW}\n> {'很抱歉给您带来不便' * 4}\n请退款",
        f"{NEW}\nFrom: amy@example.com\n{OLD}",
        f"{NEW}\nSaatja: Amy\nSaadetud: 3. november 2026 16:40\nAdressaat: Desk\nTeema: Arve",
        f"{NEW} {WROTE} {OLD}",
        f"On 3 November 2026 you wrote:\nWe can help.\nSo: {OLD}",
        f"{NEW}\nOn 3 Nov 2026 at 16:40 I paid as {AMY}:\n{OLD}",
        f"Hello,\n\n{OUTLOOK}\n\nAnything else?\n\n{OLD}",
        f"Begin forwarded message:\n{OUTLOOK}\n\n{OLD}",
    ],
)
def test_in_doubt_the_words_are_kept_and_the_edge_is_not_clear(body):
    mail = read_mail(body)
    assert not mail.is_edge_clear
    assert mail.new.endswith(body.split("\n")[-1])


@pytest.mark.parametrize(
    "body",
    [
        "It broke.\nThanks,\nAlso please refund it",
        "It broke.\nThanks,\nAmy\nand close the account",
        "Refund this one.\nThanks\nINV-202611-0001",
        "用不了\n谢谢\n全退",
        "One thing.\n--\nthe export is empty",
        "Thanks,\nAmy",
        "IT BROKE\nTHANKS\nSEND BACK EVERYTHING",
        "请退款\n谢谢\n全部",
        "Sent from my iPhone by mistake, refund it",
        "This email is confidential, and I was charged in error.",
        "Move us\nFrom: Basic\nTo: Pro",
        "Refund the time\nFrom: 2026-10-01 00:00\nTo: 2026-10-31 23:59",
        f"Customer: {AMY}\nDate: 2026-11-03 16:40\nAmount: 20\nReason: charged twice",
        "邮箱：amy@example.com\n时间：2026-11-03 16:40\n问题：扣了两次",
        "On 3 Nov 2026 at 16:40 I saw this:\nCard declined",
        "Seats < 5, so write to <amy@example.com>. The export shows <br> and <b>.",
        ">_< 扣了两次",
        ">100 users cannot sign in",
    ],
)
def test_an_ordinary_message_is_whole_and_clear(body):
    assert read_mail(body) == Mail(body, "", "", True)


@pytest.mark.parametrize(
    "signature",
    [
        "Kind regards,\nAmy Ross\nHead of Finance | Ross & Co.\nTel: +44 20 7946 0000",
        "-- \namy, bookkeeper",
        "祝好\n王芳\n示例科技有限公司\n电话：010-55550000",
        "Sent from my iPhone",
        "This e-mail is confidential. If you are not the\nintended recipient, delete it.",
        "本邮件含有保密信息，仅限收件人使用。",
    ],
)
def test_a_signature_is_set_aside_and_a_postscript_is_not(signature):
    assert read_mail(f"{NEW}\n\n{signature}") == Mail(NEW, "", signature, True)
    assert read_mail(f"{NEW}\n{signature}\nP.S. Be quick.").new == f"{NEW}\nP.S. Be quick."


def test_the_senders_labelled_line_is_no_part_of_the_header_under_it():
    assert read_mail(f"Note: ask {AMY}\n{OUTLOOK}\n{OLD}").new == f"Note: ask {AMY}"


def test_a_helpdesk_keeps_an_answer_under_a_quote_that_holds_a_signature():
    quote = '<blockquote><div class="gmail_signature">Desk</div></blockquote>'
    assert text_of(f"<p>Hi</p>{quote}<p>{NEW}</p>") == f"Hi\n{NEW}"


def test_a_colleagues_quote_is_kept_without_its_marks():
    assert unquoted(f"See:\n> > {OLD}") == f"See:\n{OLD}"


PIECES = [*HEADERS, NEW, "", "> ", ">", "-- ", "Thanks,", "Amy", "From:", "*", "<div>", "\r", "："]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=8))
def test_a_marked_quote_is_never_new_and_the_first_sentence_always_is(pieces):
    mail = read_mail("\n".join(["It broke.", *pieces, f"> {OLD}"]))
    assert mail.new.startswith("It broke.")
    assert OLD not in mail.new
    assert len(mail.quoted) <= LONGEST_QUOTE
