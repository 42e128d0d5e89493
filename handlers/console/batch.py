"""Approving several refunds at once: choose, confirm, and see what became of each."""

from collections.abc import Sequence
from dataclasses import dataclass

from fastapi import APIRouter, Request, Response

from cards.signing import Token
from db.approvals.approvals import Approval
from db.core.money import totals
from db.refunds import payouts, refunds
from db.refunds.records import Case
from handlers.approvals import presses
from handlers.approvals.refusal import Refusal
from handlers.approvals.signers import to_sign
from handlers.approvals.subject import Press
from handlers.console.refunds import Panel, panels_for
from handlers.console.rendering import PageRoute, phrasebook, render, see_other
from handlers.console.visitors import Form, SignedIn, Visitor
from handlers.context import AppContext, Context
from handlers.http.errors import BadRequest

router = APIRouter(prefix="/batch", route_class=PageRoute)

_MOST = 50


@dataclass(frozen=True, slots=True)
class Result:
    panel: Panel  # as it is afterwards
    refusal: str | None


@router.get("")
async def choose(request: Request, context: AppContext, visitor: SignedIn) -> Response:
    async with context.db.connection() as conn:
        mine = await to_sign(conn, context.config(), visitor.person)
        panels = await panels_for(conn, context, visitor.person, phrasebook(request), mine[:_MOST])
    return render(request, "batch.html", stage="choose", panels=panels, more=len(mine[_MOST:]))


@router.post("")
async def submit(request: Request, context: AppContext, visitor: SignedIn, form: Form) -> Response:
    """A refund's field is named by its id. On the confirmation, it holds its Approve token."""
    chosen = {name: text for name, text in form.items() if name.startswith(refunds.PREFIX)}
    if len(chosen) > _MOST:
        raise BadRequest(413, "too_large", f"At most {_MOST} refunds are approved at once.")
    if not chosen:
        return see_other("/console/batch")
    if form.get("stage") == "approve":
        return await _approve(request, context, visitor, list(chosen.values()))

    async with context.db.connection() as conn:
        mine = await to_sign(conn, context.config(), visitor.person)
        still_mine = [each for each in mine if each in chosen]
        panels = await panels_for(conn, context, visitor.person, phrasebook(request), still_mine)
        is_stopped = await payouts.is_stopped(conn)
    panels = [each for each in panels if "approve" in each.buttons]
    return render(
        request,
        "batch.html",
        stage="confirm",
        panels=panels,
        totals=totals(each.case.refund.amount for each in panels if isinstance(each.case, Case)),
        dropped=sorted(chosen.keys() - {each.approval.id for each in panels}),
        is_stopped=is_stopped,
    )


async def _approve(
    request: Request, context: Context, visitor: Visitor, shown: Sequence[str]
) -> Response:
    """Each in a transaction of its own, so that one refusal holds up no other."""
    say, person, results = phrasebook(request), visitor.person, []
    for token in await _tokens(context, shown):
        refusal = None
        press = Press("approve", token.step, visitor.acting("console"), person)
        try:
            await presses.press_elsewhere(context, token.subject_id, press, token)
        except Refusal as refused:
            refusal = refused
        async with context.db.connection() as conn:
            (panel,) = await panels_for(conn, context, person, say, [token.subject_id])
        # After a double click, the page that they see is the second one's.
        if refusal is None or _has_approved(panel.approval, token.step, person.name):
            results.append(Result(panel, None))
        else:
            results.append(Result(panel, refusal.worded(say)))
    return render(request, "batch.html", stage="done", results=results)


async def _tokens(context: Context, shown: Sequence[str]) -> list[Token]:
    """A form that we did not make is refused as a whole, before anything is signed."""
    tokens = [token for token in map(Token.parse, shown) if token and token.action == "approve"]
    async with context.db.connection() as conn:
        known = await refunds.existing(conn, [token.subject_id for token in tokens])
    if len(known) != len(shown):
        raise BadRequest(403, "stale_form", "The form is not one of ours.")
    return tokens


def _has_approved(approval: Approval, step: int, name: str) -> bool:
    signed = [(each.step, each.name) for each in approval.signatures if each.approved]
    return (step, name) in signed
