"""The steps of one run, as `ask` and the console show them."""

import time
from collections.abc import Callable

from db.core.text import storable
from db.tickets.turns import Step, StepKind


class Trace:
    def __init__(self, on_step: Callable[[Step], None] | None = None) -> None:
        self.steps: list[Step] = []
        self._on_step = on_step
        self._started = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def note(self, kind: StepKind, detail: str) -> None:
        self.steps.append(Step(kind, storable(detail[:500]), round(self.seconds * 1000)))
        if self._on_step:
            self._on_step(self.steps[-1])
