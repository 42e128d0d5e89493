"""Whether a colleague's words ask for one of the company's actions or skills, without a model."""

from collections.abc import Sequence

from agent.language.patterns import matches
from agent.language.text import clauses, normalise
from agent.staff.meaning import Kind, Reading
from agent.staff.names import Named
from agent.staff.patterns import has, is_hedged
from agent.understanding.abilities import Ability, Match, closest, naming_words, skill_for
from agent.understanding.actions import certainty_of
from agent.understanding.arguments import heard_in
from agent.understanding.meaning import Certainty

# In these, an action's words are somebody else's, or are for somebody else.
_DICTATED = (Kind.REPLY, Kind.TEACH, Kind.PASS_ON)
_ABOUT_MONEY = (Kind.REFUND, Kind.EXCEPTION, Kind.WITHDRAW, Kind.REISSUE)
_CHANGES = (*_ABOUT_MONEY, Kind.CLAIM, Kind.HAND_BACK, Kind.RESUME_PAYOUTS)


def is_ours(reading: Reading, written: str) -> bool:
    """Whether the local reader's view stands, whatever else the words resemble."""
    is_about_money = reading.kind in _ABOUT_MONEY and has("refund", normalise(written))
    return is_about_money or (
        reading.kind in _DICTATED and (bool(reading.text) or reading.kind is Kind.PASS_ON)
    )


async def read(named: Named, abilities: Sequence[Ability], otherwise: Reading) -> Reading | None:
    """`otherwise` is what the local reader makes of it."""
    if is_ours(otherwise, named.text) or named.refunds:
        return None
    text = named.pattern.sub("", named.text)
    said = clauses(text)
    for place, clause in enumerate(said):
        match = await closest(clause, [each for each in abilities if each.action])
        if match is None or (action := match.ability.action) is None:
            continue
        if not match.is_spelt_out and otherwise.kind in _CHANGES:
            continue  # a mere likeness does not outweigh what the reader knows well
        if matches("undoes", clause) or matches("about_a_request", clause):
            if match.is_spelt_out:
                return Reading(Kind.ACTION_STATUS, ability=action.name)
        elif certainty := certainty_of(clause, match):
            arguments, is_sure = heard_in(text, action)
            is_sure &= not any(matches("reservation", each) for each in said[place + 1 :])
            # Where no name is known to us, a stray word may be one.
            is_sure &= not (named.is_empty and _has_stray_words(text, match))
            is_plain = certainty is Certainty.PLAIN and is_sure and not is_hedged(text)
            return Reading(Kind.ACTION, is_plain, ability=action.name, arguments=arguments)
    skill = await skill_for(text, abilities)
    return Reading(Kind.SKILL, ability=skill) if skill else None


def _has_stray_words(text: str, match: Match) -> bool:
    return any(len(word) > 1 for word in set(naming_words(text)) - match.ability.vocabulary)
