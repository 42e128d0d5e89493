"""Connects a skill's desk to the audit log, the model and its memory."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from agent.llm.chat import Models
from agent.llm.errors import ModelFailed
from agent.llm.session import ModelSession
from agent.settings import AgentConfig
from agent.skills.desk import GuardedDesk
from agent.skills.loading import SwitchedOn
from agent.trace import Trace
from db.actions.skill_memory import Memory
from db.audit import audit_log
from db.billing.customers import Customer
from db.core.connection import Database
from db.core.languages import Language
from supportpilot import skills


@dataclass(frozen=True, slots=True)
class Host:
    db: Database
    config: Callable[[], AgentConfig]
    models: Models | None
    env: Mapping[str, str]
    today: date | None

    def desk(
        self,
        skill: SwitchedOn,
        asker: skills.Asker,
        language: Language,
        *,
        customer: Customer | None = None,
        ticket_id: int | None = None,
        trace: Trace | None = None,
    ) -> GuardedDesk:
        """A `ticket_id` of 0 is a dry run's, of which nothing is stored."""
        config, is_stored = self.config(), ticket_id != 0
        # A customer's name could never be erased from the audit log.
        actor = audit_log.SYSTEM if skills.CUSTOMER in asker.roles else asker.name

        async def record(event: str, detail: Mapping[str, object]) -> None:
            if trace and "tool" in detail:
                trace.note("tool", f"{skill.name}.{detail['tool']} {detail.get('why', '')}".strip())
            about: dict[str, Any] = {"customer_id": customer and customer.id, **detail}
            if is_stored:
                async with self.db.connection() as conn:
                    await audit_log.record(
                        conn, event, actor=actor, ticket_id=ticket_id, skill=skill.name, **about
                    )

        async def ask(instructions: str, data: str) -> str | None:
            # A session for each call, since the intent has its own limits on time and on calls.
            session = ModelSession(
                self.models,
                self.db,
                _patient(config),
                Trace(),
                ticket_id or None,
                is_for_staff=is_stored,
            )
            messages = [
                {"role": "system", "content": instructions},
                {"role": "user", "content": data},
            ]
            try:
                return (await session.complete("answer", messages)).text
            except ModelFailed:
                return None

        now = datetime.now(config.timezone)
        return GuardedDesk(
            skill=skill,
            asker=asker,
            language=language,
            now=datetime.combine(self.today, now.timetz()) if self.today else now,
            record=record,
            model=ask if self.models else None,
            env=self.env,
            customer=skills.Customer(customer.id, customer.name, customer.email)
            if customer
            else None,
        )

    def memory_of(self, desk: GuardedDesk, conversation: str) -> Memory:
        customer_id = desk.customer.id if desk.customer else None
        return Memory(desk.skill.name, conversation, customer_id, json.dumps(desk.memory))


def _patient(config: AgentConfig) -> AgentConfig:
    """A skill may ask for a long answer, so one call has all the time of a message."""
    seconds = max(config.model.seconds_per_call, config.model.seconds_per_message)
    limits = config.model.model_copy(update={"seconds_per_call": seconds})
    return config.model_copy(update={"model": limits})
