"""Who may sign an approval's waiting step, whatever it is about."""

from agent import signers
from agent.settings import Person
from db.approvals.approvals import Approval
from handlers.approvals.refusal import Refusal
from handlers.settings import Config


def check_signer(config: Config, person: Person, approval: Approval, *, approves: bool) -> None:
    role = approval.roles[approval.step - 1]
    if role not in person.roles:
        raise Refusal("wrong_role", role)
    if person.is_among(approval.requesters):
        raise Refusal("own_request")
    if person.is_among(approval.involved):
        raise Refusal("already_signed")
    if approves and person not in _candidates(config, approval):
        raise Refusal("would_strand")


def awaited(config: Config, approval: Approval) -> list[str]:
    """The names of those who can approve it now."""
    return [person.name for person in _candidates(config, approval)]


def _candidates(config: Config, approval: Approval) -> list[Person]:
    if approval.state != "pending":
        return []
    return signers.candidates(approval.roles[approval.step - 1 :], config.people, approval.involved)
