"""A finished review, and who has to sign it."""

from collections.abc import Sequence
from dataclasses import dataclass

from supportpilot.desks.contracts.clauses import Clause
from supportpilot.desks.contracts.risks.finding import Finding, Level
from supportpilot.desks.contracts.risks.model import Assessment
from supportpilot.desks.contracts.settings import ContractSettings
from supportpilot.desks.contracts.text import Contract
from supportpilot.desks.contracts.value.total import Doubt, Value


@dataclass(frozen=True, slots=True)
class Review:
    file_name: str
    contract: Contract
    clauses: Sequence[Clause]
    by_rules: Sequence[Finding]
    by_model: Assessment | None  # None if there is no model
    value: Value
    settings: ContractSettings

    @property
    def findings(self) -> list[Finding]:
        found = [*self.by_rules, *(self.by_model.findings if self.by_model else ())]
        return sorted(found, key=lambda each: (each.rank, each.span))

    @property
    def unassessed(self) -> list[Clause]:
        """That no rule matches a clause says nothing about it."""
        assessed = self.by_model.assessed if self.by_model else {x.clause for x in self.by_rules}
        return [each for each in self.clauses if each not in assessed]

    @property
    def is_complete(self) -> bool:
        return self.by_model is not None and not self.unassessed and not self.contract.unread

    def count(self, level: Level) -> int:
        return sum(each.level == level for each in self.findings)

    @property
    def is_large(self) -> bool:
        return self.value.amount is not None and self.value.amount > self.settings.finance_over

    @property
    def needs_finance(self) -> bool:
        """A value that is in doubt may be over the limit."""
        return self.is_large or self.value.doubt not in (None, Doubt.NO_PAYMENT)

    @property
    def reasons_to_sign(self) -> list[str]:
        """As entries of the wording. With none, there is no card."""
        reasons = {
            "because_high_risk": self.count("high") > 0,
            "because_large": self.is_large,
            "because_no_value": self.value.amount is None,
            "because_unassessed": self.settings.unassessed_to_legal and not self.is_complete,
        }
        return [name for name, holds in reasons.items() if holds]
