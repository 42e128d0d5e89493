"""Who has signed an approval and who is still to, as a card shows it."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from cards.card import Fact
from cards.wording import Phrasebook
from db.approvals.approvals import Approval


def signatures(
    approval: Approval, candidates: Sequence[str], say: Phrasebook, zone: ZoneInfo
) -> Fact:
    """`candidates` are the names of those who can sign the waiting step."""
    return Fact(say("card.signatures"), "\n".join(_lines(approval, candidates, say, zone)))


def local_time(moment: datetime, zone: ZoneInfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M}"


def _lines(
    approval: Approval, candidates: Sequence[str], say: Phrasebook, zone: ZoneInfo
) -> Iterator[str]:
    if approval.automatic:
        yield say("card.automatic")
        return
    for step, role_name in enumerate(approval.roles, start=1):
        role = say.term("role", role_name)
        if step < approval.step:
            signature = approval.signatures[step - 1]
            line = "card.approved_by" if signature.approved else "card.rejected_by"
            name = signature.name
            if signature.on_behalf_of:
                name = say("finance.signed_for", name=name, absent=signature.on_behalf_of)
            yield say(line, role=role, name=name, at=local_time(signature.signed_at, zone))
        elif step == approval.step and approval.state == "pending":
            names = say.listing(candidates) or say("card.nobody")
            yield say("card.waiting_for", role=role, names=names)
        else:
            yield say("card.unsigned", role=role)
