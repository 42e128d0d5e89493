"""A refund rule as it is written, and the facts that its expressions may use."""

from decimal import Decimal
from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from agent.language import expressions
from agent.language.expressions import Fact
from agent.sections import Name, Section
from db.billing.charges import Cause, ChargeKind
from db.billing.orders import Progress
from db.core.languages import Language

Cycle = Literal["monthly", "yearly"]

_NUMBER, _TEXT, _TRUTH = Fact("a number"), Fact("text"), Fact("true or false")
_OF_ANY_CHARGE = {
    **dict.fromkeys(("amount", "refunded", "days_since_paid"), _NUMBER),
    "currency": _TEXT,
    "is_vip": _TRUTH,
    "cause": Fact("text", get_args(Cause)),
}
FACTS: dict[ChargeKind, dict[str, Fact]] = {
    "invoice": {
        **_OF_ANY_CHARGE,
        **dict.fromkeys(("months", "months_left", "days", "days_left"), _NUMBER),
        **dict.fromkeys(("first_purchase", "duplicate"), _TRUTH),
        "plan": _TEXT,
        "cycle": Fact("text", get_args(Cycle)),
    },
    "order": {
        **_OF_ANY_CHARGE,
        **dict.fromkeys(("days_since_delivered", "shipping_fee", "items"), _NUMBER),
        "status": Fact("text", get_args(Progress)),
        "whole_order": _TRUTH,
        "categories": Fact("a list"),
    },
    "package": {
        **_OF_ANY_CHARGE,
        **dict.fromkeys(("bought", "gifted", "used", "list_price"), _NUMBER),
        "name": _TEXT,
        "unit": Fact("text", ("sessions", "money", "days")),
        "expired": _TRUTH,
    },
}


class Conditions(Section):
    duplicate: bool | None = None
    plans: tuple[Name, ...] | None = None
    cycle: Cycle | None = None
    first_purchase: bool | None = None
    paid_within_days: int | None = Field(None, ge=0)
    min_months_left: int | None = Field(None, ge=0)


class RefundRule(Section):
    id: Name
    kind: ChargeKind = "invoice"
    when: Conditions = Conditions()
    condition: Name | None = Field(None, alias="if")
    refund: Literal["full", "prorated", "none", "human"] | None = None
    pay: Name | None = None
    percent: Decimal = Field(Decimal(100), gt=0, le=100)
    reason: Name | dict[Language, Name] | None = None
    needs_return: bool = False
    ends_subscription: bool | None = None  # unless it is set: yes, but not for a duplicate

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if (self.refund is None) == (self.pay is None):
            raise ValueError(f"rule {self.id} needs either pay or refund")
        if self.percent != 100 and self.refund != "prorated":
            raise ValueError('percent only applies to refund = "prorated"')
        if self.kind != "invoice" and (self.when != Conditions() or self.refund == "prorated"):
            raise ValueError(f"rule {self.id}: when and prorated are for invoices. Use if and pay")
        self._check("if", self.condition, "true or false")
        self._check("pay", self.pay, "a number")
        return self

    def _check(self, key: str, text: str | None, wanted: expressions.Type) -> None:
        try:
            if text:
                expressions.check(text, FACTS[self.kind], wanted)
        except ValueError as error:
            raise ValueError(f"rule {self.id}, {key}, {error}") from None

    @property
    def pays(self) -> bool:
        return self.refund not in ("none", "human")

    def reads(self, fact: str) -> bool:
        return any(
            fact in expressions.names_in(each) for each in (self.condition, self.pay) if each
        )

    def reason_in(self, language: Language) -> str | None:
        if isinstance(self.reason, dict):
            return self.reason.get(language) or next(iter(self.reason.values()), None)
        return self.reason
