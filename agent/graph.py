"""The graph: one run for each incoming message.

    recall → triage → work → commit ─┬─ end
                                     └─ wait ⇄ report → end    (if it proposed a refund)

Everything before `commit` only reads, so a dry run is the same graph stopped one node short.
"""

from typing import Annotated, Literal, TypedDict

from langgraph.channels import UntrackedValue
from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command, interrupt

from agent import commit as committing
from agent import situation as situations
from agent.answer import Answer, join
from agent.context import Context
from agent.refunds import outcome
from agent.run import Run
from agent.triage import layers
from agent.triage.intent import Intent
from agent.work import work_on
from db import telemetry
from db.records import Message, Ticket


class State(TypedDict, total=False):
    # The only thing that a checkpoint holds: no personal text, and no class to outlive a release.
    refund_id: str

    ticket: Annotated[Ticket, UntrackedValue]
    message: Annotated[Message, UntrackedValue]
    run: Annotated[Run, UntrackedValue]
    intents: Annotated[list[Intent], UntrackedValue]
    answer: Annotated[Answer, UntrackedValue]


Graph = StateGraph[State, Context, State, State]


@telemetry.traced
async def recall(state: State, runtime: Runtime[Context]) -> State:
    context = runtime.context
    async with context.db.connection() as conn:
        situation = await situations.recall(
            conn, context.config(), state["ticket"], state["message"], context.today
        )
    run = Run(context, situation)
    who = situation.customer.id if situation.customer else "unknown sender"
    run.note("recall", f"{who}, {len(situation.invoices)} invoices, {len(situation.history)} turns")
    if situation.is_suspect:
        run.note("guardrail", "suspected prompt injection: flagged, and kept from the model")
    return {"run": run}


@telemetry.traced
async def triage(state: State) -> State:
    intents = await layers.triage(state["run"])
    for intent in intents:
        state["run"].note("triage", str(intent))
    return {"intents": intents}


@telemetry.traced
async def work(state: State) -> State:
    run, answers = state["run"], []
    for intent in state["intents"]:
        answers.append(await work_on(run, intent))
        run.model_is_off |= answers[-1].proposal is not None  # a card never waits for prose
    return {"answer": join(answers)}


@telemetry.traced
async def commit(
    state: State, runtime: Runtime[Context]
) -> Command[Literal["recall", "wait", "__end__"]]:
    run, category = state["run"], state["intents"][0].category
    try:
        async with runtime.context.db.transaction() as conn:
            turn = await committing.commit(conn, run.situation, category, state["answer"], run)
    except committing.Overtaken:
        return Command(goto="recall")
    if turn.refund_id:
        return Command(goto="wait", update={"refund_id": turn.refund_id})
    return Command(goto="__end__")


async def wait(state: State) -> None:
    # What it is resumed with is ignored: a resume is only a nudge to go and read the row.
    interrupt({"refund_id": state["refund_id"]})


@telemetry.traced
async def report(state: State, runtime: Runtime[Context]) -> Command[Literal["wait", "__end__"]]:
    context = runtime.context
    async with context.db.transaction() as conn:
        refund = await outcome.report(conn, context.config(), state["refund_id"])
    return Command(goto="wait" if refund.is_open else "__end__")


async def _entry(state: State) -> Literal["recall", "report"]:
    """A run that has lost its checkpoint starts again from its refund's row."""
    return "report" if "refund_id" in state else "recall"


def _thinking() -> Graph:
    graph = StateGraph(State, context_schema=Context)
    graph.add_node(recall).add_node(triage).add_node(work)
    return graph.add_edge("recall", "triage").add_edge("triage", "work")


def dry_run_graph() -> Graph:
    return _thinking().add_edge(START, "recall")


def ticket_graph() -> Graph:
    graph = _thinking().add_node(commit).add_node(wait).add_node(report)
    graph.add_conditional_edges(START, _entry)
    return graph.add_edge("work", "commit").add_edge("wait", "report")
