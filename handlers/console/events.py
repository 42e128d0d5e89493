"""An audit row as a line of a ticket's timeline, in the visitor's language."""

from dataclasses import dataclass

from cards.wording import Phrasebook
from db.audit.audit_log import SYSTEM
from db.refunds.records import Reason
from db.reporting.listings import AuditRow


@dataclass(frozen=True, slots=True)
class Event:
    what: str
    via: str
    why: str


def described(say: Phrasebook, row: AuditRow) -> Event | None:
    """None for a row that a timeline does not show."""
    name = _name_of(row)
    if name is None or not say.has(f"event.{name}"):
        return None
    actor = {SYSTEM: "SupportPilot", "command line": say("source.command_line")}.get(
        row.actor, row.actor
    )
    what = say(
        f"event.{name}",
        actor=actor,
        refund=row.refund_id,
        action=row.detail.get("action_id"),
        step=row.detail.get("step"),
    )
    return Event(what, say.term("source", row.detail.get("via") or ""), _why(say, row))


def _name_of(row: AuditRow) -> str | None:
    name, was = row.action.replace(".", "_"), row.detail.get("was")
    if name == "refund_signed" and not row.detail.get("approved", True):
        # The rejection has a row of its own, which does not say whom they stood in for.
        return "refund_decided" if row.detail.get("on_behalf_of") else None
    if row.actor == SYSTEM:
        return name
    match name:
        case "refund_paid" if was in ("approved", "failed"):
            return "refund_paid_by_hand"
        case "refund_paying" if was == "failed":
            return "refund_retried"
        case "refund_paid" | "refund_failed" | "refund_withdrawn":
            return f"{name}_by"
        case "refund_held" if row.text == Reason.STOPPED:
            return None  # a person's cancelling only passes through this state
        case _:
            return name


def _why(say: Phrasebook, row: AuditRow) -> str:
    if row.action == "click.refused":
        return say.term("refused", row.detail.get("why", ""))
    if absent := row.detail.get("on_behalf_of"):
        return say("finance.on_behalf_of", absent=absent)
    text = row.text or ""
    if row.action in ("refund.rejected", "action.rejected"):
        return say.again("reject_reason", text)
    return say.term("objection", say.term("refund_reason", text))
