"""The work on one message: what it has done, found and spent so far."""

import time
from dataclasses import dataclass, field
from decimal import Decimal

from agent.answer import Answer
from agent.context import Context
from agent.situation import Situation
from db.records import ModelCall, Passage, Step, StepKind
from db.text import storable


@dataclass(slots=True)
class Run:
    context: Context
    situation: Situation
    started: float = field(default_factory=time.monotonic)
    steps: list[Step] = field(default_factory=list)
    model_calls: int = 0
    model_is_off: bool = False  # for the rest of this message
    ledger: list[ModelCall] = field(default_factory=list)
    # A draft may cite and state only what is in these two.
    passages: dict[str, Passage] = field(default_factory=dict)
    account_facts: list[str] = field(default_factory=list)
    settled: Answer | None = None  # by the tool that proposes a refund

    @property
    def has_model(self) -> bool:
        """Text that tries to give a model orders is never shown to one."""
        is_barred = self.model_is_off or self.situation.is_suspect or self.situation.is_silenced
        return bool(self.context.models) and not (is_barred or self.situation.excess)

    @property
    def tokens(self) -> int:
        return sum(call.input_tokens + call.output_tokens for call in self.ledger)

    @property
    def cost(self) -> Decimal:
        return sum((call.cost for call in self.ledger), Decimal(0))

    def note(self, kind: StepKind, detail: str) -> None:
        ms = round((time.monotonic() - self.started) * 1000)
        self.steps.append(Step(kind, storable(detail[:500]), ms))
        if self.context.on_step:
            self.context.on_step(self.steps[-1])
