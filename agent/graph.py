"""The graph: one run for each incoming message. docs/architecture.md has its picture.

A dry run is the same graph without the nodes that write.
"""

from typing import Literal, get_args

from langgraph.graph import END, START, StateGraph

from agent import nodes
from agent.context import Context
from agent.nodes import State
from agent.routes import Route

Graph = StateGraph[State, Context, State, State]


def ticket_graph() -> Graph:
    graph = _thinking().add_node(nodes.recall).add_node(nodes.commit).add_node(nodes.send)
    graph.add_node(nodes.wait).add_node(nodes.report)
    graph.add_conditional_edges(START, _entry)
    graph.add_edge("recall", "understand").add_edge("compose", "commit")
    return graph.add_edge("write", "send").add_edge("wait", "report")


def dry_run_graph() -> Graph:
    """It starts from the state that `nodes.begin` gives."""
    graph = _thinking().add_edge(START, "understand")
    return graph.add_conditional_edges("compose", _to_prose, ["write", END])


def _thinking() -> Graph:
    graph = StateGraph(State, context_schema=Context)
    graph.add_node(nodes.understand).add_node(nodes.compose).add_node(nodes.write)
    graph.add_node(nodes.refund).add_node(nodes.progress)
    graph.add_node(nodes.answer).add_node(nodes.act).add_node(nodes.hand_over)
    graph.add_conditional_edges("understand", nodes.to_routes, list(get_args(Route)))
    for route in get_args(Route):
        graph.add_edge(route, "compose")
    return graph


async def _entry(state: State) -> Literal["recall", "report"]:
    """A run that has lost its checkpoint starts again from its refund's or action's row."""
    return "report" if nodes.waits(state) else "recall"


async def _to_prose(state: State) -> str:
    return "write" if nodes.wants_prose(state) else END
