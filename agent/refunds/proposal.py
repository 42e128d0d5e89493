"""Turns a verdict into what finance is asked to sign, or finds that no card will do."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from agent import signers
from agent.conversation.situation import Situation
from agent.refunds import explain
from agent.refunds.terms import Terms
from agent.settings import AgentConfig
from cards.wording import excerpt, money
from db.refunds.records import Proposal, Refund


class NeedsAPerson(Exception):
    """Its text says why, for staff."""


def recent_total(refunds: Sequence[Refund], config: AgentConfig) -> Decimal:
    """Counted toward the tier and the cap, so that splitting a refund gains nothing."""
    since = datetime.now(UTC) - timedelta(days=config.limits.recent_days)
    counted = (
        each
        for each in refunds
        if each.is_open or (each.state == "paid" and each.changed_at >= since)
    )
    return sum((each.amount for each in counted), Decimal(0))


def propose(
    situation: Situation, terms: Terms, flags: Sequence[str] = (), *, highest_tier: bool = False
) -> Proposal:
    config, say, verdict, amount = (
        situation.config,
        situation.tell_staff,
        terms.verdict,
        terms.amount,
    )
    invoice, is_part = verdict.invoice, amount < verdict.amount
    recent = recent_total([each for each in situation.refunds if each != terms.replaces], config)
    # Whoever asked for the refund that this one replaces has asked for this one too.
    earlier = terms.replaces.requesters if terms.replaces else []
    requesters = list(dict.fromkeys(earlier + situation.requesters))
    total = amount + max(recent, invoice.given_back)
    figures = {
        "invoice": invoice.id,
        "amount": money(amount, invoice.currency),
        "total": money(total, invoice.currency),
    }
    if config.limits.customer_cap is not None and amount + recent > config.limits.customer_cap:
        raise NeedsAPerson(say("handover.over_cap", **figures))
    tier = config.approval.tier_for(total)
    if tier is None:
        raise NeedsAPerson(
            say(
                "handover.total_above_tiers" if total > amount else "handover.above_tiers",
                **figures,
            )
        )
    roles = (config.approval.tiers[-1] if highest_tier else tier).roles
    if not signers.candidates(roles, config.people, requesters):
        names = say.listing(say.term("role", role) for role in roles)
        raise NeedsAPerson(say("handover.unsignable", roles=names, **figures))

    original = verdict.facts.original
    ends = verdict.rule.ends_subscription if verdict.rule else None
    return Proposal(
        ticket_id=situation.ticket.id,
        message_id=situation.message.id,
        customer_id=invoice.customer_id,
        invoice_id=invoice.id,
        amount=amount,
        currency=invoice.currency,
        invoice_amount=invoice.amount,
        already_back=invoice.given_back,
        payment_ref=invoice.payment_ref,
        twin_id=original.id if original else None,
        rule=verdict.rule_id,
        policy_version=config.policy_version,
        ends_subscription=(original is None and not is_part) if ends is None else ends,
        grounds=explain.grounds(say, verdict),
        arithmetic=explain.arithmetic(say, verdict, amount),
        customer_words=excerpt(request_as_written(situation)),
        warnings=[*situation.warnings, *flags, *["part"] * is_part],
        recent_total=recent,
        language=situation.reissues.language if situation.reissues else situation.language,
        requester_names=[each.name for each in requesters],
        requester_accounts=[each.account for each in requesters],
        roles=list(roles),
        expires_at=datetime.now(UTC) + timedelta(hours=config.approval.expire_after_hours),
    )


def request_as_written(situation: Situation) -> str:
    """A bare "the second one" tells finance nothing without the message that it follows."""
    if situation.reissues:
        return situation.reissues.customer_words
    if (question := situation.open_question) and question.offers_a_refund:
        return f"{excerpt(question.words, 300)}\n{situation.words}"
    return situation.words
