"""What whoever is on call relies on."""

import json
import logging
import shutil
from collections import defaultdict
from pathlib import Path

import psycopg
from fastapi import FastAPI, Request
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families
from psycopg.conninfo import make_conninfo
from psycopg.rows import dict_row

from bot.observability import logs
from bot.runtime.server import address_of, listen, serving
from bot.sandbox.world import COMPANY
from db.billing import customer_sql
from db.core import migrate
from db.core.connection import Connection
from tests.support.harness import AMY, APPROVE, DUPLICATE, LARGE, LIN, PRORATED, REJECT
from tests.support.model_server import calls, says

LIU = DUPLICATE[0]


async def everything_stored(world):
    tables = await world.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    return str([await world.sql(f"SELECT each::text FROM {name} each") for (name,) in tables])


async def test_a_ticket_is_one_trace_linked_across_the_pause_and_its_logs_name_it(
    model, stopped_world
):
    world, spans, collector = stopped_world, [], FastAPI()

    @collector.post("/v1/traces")
    async def collect(request: Request):
        for resource in ExportTraceServiceRequest.FromString(await request.body()).resource_spans:
            spans.extend(span for scope in resource.scope_spans for span in scope.spans)

    model.will_write(calls("list_subscriptions"), says("{{colleague}}"), reading=says("?"))
    world.sandbox.billing.faults.answers_to_lose = 1
    async with serving(collector, listener := listen()):
        world.env["OTEL_EXPORTER_OTLP_ENDPOINT"] = address_of(listener)
        async with world.process("serve", "--port", world.port) as server:
            await world.until_ready()
            await world.write(LIU, "导出报表时报错，打不开")
            _, card = await world.propose(*DUPLICATE)
            await world.click(AMY, card, APPROVE)
            await world.http.get(f"{world.url}/console/sign-in?link=spl_secret")
            server.terminate()
            lines = [json.loads(line) for line in (await server.stderr.read()).splitlines()]

    traces = defaultdict(set)
    for span in spans:
        traces[span.trace_id].add(span.name)
    asking, proposing = (
        each for each, names in traces.items() if "POST /webhooks/tickets" in names
    )
    (deciding,) = (each for each, names in traces.items() if "job pay" in names)
    assert traces[asking] >= {
        *("job run_ticket", "graph", "recall", "understand", "answer", "commit", "write"),
        *("tool list_subscriptions", "model answer", "job deliver", "call REPLY_WEBHOOK_URL"),
    }
    assert traces[deciding] >= {"POST /webhooks/feishu", "job resume_ticket", "report"}
    linked = {(span.trace_id, link.trace_id) for span in spans for link in span.links}
    assert linked == {(deciding, proposing)}
    assert "spl_secret" not in str(spans)

    ((refund, ticket),) = await world.sql("SELECT id, ticket_id FROM refunds")
    (retry,) = [line for line in lines if "pay will run again" in line["message"]]
    assert (retry["refund_id"], retry["ticket_id"], retry["trace_id"]) == (
        refund,
        ticket,
        deciding.hex(),
    )


def test_a_secret_in_an_exception_does_not_reach_the_log(monkeypatch, capsys):
    monkeypatch.setattr(logging.getLogger(), "handlers", [])
    logs.configure(
        {
            "CARD_SIGNING_KEYS": "first-key, second-key",
            "DATABASE_URL": "postgresql://me:hunter22@db/x",
        }
    )

    error = ValueError(f"second-key hunter22 spt_{'a' * 48} 13800138000 liuyang@example.com")
    logging.getLogger("library").error("Failed", exc_info=error)

    message = json.loads(capsys.readouterr().err)["message"]
    assert message == "Failed\nValueError: [secret] [secret] [secret] ****8000 l***@example.com"


async def test_metrics_give_the_age_of_the_oldest_job_and_the_oldest_waiting_refund(world):
    await world.propose(*DUPLICATE)
    await world.start(worker=False)
    await world.sandbox.tickets.write(*PRORATED)
    await world.sql("UPDATE jobs SET queued_at = now() - interval '100 s'")
    await world.sql("UPDATE refunds SET changed_at = now() - interval '2 h'")

    families = text_string_to_metric_families((await world.http.get(f"{world.url}/metrics")).text)
    read = {
        (each.name.removeprefix("supportpilot_"), *each.labels.values()): each.value
        for family in families
        for each in family.samples
    }
    assert read["oldest_job_seconds", "tickets"] >= 100
    assert read["oldest_open_refund_seconds", "pending"] >= 7200
    assert (read["jobs", "tickets"], read["jobs", "money"], read["workers",]) == (1, 0, 0)
    assert read["request_seconds_count", "/webhooks/tickets", "202"] >= 2


async def test_erasing_a_customer_leaves_nothing_of_them_and_the_books_whole(world):
    _, card = await world.propose(LIU, "九月被扣了两次，请退一笔，我住在梧桐巷")
    await world.write(LIU, "我要投诉，回电 13800138000")
    await world.mention(LIN, f"查 {LIU}")
    await world.mention(LIN, f"{LIU} 的套餐什么时候到期")
    anothers = await world.write(PRORATED[0], "怎么开专票")
    await world.write(LIU, "我在梧桐巷，也想问", anothers)
    assert "tickets []" in (await world.cli("erase", LIU[3:])).stdout
    assert "under way" in (await world.cli("erase", LIU, "--yes")).stderr
    await world.click(AMY, card, REJECT, "梧桐巷那位已经线下退过")
    books = (await world.cli("refunds", "list", "--json")).stdout.splitlines()
    personal = ("liuyang", "刘洋", "远洋图文", "梧桐巷", "13800138000")

    await world.cli("erase", LIU)
    before = await everything_stored(world)
    assert all(each in before for each in personal)
    assert (await world.cli("erase", LIU, "--yes")).exit_code == 0
    await world.cli("import", "customers", COMPANY / "customers.csv")

    after = await everything_stored(world)
    assert [each for each in personal if each in after] == []
    assert "怎么开专票" in after
    assert (await world.cli("audit", "verify")).exit_code == 0
    (erased,) = (await world.cli("refunds", "list", "--json")).stdout.splitlines()
    assert json.loads(erased) == json.loads(books[0]) | {"customer": "[erased]", "note": "[erased]"}


async def test_old_text_is_erased_unless_a_refund_still_needs_it(world):
    world.configure("[approval]", "[retention]\ntext_days = 90\n[approval]")
    _, card = await world.propose(*DUPLICATE)
    await world.click(AMY, card, APPROVE)
    await world.propose(*PRORATED)
    await world.mention(LIN, "待办")
    await world.sql("UPDATE tickets SET updated_at = now() - interval '91 days'")
    await world.sql("UPDATE outbox SET sent_at = now() - interval '31 days'")
    await world.write(*LARGE)

    await world.sweep("retention")

    stored = await everything_stored(world)
    assert [each[1] in stored for each in (DUPLICATE, PRORATED, LARGE)] == [False, True, True]
    assert await world.sql("SELECT count(*) FROM outbox WHERE ticket_id IS NULL") == [(0,)]
    assert (await world.cli("audit", "verify")).exit_code == 0
    first = world.sandbox.tickets.tickets["T1041"]
    await world.write(PRORATED[0], "退款到哪了", first)
    await world.write(LIU, "退款到哪了", first)
    assert [each["outcome"] for each in first.replies[-2:]] == ["escalated", "answered"]


def test_an_empty_database_does_not_replace_a_backup(cli, new_database, tmp_path):
    (tmp_path / "backup").write_text("last night's")
    empty = new_database("template0")

    assert "empty" in cli("backup", "backup", DATABASE_URL=empty).stderr
    assert (tmp_path / "backup").read_text() == "last night's"
    assert "pg_restore failed" in cli("restore", "backup", DATABASE_URL=empty).stderr


async def test_a_paused_refund_moves_to_a_managed_database_and_through_an_upgrade(
    world, cluster, tmp_path, monkeypatch
):
    ticket, card = await world.propose(*DUPLICATE)
    assert (await world.cli("backup", tmp_path / "backup")).exit_code == 0
    assert "in use" in (await world.cli("restore", tmp_path / "backup")).stderr
    await world.stop()

    # As a provider sets it up: an owner who is no superuser.
    async with await psycopg.AsyncConnection.connect(cluster, autocommit=True) as admin:
        await admin.execute("CREATE ROLE managed LOGIN CREATEROLE")
        await admin.execute("CREATE DATABASE managed OWNER managed")
    url = world.env["DATABASE_URL"] = make_conninfo(cluster, user="managed", dbname="managed")
    assert (await world.cli("restore", tmp_path / "backup")).exit_code == 0

    later_release = shutil.copytree(
        Path(migrate.__file__).parent / "migrations", tmp_path / "migrations"
    )
    (later_release / "9999_next.sql").write_text("CREATE INDEX ON refunds (rule)")
    with monkeypatch.context() as patch:
        patch.setattr(migrate, "files", lambda package: tmp_path)
        await world.start()
        async with await Connection.connect(
            url, autocommit=True, row_factory=dict_row
        ) as world.conn:
            await world.click(AMY, card, APPROVE)
            assert await world.states() == ["held"]
            await world.cli("payouts", "resume")
            await world.sweep()
        assert (await world.cli("audit", "verify")).exit_code == 0

    assert world.payouts == [("INV-202609-0009", "39.00")]
    assert ticket.replies[-1]["refund_state"] == "paid"
    assert await customer_sql.run(url, "C0003", "SELECT id FROM customers") == [{"id": "C0003"}]
    assert "later release" in (await world.cli("refunds", "list")).stderr
