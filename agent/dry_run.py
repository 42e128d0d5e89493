"""The same thinking as a real run, with nothing stored and nothing sent."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Literal, cast

from agent import nodes
from agent.actions.recall import with_actions
from agent.context import Context
from agent.conversation.recall import situation_after
from agent.graph import dry_run_graph
from agent.rehearsal import Rehearsal
from agent.trace import Trace
from cards.wording import mask_numbers
from db.billing import customers
from db.billing.charges import ChargeKind
from db.core.languages import Translation
from db.core.text import storable
from db.tickets.messages import Message
from db.tickets.tickets import Ticket
from db.tickets.turns import Category, Outcome, Step


@dataclass(frozen=True, slots=True)
class Result:
    category: Category
    asks_refund: bool
    outcome: Outcome
    invoice_id: str | None
    charge_id: str | None
    kind: ChargeKind | None
    amount: str | None
    reply: str
    citations: tuple[str, ...]
    suggested: tuple[str, ...]
    handover: str | None
    translations: tuple[Translation, ...]  # of that reason
    model_calls: int
    cost: Decimal
    reader: Literal["model", "local"]
    reading: tuple[str, ...]  # a line for each request


class DryRun:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._graph = dry_run_graph().compile()

    async def ask(
        self,
        text: str,
        customer: str | None,
        on_step: Callable[[Step], None] | None = None,
        *,
        subject: str = "",
        rehearsal: Rehearsal | None = None,
    ) -> Result:
        """Messages that are given the same `rehearsal` are one ticket.

        `customer` is an e-mail address, a phone number or an id.
        """
        context, rehearsal = self._context, rehearsal or Rehearsal()
        ticket = Ticket(0, "webhook", subject=storable(subject))
        async with context.db.connection() as conn:
            address = await customers.address_for(conn, storable(customer or ""))
            message = Message(0, 0, storable(text), datetime.now(UTC), address)
            situation = await situation_after(
                conn, rehearsal.history, context.config(), ticket, message, context.today
            )
            situation = await with_actions(conn, situation)
        start = nodes.begin(context, rehearsal.applied_to(situation), Trace(on_step))
        state = cast(nodes.State, await self._graph.ainvoke(start, context=context))
        decision, understanding = nodes.decision_of(state), state["understanding"]
        rehearsal.commit(state["situation"], decision)

        answer, proposal = decision.answer, decision.answer.effect.proposal
        return Result(
            category=understanding.category,
            asks_refund=understanding.asks_refund,
            outcome=answer.outcome,
            invoice_id=proposal.charge_id if proposal else None,
            charge_id=proposal.charge_id if proposal else None,
            kind=proposal.kind if proposal else None,
            amount=proposal.amount.figure if proposal else None,
            reply=answer.text,
            citations=answer.citations,
            suggested=answer.suggested,
            handover=answer.handover,
            translations=answer.translations,
            model_calls=decision.workings.model_calls,
            cost=decision.workings.cost,
            reader=understanding.reader,
            reading=tuple(mask_numbers(str(each)) for each in understanding.requests),
        )
