"""`check_suitability`. Its arguments have no place for a level, or for a customer."""

from datetime import date
from typing import Literal

from pydantic import BaseModel

from supportpilot.desks.funds import records
from supportpilot.desks.funds.codes import Code
from supportpilot.desks.funds.conversation import customer_meant
from supportpilot.desks.funds.quotes import Codes
from supportpilot.desks.funds.records import STEPS, Assessment, Faulty, Product, Records, Step
from supportpilot.desks.funds.settings import FundDesk, FundSettings
from supportpilot.skills import CUSTOMER, STAFF, Customer, Declined, tool

Reason = Literal[
    "level_too_low",
    "assessment_missing",
    "assessment_expired",
    "assessment_unreadable",
    "product_missing",
    "product_unreadable",
]


class Verdict(BaseModel):
    code: Code
    refused: Reason | None  # None is a pass
    name: str = ""
    product_level: int | None = None
    steps: list[Step] = []  # what a sale of this product needs first


class Verdicts(BaseModel):
    customer: Customer
    customer_level: int | None
    expires_on: date | None
    funds: list[Verdict]


@tool(roles=[STAFF, CUSTOMER], seconds=25)  # the first call after an edit reads the files
async def check_suitability(desk: FundDesk, asked: Codes) -> Verdicts:
    if desk.settings.assessments is None:
        raise Declined(desk.say("no_records"))
    if (customer := customer_meant(desk)) is None:
        raise Declined(desk.say("which_customer"))
    today = desk.now.date()
    stored = _assessment_of(customer, await records.assessments(desk.settings), today)
    products = await records.products(desk.settings)
    result = Verdicts(
        customer=customer,
        customer_level=stored.level if isinstance(stored, Assessment) else None,
        expires_on=stored.expires_on if isinstance(stored, Assessment) else None,
        funds=[_verdict(code, stored, products, desk.settings, today) for code in asked.codes],
    )
    # Before anybody is told, so that there is no verdict without its row.
    for verdict in result.funds:
        await desk.audit(
            "suitability.refused" if verdict.refused else "suitability.passed",
            customer=customer.id,
            customer_level=result.customer_level,
            expires_on=result.expires_on.isoformat() if result.expires_on else None,
            code=verdict.code,
            product_level=verdict.product_level,
            reason=verdict.refused,
            **{step: step in verdict.steps for step in STEPS},
        )
    return result


def _assessment_of(
    customer: Customer, stored: Records[Assessment], today: date
) -> Assessment | Reason:
    if not (rows := stored.under(customer.id, customer.email.lower())):
        return "assessment_missing" if stored.is_readable else "assessment_unreadable"
    found = records.latest(rows)
    if isinstance(found, Faulty) or (found.assessed_on and found.assessed_on > today):
        return "assessment_unreadable"
    return found


def _product(code: str, stored: Records[Product]) -> Product | Reason:
    if not (rows := stored.under(code)):
        return "product_missing" if stored.is_readable else "product_unreadable"
    found = records.agreed(rows)
    return "product_unreadable" if isinstance(found, Faulty) else found


def _verdict(
    code: str,
    assessment: Assessment | Reason,
    products: Records[Product],
    settings: FundSettings,
    today: date,
) -> Verdict:
    product = _product(code, products)
    if not isinstance(product, Product):
        return Verdict(code=code, refused=product)
    from_level: dict[Step, int] = {
        "disclosure": settings.disclosure_from_level,
        "confirmation": settings.confirmation_from_level,
        "recording": settings.recording_from_level,
    }
    return Verdict(
        code=code,
        refused=_refusal(assessment, product, today),
        name=product.name,
        product_level=product.level,
        steps=[
            step for step in STEPS if product.steps.get(step, product.level >= from_level[step])
        ],
    )


def _refusal(assessment: Assessment | Reason, product: Product, today: date) -> Reason | None:
    if not isinstance(assessment, Assessment):
        return assessment
    if assessment.expires_on < today:
        return "assessment_expired"
    return "level_too_low" if assessment.level < product.level else None
