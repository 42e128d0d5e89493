"""Runs, pauses and resumes the graph."""

import logging
from collections.abc import Callable
from copy import copy
from typing import Any, Self

from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.types import Command
from psycopg import OperationalError

from agent.actions import outcome as action_outcome
from agent.commit import Decision, commit, send_held_back
from agent.composing import turn_of
from agent.context import Context
from agent.conversation.answer import hand_over
from agent.conversation.situation import Situation
from agent.graph import ticket_graph
from agent.language.mail import Mail
from agent.language.text import language_of
from agent.nodes import State
from agent.pauses import Pause
from agent.trace import Trace
from agent.understanding import abilities
from agent.understanding.local.classifier import classifier_for
from db.actions import actions
from db.core import telemetry
from db.core.migrate import schema_lock
from db.refunds import refunds
from db.tickets import messages, tickets, turns
from db.tickets.turns import Step, Workings

log = logging.getLogger(__name__)


class Agent:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._graph = ticket_graph().compile()

    @classmethod
    async def start(cls, context: Context) -> Self:
        async with schema_lock(context.db.url), context.db.connection() as conn:
            await AsyncPostgresSaver(conn).setup()
        await classifier_for(context.config().triage.examples)
        await abilities.prepare(context.config())
        return cls(context)

    async def run(self, message_id: int, on_step: Callable[[Step], None] | None = None) -> None:
        async with self._context.db.connection() as conn:
            work = await turns.to_work_on(conn, message_id)
        telemetry.about(work.ticket.id)
        if work.turn is None:
            start = State(ticket=work.ticket, message=work.message, trace=Trace(on_step))
            await self._invoke(Pause(self._context.db, message_id), start)
            return
        # An earlier attempt committed, and died before it could send its reply or pause.
        async with self._context.db.transaction() as conn:
            await send_held_back(conn, work.ticket.id, work.turn)
            action_id = await actions.proposed_for(conn, message_id, work.ticket.id)
        if work.turn.refund_id:
            await self.resume(work.turn.refund_id)
        if action_id:
            await self.resume_action(action_id)

    async def resume(self, refund_id: str) -> None:
        async with self._context.db.connection() as conn:
            refund = await refunds.get(conn, refund_id)
        telemetry.about(refund.ticket_id, refund.id)
        await self._resume(refund.message_id, State(refund_id=refund_id))

    async def resume_action(self, action_id: str) -> None:
        async with self._context.db.transaction() as conn:
            action = await actions.get(conn, action_id)
            if action.message_id is None:  # a colleague asked, and no run is waiting
                await action_outcome.report(conn, self._context.config(), action_id)
                return
        telemetry.about(action.ticket_id)
        await self._resume(action.message_id, State(action_id=action_id))

    async def _resume(self, message_id: int, start: State) -> None:
        pause = Pause(self._context.db, message_id)
        if await self._load(pause):
            # One message may have a refund and an action, and a checkpoint may have lost one.
            is_paused = await self._invoke(pause, Command(resume=True, update=start))
        else:
            await pause.drop()
            is_paused = await self._invoke(pause, start)
        if not is_paused:
            await pause.drop()

    async def give_up(self, message_id: int) -> None:
        """Hand a message to a person, using as little as possible of the code that failed on it."""
        config = self._context.config()
        async with self._context.db.transaction() as conn:
            message = await messages.get(conn, message_id)
            if turn := await turns.turn_on(conn, message_id):
                await send_held_back(conn, message.ticket_id, turn)
                return
            situation = Situation(
                config=config,
                ticket=await tickets.ticket(conn, message.ticket_id),
                message=message,
                today=message.received_at.astimezone(config.timezone).date(),
                mail=Mail("", "", "", is_edge_clear=True),
                language=language_of(message.body[:500]) or config.language,
            )
            answer = hand_over(situation, "run_failed")
            turn, workings = turn_of(situation, "other", answer), Workings(handover=answer.handover)
            await commit(conn, situation, Decision(answer, turn, workings))

    async def _load(self, pause: Pause) -> bool:
        try:
            return await pause.load()
        except OperationalError:
            raise
        except Exception:
            log.warning("The checkpoint is unreadable, so the run goes on from the tables")
            return False

    async def _invoke(self, pause: Pause, start: State | Command[Any]) -> bool:
        """Whether it paused. The tables make a repeated run harmless, so only then is it saved."""
        graph, context = copy(self._graph), self._context
        graph.checkpointer = pause
        with telemetry.span("graph"):
            result = await graph.ainvoke(start, pause.config, context=context, durability="exit")
        if is_paused := "__interrupt__" in result:
            await pause.keep()
        return is_paused
