"""Turns a verdict into what finance is asked to sign, or finds that no card will do."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from agent import signers
from agent.conversation.situation import Situation
from agent.refunds import explain
from agent.refunds.terms import Terms
from agent.settings import AgentConfig
from cards.wording import excerpt
from db.approvals.approvals import Signers
from db.billing.orders import Order
from db.core.money import Money
from db.refunds.records import Proposal, Refund, Returned


class NeedsAPerson(Exception):
    """Its text says why, for staff."""


def recent_total(refunds: Sequence[Refund], config: AgentConfig, currency: str) -> Money:
    """Counted toward the tier and the cap, so that splitting a refund gains nothing."""
    since = datetime.now(UTC) - timedelta(days=config.limits.recent_days)
    counted = (
        each
        for each in refunds
        if each.is_open or (each.state == "paid" and each.changed_at >= since)
    )
    return Money(
        sum(
            (each.amount.value for each in counted if each.amount.currency == currency), Decimal(0)
        ),
        currency,
    )


def propose(
    situation: Situation, terms: Terms, flags: Sequence[str] = (), *, highest_tier: bool = False
) -> Proposal:
    config, say = situation.config, situation.tell_staff.about(terms.verdict.charge)
    verdict, amount = terms.verdict, terms.amount
    charge, is_part = verdict.charge, amount < verdict.amount
    recent = recent_total(
        [each for each in situation.refunds if each != terms.replaces], config, amount.currency
    )
    # Whoever asked for the refund that this one replaces has asked for this one too.
    requesters = list(dict.fromkeys(situation.requesters_of(terms.replaces) + situation.requesters))
    total = amount + max(recent, charge.given_back)
    figures = {"invoice": charge.id, "amount": amount, "total": total}
    if charge.refunded_as:  # not even as an exception
        raise NeedsAPerson(say("handover.same_payment", other=charge.refunded_as, **figures))
    cap = config.approval.by_currency(config.limits.customer_cap).get(amount.currency)
    if cap is not None and (amount + recent).value > cap:
        raise NeedsAPerson(say("handover.over_cap", **figures))
    tier = config.approval.tier_for(total)
    if tier is None:
        raise NeedsAPerson(
            say(
                "handover.total_above_tiers" if total > amount else "handover.above_tiers",
                **figures,
            )
        )
    roles = (config.approval.tiers_in(amount.currency)[-1] if highest_tier else tier).roles
    if not signers.candidates(roles, config.people, requesters):
        names = say.listing(say.term("role", role) for role in roles)
        raise NeedsAPerson(say("handover.unsignable", roles=names, **figures))

    original = verdict.facts.original
    ends = verdict.rule.ends_subscription if verdict.rule else None
    cause, units = verdict.facts.values["cause"], verdict.facts.units
    lines = charge.lines if isinstance(charge, Order) else ()
    expires_at = datetime.now(UTC) + timedelta(hours=config.approval.expire_after_hours)
    return Proposal(
        ticket_id=situation.ticket.id,
        message_id=situation.message.id,
        customer_id=charge.customer_id,
        charge_id=charge.id,
        amount=amount,
        charge_amount=charge.amount,
        already_back=charge.given_back,
        payment_ref=charge.payment_ref,
        twin_id=original.id if original else None,
        rule=verdict.rule_id,
        policy_version=config.policy_version,
        ends_subscription=(charge.kind == "invoice" and original is None and not is_part)
        if ends is None
        else ends,
        grounds=explain.grounds(say, verdict),
        arithmetic=explain.arithmetic(say, verdict, amount),
        customer_words=excerpt(request_as_written(situation)),
        warnings=[
            *situation.warnings,
            *flags,
            *["part"] * is_part,
            *["our_fault"] * (cause == "merchant"),
        ],
        kind=charge.kind,
        cause=cause,
        usage=charge.usage,
        units=tuple(
            Returned(each.line_id, units[each.line_id], each.gone)
            for each in lines
            if each.line_id in units
        ),
        goods=Money.rounded(verdict.facts.values.get("items", Decimal(0)), amount.currency),
        awaits_return=bool(verdict.rule and verdict.rule.needs_return),
        recent_total=recent,
        language=situation.reissues.language if situation.reissues else situation.language,
        signers=Signers(list(roles), requesters, expires_at),
    )


def request_as_written(situation: Situation) -> str:
    """A bare "the second one" tells finance nothing without the message that it follows."""
    if situation.reissues:
        return situation.reissues.customer_words
    if (question := situation.open_question) and question.offers_a_refund:
        return f"{excerpt(question.words, 300)}\n{situation.words}"
    return situation.words
