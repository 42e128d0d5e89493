"""The keys under `[skills.contracts.settings]`."""

from decimal import Decimal

from pydantic import Field, ValidationInfo, field_validator

from supportpilot.desks.contracts.risks.rules import ADDRESSES_REVIEWER, Rule, built_in
from supportpilot.desks.contracts.value.amounts import CURRENCIES
from supportpilot.skills import Desk, Settings


class ContractSettings(Settings, frozen=True):
    finance_over: Decimal = Field(Decimal(5_000_000), ge=0)
    currency: str = "CNY"
    our_names: tuple[str, ...] = ()  # tells a model which party we are
    unassessed_to_legal: bool = False
    built_in_rules: bool = True
    rules: dict[str, Rule] = Field(default_factory=dict, validate_default=True)

    @field_validator("currency")
    @classmethod
    def _is_one_that_we_read(cls, currency: str) -> str:
        if currency.upper() not in CURRENCIES:
            raise ValueError(f"has to be one of {', '.join(CURRENCIES)}")
        return currency.upper()

    @field_validator("rules", mode="before")
    @classmethod
    def _over_the_built_in_ones(cls, own: object, info: ValidationInfo) -> object:
        """A company's keys replace those of the built-in rule of the same name."""
        if not isinstance(own, dict) or not all(isinstance(x, dict) for x in own.values()):
            raise ValueError("write each rule as a table: [skills.contracts.settings.rules.NAME]")
        if ADDRESSES_REVIEWER in own:
            raise ValueError(f"{ADDRESSES_REVIEWER} cannot be changed")
        ours = built_in()
        if unknown := [name for name in own if name not in ours and "when" not in own[name]]:
            raise ValueError(f"{unknown[0]} needs `when`, or a built-in name: {', '.join(ours)}")
        kept = ours if info.data.get("built_in_rules", True) else [ADDRESSES_REVIEWER]
        return {name: ours.get(name, {}) | own.get(name, {}) for name in (*kept, *own)}


ContractDesk = Desk[ContractSettings]
