from dataclasses import dataclass

from fastapi import HTTPException


@dataclass
class Faults:
    """What a test can make go wrong with a stand-in."""

    down: bool = False
    answers_to_lose: int = 0  # calls that take effect, and are then answered by a failing proxy

    async def outage(self) -> None:
        if self.down:
            raise HTTPException(503)

    def maybe_lose_answer(self) -> None:
        if self.answers_to_lose:
            self.answers_to_lose -= 1
            raise HTTPException(504)
