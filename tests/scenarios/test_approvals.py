"""Our token, and the person: the second and third checks on a click."""

import copy
from datetime import UTC, datetime, timedelta

import pytest

from cards.signing import Signer
from db.approvals import approvals
from tests.support.harness import (
    AMY,
    APPROVE,
    DUPLICATE,
    HE,
    LARGE,
    LIN,
    PRORATED,
    REJECT,
    ZHOU,
    token_of,
)


async def press(world, user, card, token):
    toast = await world.sandbox.feishu_people.act(
        user, card, {"tag": "button", "value": {"token": token}}
    )
    await world.settle()
    return toast


def with_part(token, place, part):
    parts = token.split("_")
    parts[place] = part
    return "_".join(parts)


async def test_a_token_that_is_altered_or_moved_changes_nothing_and_is_audited(world):
    _, card = await world.propose(*LARGE)
    _, other = await world.propose(*PRORATED)
    token, others = token_of(card, APPROVE), token_of(other, APPROVE)
    approval = await approvals.get(world.conn, token.split("_")[1])
    signer, now = Signer([world.env["CARD_SIGNING_KEYS"]]), datetime.now(UTC)
    before = copy.deepcopy([card.content, other.content])

    attempts = [
        (card, with_part(token, 5, "0" * 32), "bad_signature"),
        (card, with_part(token, 3, "9999999999"), "bad_signature"),  # a later expiry
        (card, with_part(token, 2, "2"), "bad_signature"),  # another step
        (card, with_part(token_of(card, REJECT), 0, "approve"), "bad_signature"),  # another action
        (card, with_part(others, 1, approval.id), "bad_signature"),  # another refund
        (card, with_part(token, 1, "RF0000000000"), "bad_signature"),
        (card, "ünïcode\x00", "bad_signature"),
        (other, token, "stray_card"),
        (card, signer.sign(approval, 1, "approve", now - timedelta(seconds=1)), "expired"),
        (card, signer.sign(approval, 2, "approve", approval.expires_at), "already_decided"),
        (card, signer.sign(approval, 1, "paid", approval.expires_at), "already_decided"),
    ]
    for target, forged, _ in attempts:
        assert (await press(world, AMY, target, forged))["type"] != "success"

    assert await world.refusals() == [why for _, _, why in attempts]
    assert [card.content, other.content] == before
    assert await world.sql("SELECT count(*) FROM signatures") == [(0,)]


async def test_a_rotated_key_still_verifies_and_a_retired_one_does_not(world):
    _, first = await world.propose(*DUPLICATE)
    _, second = await world.propose(*PRORATED)
    old, new = world.env["CARD_SIGNING_KEYS"], "n" * 32

    await world.start(CARD_SIGNING_KEYS=f"{new}, {old}")
    assert (await world.click(AMY, first, APPROVE))["type"] == "success"
    _, third = await world.propose("lina@example.com", "申请退款")

    retired = token_of(second, APPROVE)
    await world.start(CARD_SIGNING_KEYS=new)
    assert (await press(world, AMY, second, retired))["type"] == "error"
    assert (await world.click(AMY, third, APPROVE))["type"] == "success"
    assert await world.states() == ["paid", "pending", "paid"]
    assert await world.refusals() == ["retired_key"]

    await world.sweep()
    await world.until("SELECT count(DISTINCT key_id) = 1 FROM posted_cards")
    assert (await world.click(AMY, second, APPROVE))["type"] == "success"


async def test_a_form_submitted_without_its_value_still_rejects(world):
    _, card = await world.propose(*DUPLICATE)
    action = {
        "tag": "button",
        "name": card.buttons[REJECT]["name"],
        "form_value": {"reason": "不符"},
    }

    await world.sandbox.feishu_people.act(AMY, card, action)

    assert await world.sql("SELECT state, note FROM refunds") == [("rejected", "不符")]


@pytest.mark.parametrize(
    ("user", "toast"), [(LIN, "这一步需要财务来处理。"), ("ou_visitor", "你不在审批人名单中。")]
)
async def test_someone_without_the_role_is_told_why(world, user, toast):
    _, card = await world.propose(*DUPLICATE)

    assert await world.click(user, card, APPROVE) == {"type": "error", "content": toast}
    assert await world.click(user, card, REJECT, "no") == {"type": "error", "content": toast}
    assert list(card.buttons) == [APPROVE, REJECT, "调低金额", "问客服"]


async def test_a_large_refund_needs_two_different_people_in_order(world):
    _, card = await world.propose(*LARGE)
    first_step = token_of(card, APPROVE)
    assert "● 财务：等待审批（老周、Amy）\n○ 财务负责人" in card.text

    await world.click(HE, card, APPROVE)  # the only controller
    await world.click(AMY, card, APPROVE)
    assert "● 财务负责人：等待审批（何总）" in card.text
    await world.click(ZHOU, card, APPROVE)
    await press(world, HE, card, first_step)
    assert await world.refusals() == ["would_strand", "wrong_role", "already_decided"]
    assert world.payouts == []

    await world.click(HE, card, APPROVE)
    assert world.payouts == [("INV-202610-0019", "2392.00")]


async def test_a_new_name_or_role_does_not_let_one_person_sign_twice(world):
    _, card = await world.propose(*LARGE)
    await world.click(AMY, card, APPROVE)

    world.configure('name = "Amy"\nroles = ["finance"]', 'name = "Amy Wu"\nroles = ["controller"]')
    await world.click(AMY, card, APPROVE)

    assert await world.refusals() == ["already_signed"]


async def test_a_role_that_was_taken_away_is_gone_at_once(world):
    _, card = await world.propose(*DUPLICATE)

    world.configure('name = "Amy"\nroles = ["finance"]', 'name = "Amy"\nroles = []')
    await world.click(AMY, card, APPROVE)

    assert await world.refusals() == ["wrong_role"]


async def test_nobody_approves_what_they_asked_for(world):
    await world.mention(ZHOU, "liuyang@example.com 说九月扣了两次，帮他退一笔")
    (card,) = world.sandbox.finance

    assert (await world.click(ZHOU, card, APPROVE))["content"] == "不能审批自己发起的申请。"
    assert "等待审批（Amy、何总）" in card.text


async def test_a_refund_that_nobody_could_sign_gets_no_card(world):
    _, answer = await world.mention(HE, "zhouting@example.com 重复扣款了，退一笔")
    above_every_tier = await world.write("machao@example.com", "申请全额退款")

    assert "凑不齐审批人" in answer.text
    assert above_every_tier.replies[0]["outcome"] == "escalated"
    assert "¥28,500.00，超出了最高审批额度" in world.sandbox.support[-1].text
    assert world.sandbox.finance == []


@pytest.mark.parametrize(
    ("request_", "answer"),
    [("zhulin@example.com 要退款", "退专业版那笔"), ("帮客户退一下款", "lina@example.com 要退款")],
)
async def test_a_requester_stays_one_when_a_colleague_takes_the_thread_up(world, request_, answer):
    thread, _ = await world.mention(ZHOU, request_)
    await world.mention(LIN, answer, thread)

    await world.click(ZHOU, world.sandbox.finance[0], APPROVE)

    assert await world.refusals() == ["own_request"]


async def test_an_edit_that_loses_a_group_leaves_the_last_good_configuration(world):
    world.configure('purpose = "finance"', 'purpose = "support"')

    await world.propose(*DUPLICATE)

    assert (await world.until_ready()).json()["config"] == "stale"
