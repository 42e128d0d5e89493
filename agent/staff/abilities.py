"""Whether a colleague's words ask for one of the company's actions or skills, without a model."""

from collections.abc import Sequence

from agent.language.patterns import matches
from agent.language.text import clauses, normalise
from agent.staff.meaning import Kind, Reading
from agent.staff.names import Named
from agent.staff.patterns import has, is_hedged
from agent.understanding.abilities import Ability, closest
from agent.understanding.actions import certainty_of
from agent.understanding.arguments import heard_in
from agent.understanding.meaning import Certainty

# In these, an action's words are somebody else's, or are for somebody else.
_DICTATED = (Kind.REPLY, Kind.TEACH, Kind.PASS_ON)
_ABOUT_MONEY = (Kind.REFUND, Kind.EXCEPTION, Kind.WITHDRAW, Kind.REISSUE)


def is_ours(reading: Reading, written: str) -> bool:
    """Whether the local reader's view stands, whatever else the words resemble."""
    is_about_money = reading.kind in _ABOUT_MONEY and has("refund", normalise(written))
    return is_about_money or (
        reading.kind in _DICTATED and (bool(reading.text) or reading.kind is Kind.PASS_ON)
    )


async def read(named: Named, abilities: Sequence[Ability], otherwise: Reading) -> Reading | None:
    """`otherwise` is what the local reader makes of it."""
    if is_ours(otherwise, named.text):
        return None
    text = named.pattern.sub("", named.text)
    said = clauses(text)
    for clause in said:
        match = await closest(clause, [each for each in abilities if each.action])
        if match and match.ability.action and (certainty := certainty_of(clause, match)):
            arguments = heard_in(text, match.ability.action)
            later = said[said.index(clause) + 1 :]
            is_doubtful = is_hedged(text) or any(matches("reservation", each) for each in later)
            is_doubtful |= bool(arguments) and matches("longer_unit", text)
            is_plain = certainty is Certainty.PLAIN and not is_doubtful
            return Reading(Kind.ACTION, is_plain, ability=match.ability.name, arguments=arguments)
    match = await closest(text, [each for each in abilities if each.goes_by_examples])
    return Reading(Kind.SKILL, ability=match.ability.name) if match else None
