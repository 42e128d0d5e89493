import json
from datetime import timedelta

import pytest
import time_machine
from hypothesis import given
from hypothesis import strategies as st

from agent.language.html import text_of
from bot.clients.helpdesks.zendesk import ZendeskSettings
from db.core.errors import SetupError
from handlers.webhooks.helpdesks import mail
from handlers.webhooks.helpdesks.zendesk import PUBLIC_TEST_SECRET
from tests.support.harness import AMY, APPROVE, DATA, DUPLICATE, LIN, PRORATED
from tests.support.helpdesks.chatwoot import TEMPLATE, Chatwoot
from tests.support.helpdesks.desk import AGENT, CUSTOMER, STRANGER, Case, Entry, now, running
from tests.support.helpdesks.zammad import Zammad
from tests.support.helpdesks.zendesk import Zendesk
from tests.support.odd_values import spoilt

VECTORS = json.loads((DATA / "vectors/helpdesks.json").read_text())["vectors"]
HOW_TO = "怎么关闭自动续费？"
AWAY = "I am out of the office until Monday with limited access to email."

only_chatwoot = pytest.mark.parametrize("desk", [Chatwoot], indirect=True)


@pytest.fixture
def world(stopped_world):
    return stopped_world


@pytest.fixture(params=[Zendesk, Chatwoot, Zammad])
async def desk(request, world):
    async with running(request.param, world) as desk:
        await world.start(**desk.settings())
        yield desk
        await world.stop()


async def write(world, desk, email, text, case=None, **details):
    case = await desk.write(email, text, case, **details)
    await world.settle()
    return case


async def test_every_vector_gets_its_verdict(world, desk):
    vectors = [each for each in VECTORS if each["provider"] == desk.name]
    assert len(vectors) == {"zendesk": 19, "chatwoot": 21, "zammad": 12}[desk.name]
    (secret,) = {each["secret"] for each in vectors}
    desk.sends_webhooks = False
    desk.cases = {n: Case(n, "li.lei@example.com") for n in (5001, 42, 43, 44, 61)}
    await world.start(**{f"{desk.name.upper()}_WEBHOOK_SECRET": secret})

    for vector in vectors:
        then, before = vector.get("then", {}), await world.sql("SELECT count(*) FROM messages")
        action, post_id = then.get("action"), int(then.get("dedupe_on", 31001))
        is_news = action in ("handle", "fetch_comments", "not_the_requester")
        if is_news and desk.name == "zendesk":
            by = STRANGER if action == "not_the_requester" else CUSTOMER
            desk.cases[5001].entries.append(Entry(post_id, by, then.get("text", "请退款")))
        headers = {name: text.encode("latin-1") for name, text in vector["headers"].items()}
        with time_machine.travel(vector["now"], tick=False):
            answer = await world.http.post(
                desk.webhook_url, content=vector["body"].encode(), headers=headers
            )
        assert answer.status_code == (202 if vector["expect"] == "accept" else 401), vector["id"]
        await world.settle()

        if action == "duplicate":
            assert answer.json() == {"status": "duplicate"}, vector["id"]
        if action in ("ignore", "duplicate"):
            assert await world.sql("SELECT count(*) FROM messages") == before, vector["id"]
        if is_news:
            ((ticket, body, is_requester),) = await world.sql(
                "SELECT external_id, body, messages.email IS NOT DISTINCT FROM tickets.email"
                " FROM messages JOIN tickets ON tickets.id = ticket_id WHERE delivery_key = %s",
                f"{desk.name}:{post_id}",
            )
            assert (ticket, body) == (then["ticket"], then.get("text", body)), vector["id"]
            assert is_requester == (action != "not_the_requester"), vector["id"]


async def test_a_refund_runs_end_to_end_and_our_own_replies_come_back_unanswered(world, desk):
    world.configure("[approval]", "[replies]\ntrust_mail = true\n[approval]")
    case = await write(
        world, desk, *DUPLICATE, how="signed_in" if desk.name == "chatwoot" else "mail"
    )
    (card,) = world.sandbox.finance
    assert "未经验证" not in card.text

    await world.click(AMY, card, APPROVE)

    assert world.payouts == [("INV-202609-0009", "39.00")]
    under_review, paid = case.replies
    assert "等待审核" in under_review
    assert "¥39.00" in paid
    assert await world.sql("SELECT taken_by FROM tickets") == [(None,)]
    assert await world.sql("SELECT body FROM messages") == [(DUPLICATE[1],)]
    assert world.sandbox.tickets.tickets == {}


async def test_only_a_proven_address_is_told_about_its_account(world, desk):
    question = "我今年一共付了多少钱"
    typed = await write(world, desk, DUPLICATE[0], question, how="typed")
    nobody = await write(world, desk, "nobody@example.com", question, how="typed")
    mailed = await write(world, desk, DUPLICATE[0], question, how="mail")
    signed_in = await write(world, desk, DUPLICATE[0], question)

    assert typed.replies == nobody.replies == mailed.replies
    assert not any(map(str.isdigit, typed.replies[0]))
    assert ("¥" in signed_in.replies[0]) == (desk.name != "zammad")

    await write(world, desk, "", "重复扣款了，请退到我的账户", signed_in, by=STRANGER, how="mail")
    assert signed_in.replies[1:] == typed.replies
    assert world.sandbox.finance == []


async def verdicts(world):
    return [each for (each,) in await world.sql("SELECT verified FROM messages ORDER BY id")]


@pytest.mark.parametrize("desk", [Zendesk], indirect=True)
async def test_zendesk_verifies_only_an_unflagged_comment_from_a_confirmed_address(world, desk):
    unconfirmed = desk.cases[1] = Case(1, DUPLICATE[0], is_confirmed=False)

    await write(world, desk, DUPLICATE[0], "你好")
    await write(world, desk, DUPLICATE[0], "你好", how="doubtful")
    await write(world, desk, "", "你好", unconfirmed)
    desk.shows_identities = False
    await write(world, desk, DUPLICATE[0], "你好")

    assert await verdicts(world) == [True, False, False, False]


@only_chatwoot
async def test_no_mail_verifies_anyone_on_chatwoot_since_it_may_be_a_reply_to(world, desk):
    world.configure("[approval]", "[replies]\ntrust_mail = true\n[approval]")
    case = await write(world, desk, DUPLICATE[0], "你好")

    await write(world, desk, "", "我今年一共付了多少钱", case, by=STRANGER, how="reply_to")

    assert await verdicts(world) == [True, False]
    assert not any(map(str.isdigit, case.replies[1]))


async def test_punctuation_arrives_whole_and_our_braces_are_not_expanded(world, desk):
    text = 'a, b,, [1, {"k": [2]}] {{ticket.id}} {% x %} <b>&amp; "q" \\n'
    case = await write(world, desk, DUPLICATE[0], text)
    assert await world.sql("SELECT body FROM messages") == [(text,)]

    await world.mention(
        LIN, f"回复 {desk.name}-{case.id} {{{{contact.email}}}} {{{{ticket.requester.email}}}}"
    )
    assert "contact.email" in case.replies[-1]
    assert DUPLICATE[0] not in case.replies[-1]
    assert await world.sql("SELECT taken_by FROM tickets") == [(None,)]


async def test_it_hands_over_and_keeps_quiet_once_a_person_has_replied(world, desk):
    case = await write(world, desk, DUPLICATE[0], "我要投诉，转人工")
    assert (case.status, case.team, len(case.replies)) == ("open", 5, 1)
    assert "转人工" in case.notes[0]
    (handover,) = world.sandbox.support

    await write(world, desk, "", "checking with billing", case, by=AGENT, public=False)
    assert handover.buttons
    await write(world, desk, "", "您好，我来处理。", case, by=AGENT)
    assert not handover.buttons

    case.status = "new"  # as when a customer writes into a resolved conversation
    await write(world, desk, "", HOW_TO, case)
    assert len(case.replies) == 1
    assert case.status == ("open" if desk.name == "chatwoot" else "new")
    assert world.sandbox.support == [handover]

    await world.mention(LIN, f"交还 {desk.name}-{case.id}")
    case.team = 99
    await write(world, desk, "", "还是没解决，我要投诉", case)
    assert (len(case.replies), case.team) == (2, 99)


async def test_a_reply_from_before_we_were_connected_keeps_the_bot_quiet(world, desk):
    desk.sends_webhooks = False
    case = await desk.write(DUPLICATE[0], "登录不了", at=now() - timedelta(days=2))
    await desk.write("", "请截图", case, by=AGENT, at=now() - timedelta(days=1))
    case.status, desk.sends_webhooks = "open", True

    await write(world, desk, "", HOW_TO, case)
    assert case.replies == []


async def test_a_withdrawal_counts_even_when_a_person_has_the_ticket(world, desk):
    world.configure("[approval]", "[replies]\ntrust_mail = true\n[approval]")
    case = await write(world, desk, *DUPLICATE, how="mail")
    case.status = "open"

    await write(world, desk, "", "不用退了，撤回申请", case, how="mail")
    assert await world.states() == ["withdrawn"]


async def test_the_outcome_is_not_told_to_a_new_requester(world, desk):
    case = await write(world, desk, *PRORATED)
    case.email = "someone.else@example.com"

    await world.click(AMY, world.sandbox.finance[0], APPROVE)
    assert (await world.states(), len(case.replies)) == (["paid"], 1)
    assert "请求人变了" in case.notes[0]


@pytest.mark.parametrize("desk", [Zendesk], indirect=True)
async def test_a_helpdesk_that_cannot_be_read_is_reported_and_read_once_it_is_mended(world, desk):
    await world.start(ZENDESK_CLIENT_SECRET="wrong")
    case = await desk.write(DUPLICATE[0], HOW_TO)
    await world.until("SELECT count(*) = 1 FROM outbox WHERE state = 'sent'")
    assert "check the ZENDESK_* settings" in world.sandbox.support[0].text

    await world.start(**desk.settings())
    await world.settle()
    assert len(case.replies) == 1


async def test_a_machine_is_never_answered_but_its_mail_is_left_for_people(world, desk):
    flagged = await write(world, desk, DUPLICATE[0], "Thanks for your mail.", how="automatic")
    unflagged = await write(world, desk, DUPLICATE[0], AWAY, how="mail")

    assert flagged.replies == unflagged.replies == []
    assert (unflagged.status, "自动回复" in unflagged.notes[0]) == ("open", True)
    assert await world.sql("SELECT count(*) FROM messages") == [(0,)]


@only_chatwoot
async def test_an_inboxs_out_of_office_text_and_a_doubled_message_get_one_answer(world, desk):
    case = await write(world, desk, DUPLICATE[0], "We are away. Leave a message.", by=TEMPLATE)
    assert case.replies == []

    await desk.write("", HOW_TO, case)
    again = await desk.announce(case, case.entries[1])
    await world.settle()

    assert again.json() == {"status": "duplicate"}
    (reply,) = case.replies
    assert "自动续费" in reply


@only_chatwoot
async def test_a_draft_is_a_private_note_until_staff_send_it(world, desk):
    world.configure("[approval]", '[replies]\nmode = "draft"\n[approval]')
    case = await write(world, desk, DUPLICATE[0], HOW_TO)
    assert (case.replies, len(case.notes)) == ([], 1)

    await world.click(LIN, world.sandbox.support[0], "发送")
    (reply,) = case.replies
    assert reply in case.notes[0]


async def test_a_reply_whose_answer_was_lost_is_looked_for_and_not_posted_again(world, desk):
    desk.faults.answers_to_lose, desk.signature = 1, "\n-- Support"
    case = await write(world, desk, DUPLICATE[0], HOW_TO)
    assert len(case.replies) == 1
    assert await world.sql("SELECT taken_by FROM tickets") == [(None,)]
    desk.signature = ""

    # The same words again, and this time the first attempt really fails.
    desk.faults.down = True
    await world.sandbox.mention(LIN, "oc_support", f"回复 {desk.name}-{case.id} {case.replies[0]}")
    await world.until("SELECT count(*) > 0 FROM outbox WHERE state = 'waiting' AND attempts > 0")
    desk.faults.down = False
    await world.settle()
    assert case.replies == [case.replies[0]] * 2


async def test_a_ticket_closed_while_finance_decides_is_reported(world, desk):
    case = await write(world, desk, *PRORATED)
    case.status = "closed"

    await world.click(AMY, world.sandbox.finance[0], APPROVE)

    assert await world.states() == ["paid"]
    (report,) = [each.text for each in world.sandbox.support if "已被关闭" in each.text]
    assert ("无法再回复" in report) == (desk.name == "zendesk") == (len(case.replies) == 1)
    assert await world.sql("SELECT count(*) FROM outbox WHERE state <> 'sent'") == [(0,)]


async def test_polling_finds_what_webhooks_missed_and_leaves_history_alone(world, desk):
    desk.sends_webhooks = False
    old = await desk.write(DUPLICATE[0], "我要投诉", at=now() - timedelta(days=3))
    await desk.write("", HOW_TO, old)
    missed = [await desk.write(DUPLICATE[0], HOW_TO) for _ in range(2)]
    answered = await desk.write(DUPLICATE[0], HOW_TO)
    await desk.write("", "在设置里。", answered, by=AGENT)
    by_phone = await desk.write(DUPLICATE[0], HOW_TO)
    answered.status = by_phone.status = "closed"

    for _ in range(2):
        await world.sweep("helpdesks")

    assert [len(case.replies) for case in (old, *missed, answered, by_phone)] == [1, 1, 1, 0, 0]
    assert answered.status == "closed"
    assert "自动续费" in old.replies[0]


async def test_no_odd_value_in_a_signed_event_gives_a_500(world, desk):
    await world.start(worker=False)
    case = await desk.write(DUPLICATE[0], HOW_TO, how="mail")

    for number, event in enumerate(spoilt(desk.event(case, case.entries[0]))):
        body = json.dumps(event).replace(str(case.entries[0].id), str(number)).encode()
        answer = await world.http.post(desk.webhook_url, content=body, headers=desk.sign(body))
        assert answer.status_code < 500, event


def test_zendesks_public_test_secret_is_refused():
    env = Zendesk(None, "", "http://127.0.0.1:9", PUBLIC_TEST_SECRET).settings()
    with pytest.raises(SetupError, match="ZENDESK_WEBHOOK_SECRET: that is Zendesk's public"):
        ZendeskSettings.of(env)


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>one<br>two</p><style>p {}</style><p>a &lt; b</p>", "one\ntwo\na < b"),
        (
            '<div>new</div><div class="gmail_attr">On Monday</div><blockquote>old</blockquote>',
            "new",
        ),
        ('<p>new</p><div id="divRplyFwdMsg">From: us</div><p>old</p>', "new"),
        ("<blockquote>old<blockquote>older</blockquote>old</blockquote>below", "below"),
        (
            'hi<div class="gmail_attr">Amy wrote:</div><blockquote>old</blockquote><p>inline</p>',
            "hi\ninline",
        ),
        ("<div>" * 20_000 + "deep", "deep"),
        ("1 < 2<!-- <p>no</p> -->&#" + "9" * 5000 + "; <a <b", "1 < 2 <a <b"),
    ],
    ids=["markup", "gmail", "outlook", "answered underneath", "inline", "nested", "broken"],
)
def test_html_becomes_the_new_words(html, text):
    assert text_of(html) == text


@given(st.text("<>/&;#![]-=\"' abdiv0x"))
def test_no_markup_breaks_the_reader(html):
    assert len(text_of(html)) <= len(html)


@pytest.mark.parametrize(
    ("text", "is_automatic"),
    [
        (AWAY, True),
        ("这是来自QQ邮箱的假期自动回复邮件。", True),
        ("您好，我最近正在休假中，无法亲自回复您的邮件。", True),
        ("This is an automated response. We have your message.", True),
        ("I'm on vacation with limited access to email, and was charged twice.", False),
        ("我正在休假，有急事：密码忘了怎么办？", False),
        ("自动回复功能怎么设置", False),
        ("Undelivered invoice e-mails: I never got my receipt", False),
        ("我正在出差，账号登录不了，很紧急，请帮我处理", False),
        (f"{AWAY} See https://example.com/?away", True),
    ],
)
def test_a_person_on_leave_is_not_taken_for_a_machine(text, is_automatic):
    assert mail.reads_as_automatic("", text, "a@example.com") == is_automatic
