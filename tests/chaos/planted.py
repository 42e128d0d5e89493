"""The product with bugs planted in it, for the checker to catch. It is run in place of `bot`."""

from dataclasses import replace
from uuid import uuid4

from fastapi.responses import JSONResponse

from agent.tools.remote import ToolServer
from bot.cli import app
from bot.clients.errors import CallFailed
from bot.clients.gateways.gateway import QueryableGateway
from bot.clients.webhooks import ActionWebhook
from bot.jobs.delivery.posting import Poster
from bot.runtime import app as web_app
from cards.card import Card
from db.billing import imports, merging
from db.billing.reported import ReportedRefund
from db.tickets import helpdesks


def instead_of(owner, name):
    """The bug is given the real thing as its first argument."""

    def plant(bug):
        real = getattr(owner, name)
        setattr(owner, name, lambda *given, **named: bug(real, *given, **named))

    return plant


@instead_of(QueryableGateway, "send")
async def pays_under_a_new_key_after_a_lost_answer(send, gateway, payout):
    try:
        return await send(gateway, payout)
    except CallFailed:
        payment = await gateway.payment(payout.payment_ref)
        return await gateway.refund(payment, replace(payout, key=f"{payout.key}R2"))


@instead_of(ActionWebhook, "run")
async def acts_under_a_new_id_after_a_lost_answer(run, webhook, action):
    try:
        return await run(webhook, action)
    except CallFailed:
        return await run(webhook, replace(action, id=f"{action.id}2"))


@instead_of(ToolServer, "change")
async def calls_a_tool_again_after_a_lost_answer(change, *given):
    try:
        await change(*given)
    except ConnectionError:
        await change(*given)


@instead_of(helpdesks, "begin_post")
async def forgets_that_it_has_tried_to_reply(begin_post, *given):
    await begin_post(*given)
    return True


@instead_of(Poster, "post_about")
async def posts_each_card_twice(post_about, poster, ticket, to, content, key, *more, **named):
    if isinstance(content, Card):
        await post_about(poster, ticket, to, content, str(uuid4()), *more, **named)
    return await post_about(poster, ticket, to, content, key, *more, **named)


@instead_of(imports, "upsert")
def imports_each_amount_too_high(upsert, conn, table, columns, rows):
    names = ["row", *columns]
    rows = ([v + 1 if n == "amount" else v for n, v in zip(names, r, strict=True)] for r in rows)
    return upsert(conn, table, columns, rows)


@instead_of(merging, "store")
def syncs_our_own_refunds_as_somebody_elses(store, conn, records, zone):
    refunds = (each for each in records if isinstance(each, ReportedRefund))
    return store(conn, [replace(each, request_id=None) for each in refunds], zone)


@instead_of(web_app, "unavailable")
def acknowledges_what_it_could_not_store(_):
    return JSONResponse({}, 202)


if __name__ == "__main__":
    app()
