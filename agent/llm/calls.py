"""Every call to a model goes through here: its limits, its fallback and its row in the ledger."""

import asyncio
import logging
import time
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Literal

from agent.llm.chat import ChatModel
from agent.llm.completion import Completion, Json, Usage, read_completion, read_usage
from agent.llm.errors import Filtered, ModelFailed, StepLimit
from agent.run import Run
from agent.settings import Price
from db import model_ledger, telemetry
from db.records import ModelCall

log = logging.getLogger(__name__)

MOST_CALLS = 8

Purpose = Literal["triage", "answer"]


async def complete(
    run: Run, purpose: Purpose, messages: Sequence[Json], tools: Sequence[Json] = ()
) -> Completion:
    """Raises ModelFailed, after which this message makes no more calls, or StepLimit."""
    models = run.context.models
    if models is None or not run.has_model:
        raise ModelFailed("there is no model")
    if run.model_calls >= MOST_CALLS:
        raise StepLimit
    first = models.triage if purpose == "triage" else models.main
    try:
        await _check_budget(run)
        run.model_calls += 1
        left = run.situation.config.model.seconds_per_message - (time.monotonic() - run.started)
        async with asyncio.timeout(left):
            try:
                return await _complete(run, first, purpose, messages, tools)
            except ModelFailed as failure:
                if models.fallback is None or isinstance(failure, Filtered):
                    raise
                run.note("model", f"{first.name}: {failure}; trying the fallback")
                return await _complete(run, models.fallback, purpose, messages, tools)
    except (ModelFailed, TimeoutError) as failure:
        cause = str(failure) or "the message's deadline passed"
        run.model_is_off = True
        run.note("model", f"going on without it: {cause}")
        log.warning("Ticket %s goes on without the model: %s", run.situation.ticket.id, cause)
        raise ModelFailed(cause) from None


async def _complete(
    run: Run, model: ChatModel, purpose: Purpose, messages: Sequence[Json], tools: Sequence[Json]
) -> Completion:
    limits = run.situation.config.model
    with telemetry.span(f"model {purpose}", model=model.name) as span:
        answer = await model.ask(messages, tools, limits.seconds_per_call)
        usage = read_usage(answer, [messages, tools])
        span.set_attributes({"input_tokens": usage.input, "output_tokens": usage.output})
    cost = _cost(usage, limits.prices.get(model.name))
    call = ModelCall(purpose, model.name, usage.input, usage.cached, usage.output, cost)
    run.ledger.append(call)
    run.note("model", f"{purpose} by {model.name}: {usage.input} tokens in, {usage.output} out")
    if not run.context.is_dry:
        async with run.context.db.connection() as conn:
            await model_ledger.record(conn, run.situation.ticket.id, call)
    used_ids = {each["id"] for message in messages for each in message.get("tool_calls", ())}
    return read_completion(answer, used_ids)


async def _check_budget(run: Run) -> None:
    config = run.situation.config
    midnight = datetime.now(config.timezone).replace(hour=0, minute=0, second=0, microsecond=0)
    async with run.context.db.connection() as conn:
        spent = await model_ledger.spent(conn, run.situation.ticket.id, midnight)
    unrecorded = run.tokens if run.context.is_dry else 0
    if spent.on_ticket + unrecorded >= config.model.tokens_per_ticket:
        raise ModelFailed("[model] tokens_per_ticket is spent")
    if spent.today + unrecorded >= config.model.tokens_per_day:
        raise ModelFailed("[model] tokens_per_day is spent")


def _cost(usage: Usage, price: Price | None) -> Decimal:
    if price is None:
        return Decimal(0)
    cached = price.input if price.cached_input is None else price.cached_input
    fresh = usage.input - usage.cached
    return (fresh * price.input + usage.cached * cached + usage.output * price.output) / 1_000_000
