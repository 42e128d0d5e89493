"""An approver proposes less. The refund is replaced by one that others have to sign afresh."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from agent import signers
from agent.refunds.proposal import recent_total
from cards.wording import excerpt
from db.approvals.approvals import Signers
from db.audit.actors import Actor
from db.core.connection import Connection
from db.core.money import Money
from db.refunds import payouts, refunds, remarks
from db.refunds.records import Case, Proposal, Reason, Refund
from db.tickets import messages, turns
from db.tickets.turns import Workings
from handlers.approvals.refusal import Refusal
from handlers.approvals.subject import Press
from handlers.settings import Config


async def lower(
    conn: Connection, config: Config, case: Case, press: Press, on_behalf_of: Actor | None
) -> Refund:
    """The refund is locked and pending, and they may decide it. Raises Refusal."""
    old, by, why = case.refund, press.by, excerpt(press.typed.strip())
    amount = _lower_amount(press.amount, old)
    if not why:
        raise Refusal("no_reason_to_lower")
    if await payouts.change_since(conn, old):
        raise Refusal("charge_changed")

    others = [
        each for each in await refunds.of_customer(conn, old.customer_id) if each.id != old.id
    ]
    recent = recent_total(others, config, amount.currency)
    tier = config.approval.tier_for(amount + max(recent, old.already_back))
    # An exception may need the highest tier, whatever its amount.
    roles = list(tier.roles) if tier and old.rule != "exception" else case.approval.roles
    requesters = [*case.approval.requesters, by, *filter(None, [on_behalf_of])]
    if not signers.candidates(roles, config.people, requesters):
        raise Refusal("nobody_else")

    await refunds.withdraw(conn, old.id, by, Reason.LOWERED)
    say = config.say
    words = say("finance.lowered_message", was=old.amount, amount=amount, why=why)
    message = await messages.receive_from_api(conn, case.ticket, f"lower:{old.id}", words, by, None)
    expires_at = datetime.now(UTC) + timedelta(hours=config.approval.expire_after_hours)
    # All else stays as it was: the charge, an order's lines, and the wait for their return.
    proposal = replace(
        Proposal(**old.as_dict(), signers=Signers(roles, requesters, expires_at)),
        message_id=message.id,
        amount=amount,
        recent_total=recent,
        arithmetic=say("finance.lowered_sum", name=by.name, amount=amount, was=old.arithmetic),
        warnings=[*(each for each in old.warnings if each not in ("part", "lowered")), "lowered"],
        ends_subscription=_ends_subscription(config, old),
        lowered_from=old.id,
        lowered_why=why,
    )
    new = await refunds.propose(conn, proposal, automatic=False)
    await remarks.carry_over(conn, old, new)
    for follower in await refunds.followers(conn, old.id):
        await refunds.follow(conn, new.id, follower.id)

    # With its turn recorded, the message's run goes straight to telling the customer.
    first = await turns.turn_on(conn, old.message_id)
    assert first, "a refund is committed with the turn that proposed it"
    turn = replace(first, message_id=message.id, refund_id=new.id, reply="", question=None)
    await turns.record_turn(conn, case.ticket, turn, Workings())
    return new


def _lower_amount(typed: str, old: Refund) -> Money:
    try:
        amount = Money.parse(typed, old.amount.currency)
    except ValueError:
        raise Refusal("not_an_amount") from None
    if not (amount and amount < old.amount):
        raise Refusal("not_lower")
    return amount


def _ends_subscription(config: Config, old: Refund) -> bool:
    """As when a customer asks for less: a part of the money ends it only if the rule says so."""
    rules = (rule for rule in config.refund_rules if rule.id == old.rule)
    return old.ends_subscription and any(rule.ends_subscription for rule in rules)
