"""Who can sign: a different person for each step, and never one who is already involved."""

from collections.abc import Sequence

from agent.settings import Person
from db.audit.actors import Actor


def candidates(
    roles: Sequence[str], people: Sequence[Person], involved: Sequence[Actor]
) -> list[Person]:
    """Those who can sign the first of `roles` and still leave somebody for each of the rest."""
    free = [person for person in people if person.accounts and not person.is_among(involved)]
    return [person for person in free if _can_lead(person, roles, free)]


def _can_lead(person: Person, roles: Sequence[str], free: Sequence[Person]) -> bool:
    if roles[0] not in person.roles:
        return False
    others = [other for other in free if other is not person]
    return len(roles) == 1 or any(_can_lead(other, roles[1:], others) for other in others)
