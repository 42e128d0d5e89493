"""Who may sign an approval's waiting step, whatever it is about, and on whose authority."""

from collections.abc import Sequence
from datetime import UTC, datetime

from agent import signers
from agent.settings import Person
from cards.signing import Action
from db.actions import actions
from db.actions.records import ActionCase
from db.approvals import absences
from db.approvals.absences import Absence
from db.approvals.approvals import Approval
from db.audit.actors import Actor
from db.core.connection import Connection
from db.reporting import listings
from handlers.approvals.refusal import Refusal
from handlers.approvals.subject import Press
from handlers.settings import Config


def check_press(
    config: Config, approval: Approval, buttons: Sequence[Action], press: Press
) -> Actor | None:
    """Raises Refusal. Returns the absent colleague for whom they act, if any."""
    if press.step != approval.step or press.action not in buttons:
        raise Refusal("already_decided")
    if approval.state == "pending" and datetime.now(UTC) >= approval.expires_at:
        raise Refusal("expired")
    return check_person(config, press.person, press.action, approval)


def check_person(
    config: Config, person: Person | None, action: Action, approval: Approval
) -> Actor | None:
    if person is None:
        raise Refusal("not_staff")
    if approval.state == "pending":
        return check_signer(config, person, approval, approves=action == "approve")
    if not set(person.roles) & set(approval.roles):  # what follows is for any of the signers' roles
        raise Refusal("wrong_role", approval.roles[0])
    return None


def check_signer(
    config: Config, person: Person, approval: Approval, *, approves: bool
) -> Actor | None:
    """The absent colleague for whom they would act, or None if the role is their own."""
    roles = approval.roles[approval.step - 1 :]
    holders = [person] if roles[0] in person.roles else _covered(config, person, approval.absences)
    holders = [each for each in holders if roles[0] in each.roles]
    if not holders:
        raise Refusal("wrong_role", roles[0])
    if person.is_among(approval.requesters):
        raise Refusal("own_request")
    if person.is_among(approval.involved):
        raise Refusal("already_signed")
    holders = [each for each in holders if not each.is_among(approval.involved)]
    if not holders:
        raise Refusal("absent_involved")
    if approves:
        # A stand-in's signature uses up two people, so neither is left for a later step.
        spent = [] if holders == [person] else [_actor(person)]
        able = signers.candidates(roles, config.people, approval.involved + spent)
        holders = [each for each in holders if each in able]
        if not holders:
            raise Refusal("would_strand")
    return None if holders == [person] else _actor(holders[0])


def _may_approve(config: Config, person: Person, approval: Approval) -> bool:
    if approval.state != "pending":
        return False
    try:
        check_signer(config, person, approval, approves=True)
    except Refusal:
        return False
    return True


def awaited(config: Config, approval: Approval) -> list[str]:
    """The names of those who can approve it now."""
    return [person.name for person in config.people if _may_approve(config, person, approval)]


def to_remind(config: Config, approval: Approval) -> list[str]:
    """Someone who is away is left in peace, unless their stand-in cannot sign this one."""
    names = awaited(config, approval)
    covered = [each.name for each in approval.absences if each.stand_in in names]
    return [name for name in names if name not in covered]


async def roles_held(conn: Connection, config: Config, person: Person) -> list[str]:
    """Their own, and those of whoever they stand in for."""
    covered = _covered(config, person, await absences.running(conn))
    return [role for each in (person, *covered) for role in each.roles]


async def to_sign(conn: Connection, config: Config, person: Person) -> list[str]:
    """The ids of the refunds that this person can approve now, oldest first."""
    waiting = await listings.waiting_for(conn, await roles_held(conn, config, person))
    return [each.id for each in waiting if _may_approve(config, person, each)]


async def actions_to_sign(conn: Connection, config: Config, person: Person) -> list[ActionCase]:
    waiting = await actions.waiting_on_people(conn)
    return [each for each in waiting if _may_approve(config, person, each.approval)]


def _covered(config: Config, person: Person, running: Sequence[Absence]) -> list[Person]:
    """By name and by account, so that a namesake inherits nobody's authority."""
    theirs = [
        each
        for each in running
        if each.stand_in == person.name and each.stand_in_account in person.accounts
    ]
    return [
        absent
        for absent in config.people
        if any(each.name == absent.name and each.account in absent.accounts for each in theirs)
    ]


def _actor(person: Person) -> Actor:
    return Actor(person.name, person.accounts[0])
