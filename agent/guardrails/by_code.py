"""What code can check in a draft: its slots, its citations, its figures and its form."""

import json
from collections.abc import Collection, Iterator

from agent.conversation.situation import Situation
from agent.conversation.transcript import transcript
from agent.guardrails.draft import Draft, Sources
from agent.guardrails.figures import NUMBER, states_something_new
from agent.language.patterns import matches, mentions_refund
from agent.language.text import language_of, normalise, pattern
from cards.wording import mask_numbers

_LONGEST = 2000
_MACHINERY = pattern(r"""
    </?(?:think|tool|function|invoke|\|) | <\| | ``` | \{_?" | \{\{ | tool.call | system_prompt
  | \b(?:the_(?:user|customer)_(?:is|asks|wants|said)|let_me_think) | ^(?:用户|客户)(?:问|想|在问)
""")
_SHINGLE = 60  # characters in a row that can only have been copied


def faults_in(
    draft: Draft,
    sources: Sources,
    situation: Situation,
    *,
    required: Collection[str],
    optional: Collection[str],
    rules: str,
) -> Iterator[str]:
    """`required` and `optional` are slots. `rules` were the model's, and must not be shown."""
    if not draft.text or len(draft.text) > _LONGEST:
        yield "it is empty or too long"
        return
    if sorted(slot for slot in draft.slots if slot not in optional) != sorted(required):
        yield "it does not have each of our sentences exactly once"
    if set(draft.citations) - sources.passages.keys():
        yield "it cites a passage that was not retrieved"

    text = normalise(draft.prose)
    published = normalise(
        "\n".join(text for each in sources.behind(draft) for text in _published_in(each))
    )
    known = _known(sources, situation, takes_their_word=not required)
    if states_something_new(text, f"{published}\n{known}", sources.sums, situation.today):
        yield "it has a number, date, id or address that is in no source"
    # The rules may be quoted. What became of this customer's own refund is for code to say.
    adds_to_ours = required and not sources.account and matches("money_matters", text)
    if (mentions_refund(text) or adds_to_ours) and not draft.citations:
        yield "it speaks of refunds, and cites no passage"
    if any(mask_numbers(each) != each and each not in published for each in NUMBER.findall(text)):
        yield "it has a phone, identity or card number"
    if _MACHINERY.search(text) or _repeats(text, normalise(rules)):
        yield "it shows instructions, reasoning or code"
    if language_of(draft.prose, han_weight=2) not in (None, situation.language):
        yield "it is not in the customer's language"


def _published_in(passage: dict[str, str]) -> list[str]:
    return [passage["title"], passage["text"], passage["link"] or ""]


def _known(sources: Sources, situation: Situation, *, takes_their_word: bool) -> str:
    """Besides the help centre. Next to a sentence on money, the customer's figures do not count."""
    said = transcript(situation)
    turns = said.get("earlier_turns", ())
    account = json.dumps(sources.account, ensure_ascii=False, default=str)
    known = [account, situation.config.agent.instructions, said["today"]]
    known += [turn["we"] for turn in turns]
    if takes_their_word:
        known += [said["message"], *(turn["they"] for turn in turns)]
    return normalise("\n".join(known))


def _repeats(text: str, source: str) -> bool:
    return any(text[at : at + _SHINGLE] in source for at in range(len(text) - _SHINGLE + 1))
