"""Tools that read this customer's account."""

from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import Any

from pydantic import BaseModel, Field

from agent.tools.tool import Arguments, Scope, ToolError, tool
from cards.wording import excerpt
from db.billing import customer_sql, invoices
from db.billing.charges import ChargeStatus
from db.billing.invoices import Subscription
from db.tickets import turns
from db.tickets.turns import PastTicket


class InvoiceFilter(Arguments):
    status: ChargeStatus | None = None
    since: date = Field(date.min, description="The first day to include.")
    until: date = Field(date.max, description="The last day to include.")
    limit: int = Field(10, ge=1, le=25)


class Query(Arguments):
    sql: str = Field(max_length=2000)


class Identity(BaseModel):
    id: str
    name: str
    company: str


class Subscriptions(BaseModel):
    subscriptions: list[Subscription]


class InvoiceLine(BaseModel):
    id: str
    number: str | None
    day: date
    plan: str
    amount: Decimal
    currency: str
    status: ChargeStatus
    given_back: Decimal
    period: list[date]
    failure_reason: str | None


class Invoices(BaseModel):
    total: int
    returned: int
    sum_paid: dict[str, Decimal]
    sum_given_back: dict[str, Decimal]
    invoices: list[InvoiceLine]


class PastTickets(BaseModel):
    may_be_quoted: bool = False  # the customer wrote these themselves
    tickets: list[PastTicket]


class Rows(BaseModel):
    returned: int
    maybe_more: bool
    may_be_quoted: bool
    rows: list[dict[str, Any]]


@tool()
async def get_customer(scope: Scope, arguments: Arguments) -> Identity:
    """The customer's id, name and company."""
    customer = scope.customer
    return Identity(id=customer.id, name=customer.name, company=customer.company)


@tool()
async def list_subscriptions(scope: Scope, arguments: Arguments) -> Subscriptions:
    """The customer's subscriptions: plan, seats, status, the period's end, whether it renews."""
    async with scope.db.connection() as conn:
        found = await invoices.subscriptions_of(conn, scope.customer.id)
    if not found and any(each.subscription_id for each in scope.situation.charges):
        raise ToolError("They have a subscription, but we hold only its invoices.")
    return Subscriptions(subscriptions=found)


@tool()
async def list_invoices(scope: Scope, arguments: InvoiceFilter) -> Invoices:
    """The customer's invoices, newest first. `total` and the sums cover all that match, even if
    fewer are `returned`."""
    async with scope.db.connection() as conn:
        days = (arguments.since, arguments.until)
        newest, totals = await invoices.matching(
            conn, scope.customer.id, arguments.status, days, arguments.limit
        )
    shown = [
        InvoiceLine(
            id=invoice.id,
            number=invoice.number,
            day=invoice.day,
            plan=invoice.plan,
            amount=invoice.amount.value,
            currency=invoice.amount.currency,
            status=invoice.status,
            given_back=invoice.given_back.value,
            period=[invoice.period_start, invoice.period_end],
            failure_reason=invoice.failure_reason,
        )
        for invoice in newest
    ]
    return Invoices(
        total=sum(each.count for each in totals),
        returned=len(shown),
        sum_paid={each.currency: each.paid for each in totals if each.paid is not None},
        sum_given_back={
            each.currency: each.given_back for each in totals if each.given_back is not None
        },
        invoices=shown,
    )


@tool()
async def past_tickets(scope: Scope, arguments: Arguments) -> PastTickets:
    """The customer's latest other tickets, and how each began."""
    async with scope.db.connection() as conn:
        found = await turns.past_tickets(conn, scope.customer.id, scope.situation.ticket, 5)
    return PastTickets(
        tickets=[replace(each, first_message=excerpt(each.first_message, 200)) for each in found]
    )


@tool()
async def query_billing(scope: Scope, arguments: Query) -> Rows:
    """One PostgreSQL SELECT over this customer's rows, for sums that the other tools do not give.
    At most 50 rows. You may quote only plain columns and their aggregates. Tables:
    customers(id, name, company, is_vip)
    subscriptions(id, plan, billing_cycle, status, seats, started_at, current_period_end,
    auto_renew)
    invoices(id, subscription_id, amount, currency, status, issued_at, paid_at, period_start,
    period_end, is_first_purchase)
    orders(id, status, currency, paid_at, shipped_at, delivered_at, shipping_fee, discount,
    paid_amount)
    order_lines(order_id, item, options, category, quantity, unit_price, refunded_quantity)
    packages(id, name, unit, amount, currency, paid_at, bought, gifted, used, starts_at,
    expires_at)"""
    from agent.guardrails import sql  # sqlglot is large, and most workers never need it

    customer_id = scope.customer.id
    try:
        confined = sql.confine(arguments.sql, customer_id)
        rows = await customer_sql.run(scope.db.url, customer_id, confined)
    except (sql.NotAllowed, customer_sql.QueryFailed) as error:
        raise ToolError(f"The query was not run: {error}.") from None
    return Rows(
        returned=len(rows),
        maybe_more=len(rows) == customer_sql.MOST_ROWS,
        may_be_quoted=sql.only_reports(arguments.sql),
        rows=rows,
    )
