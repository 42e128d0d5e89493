"""Each of Feishu's refusals has its own way out."""

from bot.sandbox.feishu.tenant import FeishuMessage
from bot.sandbox.world import FINANCE, SUPPORT
from handlers.chat.feishu.events import MESSAGE
from tests.support.harness import AMY, APPROVE, DUPLICATE, HE, LARGE, LIN, PRORATED


async def test_a_message_that_takes_no_reply_in_a_thread_is_answered_another_way(world):
    tenant, people = world.sandbox.feishu, world.sandbox.feishu_people

    for state in ("aggregated", "hidden", "system", "self_destructing", "deleted"):
        message = tenant.add(FeishuMessage(SUPPORT, LIN, {"text": "帮助"}, state=state))
        await people.push(MESSAGE, people.message_event(message, "text", {"text": "@_user_1 帮助"}))
        await world.settle()

        answer = world.sandbox.support[-1]
        assert "待办" in answer.text, state
        assert answer.root_id == (message.id if state == "aggregated" else None)

    # Out of its thread, a notice has to say which ticket it is about.
    _, card = await world.propose(*PRORATED)
    first = world.sandbox.support[-1]
    await world.click(AMY, card, "问客服", "用了几个月？")
    assert not world.sandbox.support[-1].text.count("T1041")
    first.state = "deleted"
    await world.click(AMY, card, APPROVE)
    assert world.sandbox.support[-1].text.startswith("工单 T1041")


async def test_a_deleted_card_is_posted_anew_only_while_a_decision_is_due(world):
    _, first = await world.propose(*LARGE)

    async def sign_and_delete(person, card):
        await world.start(worker=False)
        await world.sandbox.click(person, card, APPROVE)
        card.state = "deleted"
        await world.start()
        await world.settle()

    await sign_and_delete(AMY, first)
    _, second = world.sandbox.finance
    await sign_and_delete(HE, second)

    assert await world.states() == ["paid"]
    assert [each for each in world.sandbox.finance if each.is_card] == [first, second]
    assert await world.sql("SELECT count(*) FROM outbox WHERE state <> 'sent'") == [(0,)]


async def test_a_fault_of_the_set_up_names_its_switch_and_the_card_waits_for_it(world):
    tenant = world.sandbox.feishu
    waits_for = "SELECT count(*) > 0 FROM outbox WHERE state = 'waiting' AND last_error LIKE %s"

    tenant.is_app_enabled = False
    await world.sandbox.tickets.write(*DUPLICATE)
    await world.until(waits_for, "%99991662: the app is disabled%")
    assert len(tenant.access_tokens) == 1  # a new one would not help

    tenant.scopes.remove("im:message:send_as_bot")
    tenant.is_app_enabled = True
    link = f"{world.sandbox.url}/app/{tenant.app_id}/auth?q=im:message,im:message:send_as_bot"
    await world.until(waits_for, f"%scope im:message or im:message:send_as_bot%{link}")

    tenant.scopes.add("im:message:send_as_bot")
    await world.settle()
    assert len(world.sandbox.finance) == 1

    tenant.connection_groups.add(FINANCE)
    await world.write(*PRORATED)
    assert any("私有互通群" in each.text for each in world.sandbox.support)
