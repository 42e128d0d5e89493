"""The part of `supportpilot.toml` that the agent reads."""

from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from hashlib import sha256
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    HttpUrl,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from agent.language.examples import read_examples
from agent.rules import RefundRule
from agent.sections import Amount, Currency, Identifier, Name, Section
from agent.sections.actions import ActionSettings
from agent.sections.skills import SkillSettings
from cards.wording import Phrasebook
from db.audit.actors import Actor
from db.billing.charges import ChargeKind
from db.core.languages import Language
from db.core.money import Money
from db.refunds.records import Particulars
from db.tickets.turns import Category


def _is_text(given: object) -> object:
    if not isinstance(given, str):
        raise ValueError("unknown key, or an id that is not in quotes")
    return given


class Person(Section):
    """Any other key is a platform's name, with their id there."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Annotated[Name, BeforeValidator(_is_text)]]

    name: Name
    roles: tuple[Name, ...] = ()

    @property
    def ids(self) -> dict[str, str]:
        return self.__pydantic_extra__

    @property
    def accounts(self) -> list[str]:
        return [f"{platform}:{user_id}" for platform, user_id in self.ids.items()]

    def is_among(self, actors: Iterable[Actor]) -> bool:
        """By name or by account, so that editing one of them does not make a new person."""
        return any(each.name == self.name or each.account in self.accounts for each in actors)


class Group(Section):
    purpose: Identifier  # support, finance, or any other that an action names
    platform: str
    chat_id: Name


# One amount is in the main currency.
ByCurrency = Amount | dict[Currency, Amount]


class Tier(Section):
    currency: Currency | None = None  # by default, the main one
    up_to: Amount
    roles: tuple[Name, ...] = Field(min_length=1, max_length=5)


class Approval(Section):
    currency: Currency = "CNY"
    auto_up_to: ByCurrency = Decimal(0)
    remind_after_hours: float = Field(4, gt=0)
    # Under the 13 days after which a card has to be posted anew.
    expire_after_hours: float = Field(72, gt=0, le=312)
    tiers: tuple[Tier, ...] = ()

    @model_validator(mode="after")
    def _tiers_rise(self) -> Self:
        ladders = (self.tiers_in(tier.currency or self.currency) for tier in self.tiers)
        if any(low.up_to >= high.up_to for each in ladders for low, high in pairwise(each)):
            raise ValueError("list the tiers from the lowest up_to to the highest")
        return self

    def tiers_in(self, currency: str) -> list[Tier]:
        return [tier for tier in self.tiers if (tier.currency or self.currency) == currency]

    def tier_for(self, amount: Money) -> Tier | None:
        fitting = (tier for tier in self.tiers_in(amount.currency) if amount.value <= tier.up_to)
        return next(fitting, None)

    def covers(self, currency: str) -> bool:
        return currency == self.currency or bool(self.tiers_in(currency))

    def by_currency(self, limit: ByCurrency | None) -> dict[str, Decimal]:
        return {self.currency: limit} if isinstance(limit, Decimal) else limit or {}

    def needs_nobody(self, refund: Particulars) -> bool:
        """With the customer's recent refunds, so that splitting one gains nothing."""
        limit = self.by_currency(self.auto_up_to).get(refund.amount.currency, 0)
        return (refund.amount + refund.recent_total).value <= limit


class Limits(Section):
    daily_cap: ByCurrency | None = None
    customer_cap: ByCurrency | None = None  # within recent_days
    recent_days: int = Field(30, ge=0, le=3650)


class Rates(Section):
    replies_per_ticket: int = Field(20, ge=1)  # within an hour, as is the next
    messages_per_sender: int = Field(600, ge=1)
    group_messages_per_minute: int = Field(15, ge=1)  # about tickets, unasked; more are a burst


class Price(Section):
    """For a million tokens."""

    input: Decimal = Field(ge=0)
    output: Decimal = Field(ge=0)
    cached_input: Decimal | None = Field(None, ge=0)


class ModelLimits(Section):
    seconds_per_call: float = Field(25, gt=0)
    seconds_per_message: float = Field(60, gt=0)
    tokens_per_ticket: int = Field(60_000, ge=0)
    tokens_per_day: int = Field(5_000_000, ge=0)
    prices: dict[str, Price] = Field(default_factory=dict)
    currency: Currency | None = None  # of the prices; by default, the main one


class Manner(Section):
    instructions: str = Field("", max_length=4000)  # tone and house rules, for the model


class Triage(Section):
    examples: Path | None = None  # the company's own, added to ours

    @field_validator("examples")
    @classmethod
    def _is_readable(cls, path: Path | None, info: ValidationInfo) -> Path | None:
        """A relative path starts from the folder of the configuration."""
        if path is not None:
            path = (info.context or Path()) / path
            read_examples(path)
        return path


class Knowledge(Section):
    sources: tuple[dict[str, object], ...] = ()  # each is checked by the adapter of its kind
    base_url: HttpUrl | None = None  # where the folder's articles are published
    # What a passage needs before it is quoted with no model to judge it. Higher is stricter.
    min_chance: float = Field(0.5, gt=0, le=1)
    min_coverage: float = Field(0.25, gt=0, le=1)
    min_similarity: float | None = Field(None, gt=0, le=1)  # a cosine that is enough by itself


class McpServer(Section):
    name: Annotated[str, StringConstraints(pattern="^[a-z][a-z0-9]{0,19}$")]
    url: HttpUrl | None = None
    token_env: Name | None = None  # the variable that holds its bearer token
    command: tuple[Name, ...] = ()
    pass_env: tuple[Name, ...] = ()  # the variables that the command is given
    customer_argument: Name = "customer_id"
    seconds: float = Field(10, gt=0)
    tools: dict[Category, tuple[Name, ...]] = Field(default_factory=dict)  # for the model

    @model_validator(mode="after")
    def _one_way_to_it(self) -> Self:
        if bool(self.url) == bool(self.command):
            raise ValueError("give either url or command")
        return self


_ACCOUNT = ("get_customer", "list_subscriptions", "list_orders", "list_packages")
TOOLS_BY_CATEGORY: dict[Category, tuple[str, ...]] = {
    "refund": (*_ACCOUNT, "list_invoices", "check_refund", "propose_refund", "search_help"),
    "billing": (*_ACCOUNT, "list_invoices", "query_billing", "past_tickets", "search_help"),
    "order": (*_ACCOUNT, "query_billing", "search_help"),
    "invoice": ("get_customer", "list_invoices", "list_orders", "search_help"),
    "bug": ("list_subscriptions", "past_tickets", "search_help"),
    "account": (*_ACCOUNT, "search_help"),
    "other": ("search_help",),
    "complaint": ("search_help",),
    "chitchat": ("search_help",),
}


class AgentConfig(Section):
    company: str = ""
    language: Language = "zh-CN"
    timezone: ZoneInfo = ZoneInfo("Asia/Shanghai")
    groups: tuple[Group, ...] = ()
    people: tuple[Person, ...] = ()
    approval: Approval = Approval()
    refund_rules: tuple[RefundRule, ...] = ()
    limits: Limits = Limits()
    rates: Rates = Rates()
    agent: Manner = Manner()
    triage: Triage = Triage()
    knowledge: Knowledge = Knowledge()
    model: ModelLimits = ModelLimits()
    tools: dict[Category, tuple[str, ...]] = Field(default_factory=dict)
    mcp_servers: tuple[McpServer, ...] = ()
    actions: tuple[ActionSettings, ...] = ()
    skills: dict[Identifier, SkillSettings] = Field(default_factory=dict)

    @field_validator("tools")
    @classmethod
    def _only_narrows(
        cls, tools: dict[Category, tuple[str, ...]]
    ) -> dict[Category, tuple[str, ...]]:
        for category, names in tools.items():
            allowed = TOOLS_BY_CATEGORY[category]
            if extra := [name for name in names if name not in allowed]:
                raise ValueError(f"{category} cannot be given {extra[0]}, only {list(allowed)}")
        return tools

    @model_validator(mode="after")
    def _no_repeats(self) -> Self:
        for what, names in {
            "name in [[people]]": [person.name for person in self.people],
            "account in [[people]]": [each for person in self.people for each in person.accounts],
            "name in [[mcp_servers]]": [server.name for server in self.mcp_servers],
            "name in [[actions]]": [action.name for action in self.actions],
            "id in [[refund_rules]]": [rule.id for rule in self.refund_rules],
        }.items():
            if repeated := [name for name, count in Counter(names).items() if count > 1]:
                raise ValueError(f"each {what} must be different, but {repeated[0]} is repeated")
        return self

    @model_validator(mode="after")
    def _no_model_can_run_an_action(self) -> Self:
        servers = {server.name: server for server in self.mcp_servers}
        for action in (each for each in self.actions if each.tool):
            server, _, tool = str(action.tool).partition(".")
            if server not in servers:
                raise ValueError(f"{action.name} needs {server} in [[mcp_servers]]")
            if any(tool in names for names in servers[server].tools.values()):
                raise ValueError(f"{tool} runs {action.name}, so the model cannot be given it")
        return self

    def has_group_for(self, purpose: str) -> bool:
        return any(group.purpose == purpose for group in self.groups)

    def action_named(self, name: str) -> ActionSettings | None:
        return next((action for action in self.actions if action.name == name), None)

    def person(self, platform: str, user_id: str) -> Person | None:
        account = f"{platform}:{user_id}"
        return next((person for person in self.people if account in person.accounts), None)

    def person_named(self, name: str) -> Person | None:
        return next((person for person in self.people if person.name == name), None)

    def is_approver(self, person: Person) -> bool:
        return any(role in tier.roles for tier in self.approval.tiers for role in person.roles)

    def minds_the_cause(self, kind: ChargeKind) -> bool:
        return any(rule.kind == kind and rule.reads("cause") for rule in self.refund_rules)

    def tools_for(self, category: Category) -> tuple[str, ...]:
        return self.tools.get(category, TOOLS_BY_CATEGORY[category])

    def model_cost(self, cost: Decimal) -> Money:
        """To four places, since one call costs far less than a cent."""
        return Money(round(Decimal(cost), 4), self.model.currency or self.approval.currency)

    @property
    def say(self) -> Phrasebook:
        """In the language of the staff."""
        return Phrasebook(self.language)

    @property
    def policy(self) -> str:
        """All that prices and routes a refund, as JSON."""
        parts = {"timezone", "approval", "limits", "refund_rules"}
        return self.model_dump_json(include=parts, exclude_defaults=True, by_alias=True)

    @property
    def policy_version(self) -> str:
        return sha256(self.policy.encode()).hexdigest()[:12]
