"""Runs, pauses and resumes the graph."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.types import Command
from psycopg import OperationalError

from agent.answer import hand_over
from agent.commit import commit
from agent.context import Context
from agent.graph import State, ticket_graph
from agent.situation import Situation
from agent.text import language_of
from agent.triage.classifier import classifier_for
from db import refunds, tickets
from db.migrate import schema_lock
from db.records import Step

log = logging.getLogger(__name__)


class Agent:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._saver = AsyncPostgresSaver(context.db.pool)
        self._graph = ticket_graph().compile(checkpointer=self._saver)

    @classmethod
    async def start(cls, context: Context) -> Self:
        agent = cls(context)
        async with schema_lock(context.db.url):
            await agent._saver.setup()
        await asyncio.to_thread(classifier_for, context.config().triage.examples)
        return agent

    async def run(self, message_id: int, on_step: Callable[[Step], None] | None = None) -> None:
        async with self._context.db.connection() as conn:
            turn = await tickets.turn_on(conn, message_id)
            message = await tickets.message(conn, message_id)
            ticket = await tickets.ticket(conn, message.ticket_id)
        if turn is None:
            await self._invoke(message_id, {"ticket": ticket, "message": message}, on_step)
        elif turn.refund_id:  # an earlier attempt committed, and died before it could pause
            await self.resume(turn.refund_id)

    async def resume(self, refund_id: str) -> None:
        async with self._context.db.connection() as conn:
            run_id = (await refunds.get(conn, refund_id)).message_id
        if await self._is_paused(run_id):
            await self._invoke(run_id, Command(resume=True))
        else:
            await self._saver.adelete_thread(_thread_id(run_id))
            await self._invoke(run_id, {"refund_id": refund_id})

    async def give_up(self, message_id: int) -> None:
        """Hand a message to a person, using as little as possible of the code that failed on it."""
        config = self._context.config()
        async with self._context.db.transaction() as conn:
            if await tickets.turn_on(conn, message_id):
                return
            message = await tickets.message(conn, message_id)
            situation = Situation(
                config=config,
                ticket=await tickets.ticket(conn, message.ticket_id),
                message=message,
                today=message.received_at.astimezone(config.timezone).date(),
                words="",
                text="",
                language=language_of(message.body[:500]) or config.language,
            )
            await commit(conn, situation, "other", hand_over(situation, "run_failed"))

    async def _is_paused(self, run_id: int) -> bool:
        try:
            return bool((await self._graph.aget_state(_thread(run_id))).interrupts)
        except OperationalError:
            raise
        except Exception:
            log.warning("The checkpoint of message %s is unreadable; using the tables", run_id)
            return False

    async def _invoke(
        self,
        run_id: int,
        start: State | Command[Any],
        on_step: Callable[[Step], None] | None = None,
    ) -> None:
        context, paused = replace(self._context, on_step=on_step), False
        try:
            # The tables make a repeated run harmless, so one checkpoint, at the pause, is enough.
            result = await self._graph.ainvoke(
                start, _thread(run_id), context=context, durability="exit"
            )
            paused = "__interrupt__" in result
        finally:
            if not paused:
                await self._saver.adelete_thread(_thread_id(run_id))


def _thread_id(run_id: int) -> str:
    return f"message:{run_id}"


def _thread(run_id: int) -> RunnableConfig:
    return {"configurable": {"thread_id": _thread_id(run_id)}}
