"""The same thinking as a real run, with nothing stored and nothing sent."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal

from agent.context import Context
from agent.graph import State, dry_run_graph
from db.records import Category, Message, Outcome, Step, Ticket
from db.text import storable


@dataclass(frozen=True, slots=True)
class Result:
    category: Category
    asks_refund: bool
    outcome: Outcome
    invoice_id: str | None
    amount: str | None
    reply: str
    citations: tuple[str, ...]
    handover: str | None
    model_calls: int
    cost: Decimal


class DryRun:
    def __init__(self, context: Context) -> None:
        self._context = replace(context, is_dry=True)
        self._graph = dry_run_graph().compile()

    async def ask(
        self, text: str, email: str | None, on_step: Callable[[Step], None] | None = None
    ) -> Result:
        start: State = {
            "ticket": Ticket(id=0, source="dry_run", external_id=""),
            "message": Message(0, 0, storable(text), datetime.now(UTC), storable(email)),
        }
        state = await self._graph.ainvoke(start, context=replace(self._context, on_step=on_step))
        run, intents, answer = state["run"], state["intents"], state["answer"]
        proposal = answer.proposal
        return Result(
            category=intents[0].category,
            asks_refund=any(intent.want == "refund" for intent in intents),
            outcome=answer.outcome,
            invoice_id=proposal and proposal.invoice_id,
            amount=proposal and f"{proposal.amount:.2f}",
            reply=answer.text,
            citations=answer.citations,
            handover=answer.handover,
            model_calls=run.model_calls,
            cost=run.cost,
        )
