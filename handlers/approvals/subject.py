"""What a card is about, and a press on one of its buttons."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

from agent.settings import Person
from cards.card import Card, Link
from cards.signing import Action, Signed, Signer
from cards.wording import Phrasebook
from db.audit.actors import Actor
from db.core.connection import Connection
from db.tickets.tickets import Ticket
from handlers.context import Context
from handlers.settings import Config, Purpose

_LONGEST_REASON = 1000


@dataclass(frozen=True, slots=True)
class Press:
    action: Action
    step: int  # the one that they were looking at
    by: Actor
    person: Person | None  # None if they are not in the configuration
    typed: str = ""  # a reason, or an edited reply
    amount: str = ""  # as it was typed

    @property
    def reason(self) -> str:
        return self.typed.strip()[:_LONGEST_REASON]


class Subject(ABC):
    """Each kind is named in `presses`, by the prefix of its ids."""

    group: Purpose  # to which its card goes
    signed: Signed
    ticket: Ticket | None
    refund_id: str | None = None

    @classmethod
    @abstractmethod
    async def load(cls, conn: Connection, subject_id: str, *, lock: bool) -> Self | None:
        """With `lock`, the id may be anybody's claim. Without, it is one that we stored."""

    @abstractmethod
    async def press(self, conn: Connection, context: Context, press: Press) -> None:
        """It has been loaded with a lock. Raises Refusal before anything has changed."""

    @abstractmethod
    def draw(self, config: Config, signer: Signer, say: Phrasebook) -> Card: ...

    def card(self, context: Context, say: Phrasebook | None = None) -> Card:
        config = context.config()
        say = say or config.say
        return replace(self.draw(config, context.signer, say), link=self.link(context, say))

    def link(self, context: Context, say: Phrasebook) -> Link | None:
        return context.link_to(self.ticket.id if self.ticket else None, say)
