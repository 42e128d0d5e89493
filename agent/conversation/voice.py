from collections.abc import Sequence
from dataclasses import dataclass

from cards.wording import Phrasebook, excerpt
from db.billing.charges import Charge
from db.billing.customers import Customer
from db.core.languages import Language


@dataclass(frozen=True, slots=True)
class Voice:
    """Speaks to whoever wrote: the customer, or a colleague who asked on their behalf."""

    language: Language
    customer: Customer | None
    to_staff: bool
    charges: Sequence[Charge] = ()  # by whose kinds a sentence says invoice, order or package

    @property
    def say(self) -> Phrasebook:
        return Phrasebook(self.language)

    def __call__(self, name: str, /, **values: object) -> str:
        for_staff = self.to_staff and self.say.has(f"to_staff.{name}")
        key = f"to_staff.{name}" if for_staff else f"to_customer.{name}"
        named = [each for each in self.charges if each.id == values.get("invoice")]
        say = self.say.about((named or self.charges)[-1]) if self.charges else self.say
        if named and named[0].number:
            values["invoice"] = named[0].number
        return say(
            key,
            customer=self.customer and name_of(say, self.customer),
            **values,
        )


def name_of(say: Phrasebook, customer: Customer) -> str:
    if customer.is_anonymous:
        return say("card.the_payer")
    return excerpt(customer.name or customer.id, 40)


def customer_line(say: Phrasebook, customer: Customer | None, email: str | None = None) -> str:
    """Who a ticket is from, for the top of a card."""
    if customer and customer.is_anonymous:
        parts = [name_of(say, customer), email or ""]
    elif customer:
        parts = [customer.name, customer.company, customer.id]
    else:
        parts = [say("card.unknown_customer"), email or ""]
    return excerpt(" · ".join(filter(None, parts)), 100)
