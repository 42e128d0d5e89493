"""The calls to a model for one message: their limits, their fallback and their ledger rows."""

import asyncio
import logging
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Literal

from agent.llm.chat import ChatModel, Models
from agent.llm.completion import Completion, Json, Usage, read_completion, read_usage
from agent.llm.errors import Filtered, ModelFailed, StepLimit
from agent.settings import AgentConfig, Price
from agent.trace import Trace
from db.core import telemetry
from db.core.connection import Database
from db.tickets import model_ledger
from db.tickets.model_ledger import ModelCall

log = logging.getLogger(__name__)

MOST_CALLS = 8

Purpose = Literal["triage", "answer", "check", "picture"]


class ModelSession:
    """Without a `ticket_id` it is a dry run's, and nothing goes into the ledger,
    unless it `is_for_staff`: what a colleague asks in a chat is real, and has no ticket.
    """

    def __init__(
        self,
        models: Models | None,
        db: Database,
        config: AgentConfig,
        trace: Trace,
        ticket_id: int | None,
        *,
        is_for_staff: bool = False,
    ) -> None:
        self._models = models
        self._db = db
        self._config = config
        self._trace = trace
        self._ticket_id = ticket_id
        self._is_recorded = bool(ticket_id) or is_for_staff
        self._ledger: list[ModelCall] = []
        self.calls = 0

    @property
    def is_available(self) -> bool:
        return self._models is not None

    @property
    def cost(self) -> Decimal:
        return sum((call.cost for call in self._ledger), Decimal(0))

    async def complete(
        self, purpose: Purpose, messages: Sequence[Json], tools: Sequence[Json] = ()
    ) -> Completion:
        """Raises ModelFailed, after which this message makes no more calls, or StepLimit."""
        if self._models is None:
            raise ModelFailed("there is no model")
        if self.calls >= MOST_CALLS:
            raise StepLimit
        first = self._models.triage if purpose == "triage" else self._models.main
        fallback = self._models.fallback
        try:
            await self._check_budget()
            self.calls += 1
            async with asyncio.timeout(
                self._config.model.seconds_per_message - self._trace.seconds
            ):
                try:
                    return await self._ask(first, purpose, messages, tools)
                except ModelFailed as failure:
                    if fallback is None or isinstance(failure, Filtered):
                        raise
                    self._trace.note("model", f"{first.name}: {failure}; trying the fallback")
                    return await self._ask(fallback, purpose, messages, tools)
        except (ModelFailed, TimeoutError) as failure:
            cause = str(failure) or "the message's deadline passed"
            self._models = None
            self._trace.note("model", f"going on without it: {cause}")
            log.warning("Ticket %s goes on without the model: %s", self._ticket_id or 0, cause)
            raise ModelFailed(cause) from None

    async def _ask(
        self, model: ChatModel, purpose: Purpose, messages: Sequence[Json], tools: Sequence[Json]
    ) -> Completion:
        limits = self._config.model
        with telemetry.span(f"model {purpose}", model=model.name) as span:
            answer = await model.ask(messages, tools, limits.seconds_per_call)
            usage = read_usage(answer, [messages, tools])
            span.set_attributes({"input_tokens": usage.input, "output_tokens": usage.output})
        cost = _cost(usage, limits.prices.get(model.name))
        call = ModelCall(purpose, model.name, usage.input, usage.cached, usage.output, cost)
        self._ledger.append(call)
        tokens = f"{usage.input} tokens in, {usage.output} out"
        self._trace.note("model", f"{purpose} by {model.name}: {tokens}")
        if self._is_recorded:
            async with self._db.connection() as conn:
                await model_ledger.record(conn, self._ticket_id, call)
        used_ids = {each["id"] for message in messages for each in message.get("tool_calls", ())}
        return read_completion(answer, used_ids)

    async def _check_budget(self) -> None:
        limits, now = self._config.model, datetime.now(self._config.timezone)
        midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
        async with self._db.connection() as conn:
            spent = await model_ledger.spent(conn, self._ticket_id or 0, midnight)
        here = sum(call.input_tokens + call.output_tokens for call in self._ledger)
        unrecorded = 0 if self._is_recorded else here
        if (spent.on_ticket if self._ticket_id else here) >= limits.tokens_per_ticket:
            raise ModelFailed("[model] tokens_per_ticket is spent")
        if spent.today + unrecorded >= limits.tokens_per_day:
            raise ModelFailed("[model] tokens_per_day is spent")


def _cost(usage: Usage, price: Price | None) -> Decimal:
    if price is None:
        return Decimal(0)
    cached = price.input if price.cached_input is None else price.cached_input
    fresh = usage.input - usage.cached
    return (fresh * price.input + usage.cached * cached + usage.output * price.output) / 1_000_000
