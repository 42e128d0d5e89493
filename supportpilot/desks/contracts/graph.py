"""The review, from a file to a reply. It only reads, so a run that breaks off is repeated."""

import asyncio
import hashlib
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from supportpilot.desks.contracts.approval import Reviewed, approve_contract
from supportpilot.desks.contracts.clauses import Clause, split
from supportpilot.desks.contracts.files import opening
from supportpilot.desks.contracts.files.comments import with_comments
from supportpilot.desks.contracts.report import Report
from supportpilot.desks.contracts.review import Review
from supportpilot.desks.contracts.risks import model, rules
from supportpilot.desks.contracts.risks.finding import LEVELS, Finding
from supportpilot.desks.contracts.settings import ContractDesk
from supportpilot.desks.contracts.text import Contract, Unreadable
from supportpilot.desks.contracts.value.total import Value, establish
from supportpilot.skills import Declined, Desk, File, Proposal, Reply

ENDINGS = (".pdf", ".docx", ".doc", ".wps")  # the last two are told how to save it


class State(TypedDict, total=False):
    file: File
    contract: Contract
    clauses: list[Clause]
    by_rules: list[Finding]
    value: Value
    by_model: model.Assessment
    review: Review
    reply: Reply


async def read(state: State, runtime: Runtime[ContractDesk]) -> State:
    desk = runtime.context
    files = [each for each in desk.files if each.name.lower().endswith(ENDINGS)] or desk.files
    if not files:
        raise Declined(desk.say("send_a_file"))
    if len({each.content for each in files}) > 1:
        raise Declined(desk.say("one_at_a_time", count=len(files)))
    file = File(files[0].name or desk.say("fact_contract"), files[0].content)
    try:
        contract = await opening.read(file.content)
    except Unreadable as error:
        await desk.audit("contract.unreadable", cause=error.note.name)
        cause = desk.say(error.note.name, **error.note.values)
        raise Declined(desk.say("not_reviewed", name=file.name, cause=cause)) from None
    clauses = await asyncio.to_thread(split, contract)
    return {"file": file, "contract": contract, "clauses": clauses}


async def apply_rules(state: State, runtime: Runtime[ContractDesk]) -> State:
    desk = runtime.context
    found = rules.findings(state["contract"], state["clauses"], desk.settings.rules, desk.language)
    return {"by_rules": await asyncio.to_thread(list, found)}


async def find_value(state: State, runtime: Runtime[ContractDesk]) -> State:
    settings = runtime.context.settings
    value = await asyncio.to_thread(
        establish, state["contract"], state["clauses"], settings.currency, settings.finance_over
    )
    return {"value": value}


async def ask_model(state: State, runtime: Runtime[ContractDesk]) -> State:
    known = state["by_rules"]
    withheld = {each.clause for each in known if each.rule == rules.ADDRESSES_REVIEWER}
    shown = [each for each in state["clauses"] if each not in withheld]
    return {"by_model": await model.assess(runtime.context, state["contract"], shown, known)}


async def write(state: State, runtime: Runtime[ContractDesk]) -> State:
    desk, file = runtime.context, state["file"]
    review = Review(
        file.name,
        state["contract"],
        state["clauses"],
        state["by_rules"],
        state.get("by_model"),
        state["value"],
        desk.settings,
    )
    reply = await asyncio.to_thread(_reply, Report(desk, review))
    await desk.audit(
        "contract.reviewed",
        sha256=_fingerprint(file),
        clauses=len(review.clauses),
        unassessed=len(review.unassessed),
        value=str(review.value.doubt or review.value.amount),
        **{each: review.count(each) for each in LEVELS},
    )
    return {"review": review, "reply": reply}


async def send_to_legal(state: State, runtime: Runtime[ContractDesk]) -> State:
    review = state["review"]
    proposal = Proposal(
        approve_contract.name,
        Reviewed(
            file_name=review.file_name,
            sha256=_fingerprint(state["file"]),
            needs_finance=review.needs_finance,
        ),
        Report(runtime.context, review).facts(),
        also_signed_by=["finance"] if review.needs_finance else [],
    )
    return {"reply": replace(state["reply"], proposal=proposal)}


def _reply(report: Report) -> Reply:
    review = report.review
    stem = PurePosixPath(review.file_name).stem[:80]
    content = with_comments(review.contract.word_file, report.comments())
    return Reply(report.message(), [File(report.desk.say("file_name", stem=stem), content)])


def _fingerprint(file: File) -> str:
    return hashlib.sha256(file.content).hexdigest()


async def _after_value(state: State, runtime: Runtime[ContractDesk]) -> str:
    return "ask_model" if runtime.context.has_model else "write"


async def _after_writing(state: State) -> str:
    return "send_to_legal" if state["review"].reasons_to_sign else END


review_graph = (
    StateGraph(State, context_schema=Desk)
    .add_sequence([read, apply_rules, find_value])
    .add_sequence([ask_model, write])
    .add_node(send_to_legal)
    .add_edge(START, "read")
    .add_conditional_edges("find_value", _after_value, ["ask_model", "write"])
    .add_conditional_edges("write", _after_writing, ["send_to_legal", END])
    .compile()
)
