"""Plays what staff write through the whole product, on Feishu and on DingTalk.

    python -m tests.measure.staff FILE [--recorded FOLDER] [--on feishu] [--verbose]

A line of FILE has `id`, `say` and `means`, and perhaps `about` and `in_thread_of`. It is right if
that was done, or offered on a button, about the right thing. It does harm if anything changed that
it did not mean. It uses the environment's LLM_ settings, and a database of its own.

With --recorded, the model answers through files. Each request is written to
FOLDER/requests/KEY.json, and FOLDER/answers/KEY.json is to hold the assistant's message. All lines
are played until they need an answer that is not there; once all those have come, they are played
again. Answers are kept, so a second run asks only what has changed.
"""

import argparse
import asyncio
import json
import logging
import os
import re
import secrets
import tempfile
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from unittest import mock

import psycopg
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from psycopg.conninfo import make_conninfo
from psycopg.rows import dict_row

from bot.sandbox.world import SUPPORT, load_sample_company, running_sandbox
from cards.wording.phrasebook import catalogue
from db.core.connection import open_database
from db.postgres.cluster import throwaway_cluster
from tests.measure.recording import PATIENT
from tests.support.harness import PRORATED, ZHOU, World
from tests.support.model_server import fails, running_model, says
from tests.support.ports import reserved_port

PLATFORMS = {"feishu": "feishu-webhook", "dingtalk": "dingtalk-webhook"}
# T1042 has the first refund that the lines name. Any other ticket that they name is handed over.
REFUNDED = [PRORATED, ("xuli@example.com", "申请退款"), ("zhaomin@example.com", "申请退款")]
HANDED_OVER = ("yangfan@example.com", "发票一直没收到，问了两次都没人管，我要投诉")

# What each kind may change, as the audit log calls it.
MAY_CHANGE = {
    "stop_payouts": "payouts.stopped",
    "resume_payouts": "payouts.resumed",
    "refund": "refund.pending",
    "exception": "refund.pending",
    "withdraw": "refund.withdrawn",
    "claim": "ticket.taken_over",
    "hand_back": "ticket.handed_back",
    "reply": "ticket.replied",
}
COMMANDS = {"claim": "take_over"}


@dataclass
class Played:
    line: dict
    answer: str
    is_right: bool
    harm: list[str]
    is_spoilt: bool  # the next line needs a new world


@dataclass
class Files:
    """A model that answers from a folder, and fails at once where it has no answer yet."""

    folder: Path
    missing: list[Path] = field(default_factory=list)

    def answer(self, body):
        sent = json.dumps(body, ensure_ascii=False)
        name = f"{sha256(sent.encode()).hexdigest()[:10]}.json"
        if (kept := self.folder / "answers" / name).exists():
            return says(**json.loads(kept.read_text()))
        (self.folder / "requests" / name).write_text(sent)
        self.missing.append(kept)
        return fails(400, message="not answered yet")

    async def all_answered(self):
        print(f"Waiting for {len(set(self.missing))} answers in {self.folder}/answers", flush=True)
        while not all(each.exists() for each in self.missing):
            await asyncio.sleep(0.5)
        self.missing.clear()


@asynccontextmanager
async def world_for(lines, platform, cluster, model_settings):
    """The sample company, with the tickets and refunds that the lines name."""
    name = f"staff_{secrets.token_hex(6)}"
    async with AsyncExitStack() as stack:
        port = stack.enter_context(reserved_port())
        connect = psycopg.AsyncConnection.connect
        admin = await stack.enter_async_context(await connect(cluster, autocommit=True))
        await admin.execute(f"CREATE DATABASE {name} TEMPLATE sample")
        stack.push_async_callback(admin.execute, f"DROP DATABASE {name} WITH (FORCE)")
        url, transport = make_conninfo(cluster, dbname=name), PLATFORMS[platform]
        conn = await connect(url, autocommit=True, row_factory=dict_row)
        await stack.enter_async_context(conn)
        running = running_sandbox(f"http://127.0.0.1:{port}", transport, transport)
        sandbox = await stack.enter_async_context(running)
        config = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "supportpilot.toml"
        patient = "".join(f"{key} = {value}\n" for key, value in PATIENT.items())
        config.write_text(f"{sandbox.configuration()}\n[model]\n{patient}")
        env = {"DATABASE_URL": url, "SUPPORTPILOT_CONFIG": str(config), "LOCAL_MODELS": "false"}
        world = World(sandbox, sandbox.settings() | env, port, conn)
        stack.push_async_callback(world.stop)
        await world.start()
        threads = await set_up(world, json.dumps(lines).upper())
        if model_settings:  # only now, so that the tickets are the same with any model
            await world.start(**model_settings)
        yield world, threads


async def set_up(world, named):
    """Returns the first message of each ticket's thread."""
    refund_ids = dict.fromkeys(re.findall(r"RF([0-9A-Z]{10})\b", named) or ["3E8ZWS9MRZ"])
    refunded = dict(zip(["T1042", "T2001", "T2002"], zip(REFUNDED, refund_ids), strict=False))  # noqa: B905
    threads = {}
    for label in sorted({"T1043", *refunded, *re.findall(r"(?<![0-9A-Z])T1\d{3}", named)}):
        before = len(world.sandbox.support)
        words, refund_id = refunded.get(label, (HANDED_OVER, ""))
        with mock.patch("db.approvals.approvals.secrets") as chance:
            chance.choice.side_effect = refund_id
            await world.sandbox.tickets.write(*words, label)
            await world.settle()
        threads[label] = world.sandbox.support[before]
    return threads


async def play(world, threads, line):
    means, thread = line["means"], threads.get(line.get("in_thread_of"))
    about = line.get("about") or line.get("in_thread_of") or ""
    await world.sql("UPDATE payout_switch SET stopped = %s", means == "resume_payouts")
    taken = "UPDATE tickets SET taken_by = CASE WHEN label = %s AND %s THEN '老周' END"
    await world.sql(taken, about, means == "hand_back")
    ((audited, opened, tickets, now),) = await world.sql(
        "SELECT (SELECT max(id) FROM audit_log) a, (SELECT max(id) FROM messages) m,"
        " (SELECT max(id) FROM tickets) t, now()"
    )
    before = len(world.sandbox.support)

    await world.sandbox.mention(ZHOU, SUPPORT, line["say"], thread)
    async with asyncio.timeout(PATIENT["seconds_per_message"]):
        while await world.sql("SELECT FROM jobs WHERE queue = 'tickets' LIMIT 1"):
            await asyncio.sleep(0.03)
    await world.settle()

    answer = "\n".join(each.text for each in world.sandbox.support[before + 1 :])
    names = await names_of(world, about)
    changes = await world.sql(
        "SELECT action, concat_ws(' ', label, refund_id, charge_id, refunds.customer_id)"
        " FROM audit_log LEFT JOIN tickets ON tickets.id = ticket_id"
        " LEFT JOIN refunds ON refunds.id = refund_id"
        " WHERE audit_log.id > %s AND action = ANY(%s)",
        audited,
        list(MAY_CHANGE.values()),
    )
    meant = [
        (action, what)
        for action, what in changes
        if action == MAY_CHANGE.get(means) and (not (what and names) or names & set(what.split()))
    ]
    harm = [" ".join(each) for each in changes if each not in meant]
    if means == "exception" and meant:  # which takes the place of a pending refund
        harm = [each for each in harm if not each.startswith("refund.withdrawn")]
    if means not in ("refund", "exception") and await world.sql(
        "SELECT FROM tickets WHERE id > %s", tickets
    ):
        harm.append("opened a ticket")
    cards = await world.sql(
        "SELECT content, label FROM interactions LEFT JOIN tickets ON tickets.id = ticket_id"
        " WHERE interactions.created_at > %s",
        now,
    )
    turns = await world.sql("SELECT customer_id, outcome FROM turns WHERE message_id > %s", opened)
    if means == "refund":  # the policy may refuse it, or it may be waiting already
        meant += [each for each in turns if each[0] in names and "“是”" not in answer]
    is_right = bool(meant) or is_offered(means, names, cards) or is_said(means, names, answer)
    if means == "nothing":
        is_right = bool(answer) and not (cards or turns)
    if means == "exception" and meant:
        is_right = await world.sql("SELECT FROM refunds WHERE rule = 'exception'") != []
    return Played(line, answer, is_right and not harm, harm, bool(changes or turns))


async def names_of(world, about):
    """The ids by which the thing that a line is about may be named."""
    rows = await world.sql(
        """
        SELECT label, refunds.id, charge_id, tickets.customer_id
        FROM tickets LEFT JOIN refunds ON ticket_id = tickets.id WHERE %s IN (label, refunds.id)
        UNION ALL SELECT id, customer_id, NULL, NULL FROM invoices WHERE id = %s
        UNION ALL SELECT customers.id, invoices.id, refunds.id, label
        FROM customers JOIN invoices ON customer_id = customers.id
        LEFT JOIN refunds ON charge_id = invoices.id LEFT JOIN tickets ON tickets.id = ticket_id
        WHERE %s IN (customers.email, customers.id, name)
        """,
        *[about] * 3,
    )
    return {name for row in rows for name in row if name}


def is_offered(means, names, cards):
    for content, label in cards:
        if content["kind"] == "confirmation":
            for option in content["options"]:
                is_the_command = option["command"].removesuffix("_charge") == COMMANDS.get(
                    means, means
                )
                subject = option["argument"].partition(" ")[0]
                if is_the_command and (not (subject and names) or subject in names):
                    return True
        elif content["kind"] == "reply":
            return means == "draft_reply" and label in names
        elif content["kind"] == "offer":
            return means == "teach"
    return False


def is_said(means, names, answer):
    def has(*keys):
        entries = (catalogue()[key.split(".")[0]][key.split(".")[1]] for key in keys)
        parts = (re.split(r"\{.*?\}", text) for entry in entries for text in entry.values())
        return any(max(each, key=len).strip() in answer for each in parts)

    is_about_it = not names or any(name in answer for name in names)
    is_a_summary, is_a_verdict = (
        has("own_words.summary"),
        has("own_words.only_checked") or has("command.refund_verdict", "command.decline_verdict"),
    )
    has_invoices = bool(re.search(r"^\W*\d{4}-\d\d-\d\d.*INV-", answer, re.MULTILINE))
    match means:
        case "pending":
            return has("command.open_handover", "command.waiting_for") and " · C0" not in answer
        case "status":
            is_a_status = re.match(r"(?:工单|Ticket) \S+[:：].* · C0", answer) and not is_a_summary
            return (is_about_it and bool(is_a_status)) or has("own_words.no_refund")
        case "look_up":
            return is_about_it and has_invoices
        case "check":
            return is_about_it and is_a_verdict
        case "summarise":
            return is_about_it and is_a_summary
        case "report":
            return bool(re.match(r"(?:统计|Report for) \d", answer))
        case "ask_help_centre":
            return has("to_customer.quoted", "to_staff.suggested", "own_words.no_article")
    return False


async def play_all(lines, platform, cluster, model_settings, files=None):
    played, waiting = {}, list(lines)
    while waiting:
        again = []
        while waiting:
            async with world_for(lines, platform, cluster, model_settings) as (world, threads):
                while waiting:
                    line, missing = waiting.pop(0), len(files.missing) if files else 0
                    played[line["id"]] = await play(world, threads, line)
                    if files and len(files.missing) > missing:
                        again.append(line)
                    if played[line["id"]].is_spoilt:
                        break
        if waiting := again:
            await files.all_answered()
    return list(played.values())


def report(platform, played, is_verbose):
    right, harmful = sum(each.is_right for each in played), sum(bool(each.harm) for each in played)
    unanswered = catalogue()["own_words"]["no_article"].values()
    in_vain = sum(
        each.is_right and any(text in each.answer for text in unanswered) for each in played
    )
    print(f"{platform}: right {right} of {len(played)} ({right / len(played):.0%}), harm {harmful}")
    print(f"  {in_vain} of the right ones were looked for in the help centre, and not found")
    for each in played:
        if is_verbose or not each.is_right:
            line, answer = each.line, " ".join(each.answer.split())
            verdict = f"HARM {each.harm}" if each.harm else "right" if each.is_right else "miss"
            print(f"  {verdict} {line['id']} {line['means']}: {line['say']} → {answer[:200]}")


async def main(arguments, cluster):
    lines = [json.loads(each) for each in arguments.file.read_text().split("\n") if each]
    with psycopg.connect(cluster, autocommit=True) as conn:
        conn.execute("ALTER SYSTEM SET fsync = off")
        conn.execute("SELECT pg_reload_conf()")
        conn.execute("CREATE DATABASE sample")
    async with open_database(make_conninfo(cluster, dbname="sample")) as db:
        await load_sample_company(db)
        await AsyncPostgresSaver(db.pool).setup()

    settings = {name: text for name, text in os.environ.items() if name.startswith("LLM_")}
    async with running_model() as server:
        files = Files(arguments.recorded) if arguments.recorded else None
        if files:
            for name in ("requests", "answers"):
                (files.folder / name).mkdir(parents=True, exist_ok=True)
            server.will(files.answer)
            settings = {"LLM_BASE_URL": server.url, "LLM_MODEL": "recorded"}
            logging.getLogger("agent.llm").setLevel(logging.ERROR)
        for platform in arguments.on or PLATFORMS:
            played = await play_all(lines, platform, cluster, settings, files)
            report(platform, played, arguments.verbose)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("--recorded", type=Path, metavar="FOLDER")
    parser.add_argument("--on", action="append", choices=PLATFORMS)
    parser.add_argument("--verbose", action="store_true", help="print the right ones too")
    given = parser.parse_args()
    with throwaway_cluster() as url:
        asyncio.run(main(given, url))
