"""The graph's state and nodes. Only `commit`, `send` and `report` write."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Literal, TypedDict

from langgraph.channels import UntrackedValue
from langgraph.runtime import Runtime
from langgraph.types import Command, interrupt

from agent import commit as committing
from agent import composing, resolution, routes
from agent.actions import outcome as action_outcome
from agent.actions.recall import with_actions
from agent.answers.brief import Brief
from agent.answers.writing import WRITING, Writer
from agent.context import Context
from agent.conversation import recall as recalling
from agent.conversation.answer import Answer, join
from agent.conversation.situation import Situation
from agent.llm.session import ModelSession
from agent.refunds import outcome
from agent.tools.tool import Scope
from agent.tools.toolbox import Toolbox
from agent.trace import Trace
from agent.understanding import readers
from agent.understanding.added import with_abilities
from agent.understanding.meaning import Request, Understanding
from cards.wording import mask_numbers
from db.core import telemetry
from db.queue import leases
from db.tickets.messages import Message
from db.tickets.tickets import Ticket
from db.tickets.turns import Workings

_MOST_ROUNDS = 10


class State(TypedDict, total=False):
    # All that a checkpoint holds: no personal text, and no class to outlive a release.
    refund_id: str
    action_id: str

    ticket: Annotated[Ticket, UntrackedValue]
    message: Annotated[Message, UntrackedValue]
    rounds: Annotated[int, UntrackedValue]  # of thinking, if the facts changed meanwhile
    trace: Annotated[Trace, UntrackedValue]
    situation: Annotated[Situation, UntrackedValue]
    model: Annotated[ModelSession, UntrackedValue]
    understanding: Annotated[Understanding, UntrackedValue]

    # The routes run side by side, so each has a place of its own for its answers.
    on_refunds: Annotated[list[Answer | None], UntrackedValue]
    on_progress: Annotated[list[Answer | None], UntrackedValue]
    on_questions: Annotated[list[Answer | None], UntrackedValue]
    on_actions: Annotated[list[Answer | None], UntrackedValue]
    on_hand_over: Annotated[list[Answer | None], UntrackedValue]

    parts: Annotated[list[Answer], UntrackedValue]
    reply: Annotated[Answer, UntrackedValue]


@telemetry.traced
async def recall(state: State, runtime: Runtime[Context]) -> State:
    context = runtime.context
    async with context.db.connection() as conn:
        situation = await recalling.recall(
            conn, context.config(), state["ticket"], state["message"], context.today
        )
        situation = await with_actions(conn, situation)
    return begin(context, situation, state["trace"])


def begin(context: Context, situation: Situation, trace: Trace) -> State:
    who = situation.customer.id if situation.customer else "unknown sender"
    turns = len(situation.history)
    trace.note("recall", f"{who}, {len(situation.charges)} charges, {turns} turns")
    if situation.is_suspect:
        trace.note("guardrail", "suspected prompt injection: flagged, and no model will reply")
    # A flood costs no tokens, and nor does a ticket that a person has.
    models = None if situation.is_silenced or situation.excess else context.models
    model = ModelSession(models, context.db, situation.config, trace, situation.ticket.id or None)
    return State(
        trace=trace,
        situation=situation,
        model=model,
        on_refunds=[],
        on_progress=[],
        on_questions=[],
        on_actions=[],
        on_hand_over=[],
    )


@telemetry.traced
async def understand(state: State) -> State:
    understanding = await readers.understand(state["situation"], state["model"])
    understanding = await with_abilities(state["situation"], understanding)
    for request in understanding.requests:
        state["trace"].note("triage", mask_numbers(f"{understanding.reader} reader: {request}"))
    situation = replace(state["situation"], language=understanding.language)
    return {"understanding": understanding, "situation": situation}


async def to_routes(state: State) -> list[routes.Route]:
    return list(dict.fromkeys(map(routes.route_of, state["understanding"].requests)))


def _for(route: routes.Route, state: State) -> list[Request]:
    return [each for each in state["understanding"].requests if routes.route_of(each) == route]


@telemetry.traced
async def refund(state: State) -> State:
    situation, understanding = state["situation"], state["understanding"]
    requests = _for("refund", state)
    return {"on_refunds": [routes.refund(situation, each, understanding) for each in requests]}


@telemetry.traced
async def progress(state: State, runtime: Runtime[Context]) -> State:
    scope = Scope(runtime.context.db, runtime.context.library, state["situation"])
    answer_to = partial(routes.progress, scope, state["trace"], state["understanding"])
    return {"on_progress": [await answer_to(each) for each in _for("progress", state)]}


@telemetry.traced
async def answer(state: State, runtime: Runtime[Context]) -> State:
    scope = Scope(runtime.context.db, runtime.context.library, state["situation"])
    requests = _for("answer", state)
    return {"on_questions": [await routes.answer(scope, state["trace"], each) for each in requests]}


@telemetry.traced
async def act(state: State, runtime: Runtime[Context]) -> State:
    answer_to = partial(routes.act, runtime.context.skill_host, state["situation"], state["trace"])
    return {"on_actions": [await answer_to(each) for each in _for("act", state)]}


@telemetry.traced
async def hand_over(state: State) -> State:
    first = _for("hand_over", state)[0]
    return {"on_hand_over": [routes.to_a_person(state["situation"], first)]}


async def compose(state: State) -> State:
    on_money = list(filter(None, state["on_refunds"] + state["on_progress"]))
    on_actions = composing.beside(
        state["situation"], on_money, list(filter(None, state["on_actions"]))
    )
    rest = filter(None, state["on_questions"] + state["on_hand_over"])
    parts = composing.to_be_sent(state["situation"], [*on_money, *on_actions, *rest])
    return {"parts": parts, "reply": join(parts)}


def wants_prose(state: State) -> bool:
    return state["model"].is_available and composing.wants_prose(state["situation"], state["parts"])


@telemetry.traced
async def commit(
    state: State, runtime: Runtime[Context]
) -> Command[Literal["recall", "write", "wait", "__end__"]]:
    """The card leaves now. It does not wait for the reply's prose."""
    holds_back = wants_prose(state)
    try:
        proposed = await leases.when_unlocked(
            runtime.context.db,
            lambda conn: committing.commit(
                conn, state["situation"], decision_of(state), holds_back=holds_back
            ),
        )
    except committing.Overtaken:
        if (rounds := state.get("rounds", 1)) >= _MOST_ROUNDS:
            raise  # the job is tried again, and in the end goes to a person
        return Command(goto="recall", update={"rounds": rounds + 1})
    if holds_back:
        return Command(goto="write", update=proposed)
    return Command(goto="wait" if proposed else "__end__", update=proposed)


@telemetry.traced
async def write(state: State, runtime: Runtime[Context]) -> State:
    context, situation = runtime.context, state["situation"]
    brief = Brief(situation, state["understanding"], state["parts"])
    toolbox = Toolbox.for_categories(
        [each.category for each in brief.questions],
        Scope(context.db, context.library, situation),
        state["trace"],
        context.servers,
    )
    result = await WRITING.ainvoke(
        {}, context=Writer(brief, toolbox, state["model"], context.cache)
    )
    plain = state["reply"]
    written = (result or {}).get("written", plain)
    # If the model hands over too, the colleague is still told what the search found.
    return {
        "reply": replace(written, searches=plain.searches, suggested_reply=plain.suggested_reply)
    }


@telemetry.traced
async def send(state: State, runtime: Runtime[Context]) -> Command[Literal["wait", "__end__"]]:
    async with runtime.context.db.transaction() as conn:
        await committing.send(conn, state["situation"], decision_of(state))
    return Command(goto="wait" if waits(state) else "__end__")


def waits(state: State) -> bool:
    return "refund_id" in state or "action_id" in state


async def wait(state: State) -> None:
    # What it is resumed with is ignored: a resume is only a nudge to go and read the row.
    interrupt({"refund_id": state.get("refund_id"), "action_id": state.get("action_id")})


@telemetry.traced
async def report(state: State, runtime: Runtime[Context]) -> Command[Literal["wait", "__end__"]]:
    context, is_open = runtime.context, False
    async with context.db.transaction() as conn:
        if "refund_id" in state:
            is_open |= (await outcome.report(conn, context.config(), state["refund_id"])).is_open
        if "action_id" in state:
            action = await action_outcome.report(conn, context.config(), state["action_id"])
            is_open |= action.is_open
    return Command(goto="wait" if is_open else "__end__")


def decision_of(state: State) -> committing.Decision:
    situation, understanding, model = state["situation"], state["understanding"], state["model"]
    reply = resolution.judged(situation, understanding, state["reply"])
    turn = composing.turn_of(
        situation, understanding.category, reply, understanding, state.get("refund_id")
    )
    answers = zip(_for("answer", state), state["on_questions"], strict=True)
    unanswered = [request for request, answer in answers if answer and answer.unanswered]
    turn = replace(turn, asked=resolution.question_in(situation, understanding, reply, unanswered))
    steps = tuple(state["trace"].steps)
    workings = Workings(
        steps, reply.citations, reply.handover, reply.unanswered, model.calls, model.cost
    )
    return committing.Decision(reply, turn, workings)
