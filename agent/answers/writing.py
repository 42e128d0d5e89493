"""The subgraph in which a model writes the reply. If any step fails, the plain reply stands."""

from collections.abc import MutableMapping
from dataclasses import dataclass
from typing import Annotated, Literal, TypedDict

from langgraph.channels import UntrackedValue
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command

from agent.answers.brief import COLLEAGUE, NOT_OURS, RULES, Brief
from agent.conversation.answer import Answer
from agent.guardrails.by_code import faults_in
from agent.guardrails.by_model import unsupported_in
from agent.guardrails.draft import Draft, Sources
from agent.llm.completion import Completion, Json
from agent.llm.errors import ModelFailed, StepLimit
from agent.llm.session import ModelSession
from agent.tools.toolbox import Toolbox, as_json
from agent.understanding.meaning import Kind
from cards.wording import mask_numbers

_LISTS = {
    "invoice": ("list_subscriptions", "list_invoices"),
    "order": ("list_orders",),
    "package": ("list_packages",),
}
_MOST_TOOLS_AT_ONCE = 5
_TOO_MANY = {"error": f"Call at most {_MOST_TOOLS_AT_ONCE} tools at once."}


@dataclass(frozen=True, slots=True)
class Writer:
    brief: Brief
    toolbox: Toolbox
    model: ModelSession
    cache: MutableMapping[object, Answer]

    async def cache_key(self) -> object:
        """None unless the reply would be the same for anyone who wrote these words."""
        situation = self.brief.situation
        message = situation.message
        if situation.history or self.brief.fixed or message.staff or message.pictures:
            return None
        revision = await self.toolbox.scope.library.revision()
        if revision is None:
            return None
        wording = (situation.mail, situation.subject_line, situation.language)
        sources = (situation.today, revision, *self.toolbox.tools)
        return (*wording, situation.config.agent.instructions, *sources)


class Writing(TypedDict, total=False):
    messages: Annotated[list[Json], UntrackedValue]
    sources: Annotated[Sources, UntrackedValue]
    cache_key: Annotated[object, UntrackedValue]
    completion: Annotated[Completion, UntrackedValue]
    written: Annotated[Answer, UntrackedValue]  # only if it passed every check


async def gather(state: Writing, runtime: Runtime[Writer]) -> Command[Literal["draft", "__end__"]]:
    """Looking first saves the call that would have asked for it."""
    writer, sources = runtime.context, Sources()
    brief, toolbox = writer.brief, writer.toolbox
    # Before anything is read, since an article may change while the model writes.
    key = await writer.cache_key()
    wanted: list[tuple[str, Json]] = [
        ("search_help", {"query": mask_numbers(each.question)[:2000]}) for each in brief.questions
    ]
    if any(each.kind is Kind.ACCOUNT for each in brief.questions):
        kinds = {charge.kind for charge in brief.situation.charges} or {"invoice"}
        wanted += [(name, {}) for kind, names in _LISTS.items() if kind in kinds for name in names]
    for name, arguments in wanted:
        if name in toolbox.tools:
            sources = sources.plus(name, await toolbox.use_for_model(name, arguments))
    if not sources.has_read_account and (cached := writer.cache.get(key)):
        toolbox.trace.note("cache", "the same message was answered before")
        return Command(goto="__end__", update={"written": cached})
    update = {"sources": sources, "messages": brief.messages(sources), "cache_key": key}
    return Command(goto="draft", update=update)


async def draft(
    state: Writing, runtime: Runtime[Writer]
) -> Command[Literal["use_tools", "verify", "__end__"]]:
    writer = runtime.context
    schemas = [tool.schema for tool in writer.toolbox.tools.values()]
    try:
        completion = await writer.model.complete("answer", state["messages"], schemas)
    except ModelFailed:
        return Command(goto="__end__")
    except StepLimit:
        writer.toolbox.trace.note("guardrail", "the model used up its calls")
        return Command(goto="__end__")
    update = {"completion": completion, "messages": [*state["messages"], completion.message]}
    return Command(goto="use_tools" if completion.tool_calls else "verify", update=update)


async def use_tools(state: Writing, runtime: Runtime[Writer]) -> Writing:
    messages, sources = list(state["messages"]), state["sources"]
    for number, call in enumerate(state["completion"].tool_calls):
        result: Json = _TOO_MANY
        if number < _MOST_TOOLS_AT_ONCE:
            result = await runtime.context.toolbox.use_for_model(call.name, call.arguments)
        sources = sources.plus(call.name, result)
        messages.append({"role": "tool", "tool_call_id": call.id, "content": as_json(result)})
    return {"messages": messages, "sources": sources}


async def verify(state: Writing, runtime: Runtime[Writer]) -> Writing:
    writer, sources = runtime.context, state["sources"]
    written = Draft.read(state["completion"].text)
    if faults := await faults_of(written, sources, writer.brief, writer.model):
        writer.toolbox.trace.note("guardrail", f"the draft was not sent: {'; '.join(faults)}")
        return {}
    answer = writer.brief.answer_from(written, sources)
    if (key := state["cache_key"]) and answer.citations and not sources.has_read_account:
        writer.cache[key] = answer
    return {"written": answer}


async def faults_of(
    written: Draft, sources: Sources, brief: Brief, model: ModelSession
) -> list[str]:
    situation, optional = brief.situation, (COLLEAGUE, NOT_OURS)
    faults = list(
        faults_in(written, sources, situation, required=brief.fixed, optional=optional, rules=RULES)
    )
    if brief.questions and not (written.citations or sources.account or written.slots):
        faults.append("it answers from no source")
    has_prose = any(map(str.isalnum, written.prose))
    may_skip_a_question = brief.questions and not set(written.slots) & set(optional)
    if faults or not (has_prose or may_skip_a_question):  # our own sentences need no check
        return faults
    try:
        return await unsupported_in(written, brief.sentences, sources, situation, model)
    except (ModelFailed, StepLimit):
        return ["it could not be checked"]


def _build() -> CompiledStateGraph[Writing, Writer, Writing, Writing]:
    graph = StateGraph(Writing, context_schema=Writer)
    graph.add_node(gather).add_node(draft).add_node(use_tools).add_node(verify)
    graph.add_edge(START, "gather").add_edge("use_tools", "draft")
    return graph.compile(checkpointer=False)


WRITING = _build()
