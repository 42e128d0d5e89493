"""Reads a colleague's message without a model: a classifier, and patterns for what it cannot see.

It may be wrong, since a change waits on a button. It must never be wrong that something is plain.
"""

from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import cache
from pathlib import Path

from agent.language.amounts import amounts_in
from agent.language.dates import take_dates
from agent.language.examples import read_examples
from agent.language.text import clauses, normalise
from agent.staff import dictation
from agent.staff.meaning import Kind, Reading
from agent.staff.names import Named
from agent.staff.patterns import families_in, has, is_all, is_company_wide, is_hedged
from agent.understanding.local.classifier import LIKELY, POSSIBLE, Classifier

_NEED_A_SUBJECT = (
    *(Kind.STATUS, Kind.LOOK_UP, Kind.CHECK, Kind.SUMMARISE, Kind.DRAFT_REPLY, Kind.EXCEPTION),
    *(Kind.WITHDRAW, Kind.REISSUE, Kind.CLAIM, Kind.HAND_BACK, Kind.REPLY),
)
_HAVE_NO_SUBJECT = (
    *(Kind.PENDING, Kind.REPORT, Kind.ASK_HELP_CENTRE, Kind.HELP, Kind.CONSOLE, Kind.EXPORT),
    *(Kind.STOP_PAYOUTS, Kind.RESUME_PAYOUTS, Kind.STAND_IN, Kind.PASS_ON),
)
_OUT_OF_PLACE = 0.2  # what is left of a kind's chance if its subject is missing, or one too many
# The family of words that orders each change. "Don't" before one of them takes the order back.
_VERBS = {
    Kind.STOP_PAYOUTS: "halt",
    Kind.RESUME_PAYOUTS: "resume",
    Kind.REFUND: "refund",
    Kind.EXCEPTION: "exception",
    Kind.WITHDRAW: "withdraw",
    Kind.CLAIM: "mine",
    Kind.HAND_BACK: "yours",
}
# And the family that shows each of the other requests.
_SIGNS = _VERBS | {
    Kind.PENDING: "waiting",
    Kind.STATUS: "progress",
    Kind.LOOK_UP: "search",
    Kind.CHECK: "eligible",
    Kind.ASK_HELP_CENTRE: "how",
    Kind.SUMMARISE: "summary",
    Kind.REPORT: "figures",
    Kind.DRAFT_REPLY: "draft",
    Kind.TEACH: "teach",
    Kind.REPLY: "reply",
}


def read(written: str, named: Named, *, has_context: bool, has_quote: bool) -> Reading:
    """With `has_context`, its thread is about a ticket or a customer."""
    text = named.general
    if reply := dictation.reply_in(written, named.pattern):
        return Reading(Kind.REPLY, about=reply[0], text=reply[1])
    if has("teach", text) and (lesson := dictation.lesson_in(written)):
        return Reading(Kind.TEACH, text=lesson)
    if has("pasted_mail", named.text) or (has_quote and not text):
        return Reading(Kind.PASS_ON)

    kind, chance = _likeliest(text, named, has_subject=has_context or has_quote)
    if kind in _VERBS and is_taken_back(kind, text):
        return Reading(Kind.NOTHING)
    match kind:
        case Kind.REFUND:
            is_plain = chance >= LIKELY and _plainly_asks_refund(text)
            return with_its_sum(Reading(kind, is_plain), text)
        case Kind.EXCEPTION:
            return with_its_sum(Reading(kind), text)
        case Kind.TEACH:
            lesson = dictation.lesson_in(written) or dictation.without_its_opening(written)
            return Reading(kind, text=lesson)
        case Kind.PASS_ON if has("negation", text) or has("holds_back", text):
            return Reading(Kind.NOTHING)
        case Kind.PASS_ON if not has_quote:
            return Reading(Kind.SUMMARISE if has_context else Kind.NOTHING)
    return Reading(kind)


def asked_in_part(written: str, named: Named) -> Kind:
    """Of one clause among several. Most are only background, so it takes more to count."""
    text = named.general
    if dictation.reply_in(written, named.pattern):
        return Kind.REPLY
    kind, chance = _likeliest(text, named, has_subject=True)
    if kind is Kind.PASS_ON or (kind in _VERBS and is_taken_back(kind, text)):
        return Kind.NOTHING
    if has("adds", text) and kind is not Kind.NOTHING:
        return kind
    is_shown = kind not in _SIGNS or has(_SIGNS[kind], text)
    return kind if is_shown and chance >= LIKELY and not has("reports", text) else Kind.NOTHING


def is_short_answer(named: Named) -> bool:
    return len(named.general) <= 30 and is_all("short_answer", named.general)


def is_taken_back(kind: Kind, text: str) -> bool:
    """Whether each clause that has the change's verb denies it, or only supposes it."""
    verb = _VERBS[kind]
    said = [clause for clause in clauses(text) if has(verb, clause)]
    return bool(said) and all(_denies(verb, each) or has("supposition", each) for each in said)


def sums_in(text: str) -> list[Decimal]:
    return [each.value for each in amounts_in(take_dates(text, date.max)[0])]


def with_its_sum(reading: Reading, text: str) -> Reading:
    """Of several sums, the last one in a clause that speaks of refunding."""
    beside_refund = ", ".join(each for each in clauses(text) if has("refund", each))
    if sums := sums_in(beside_refund) or sums_in(text):
        return replace(reading, amount=sums[-1])
    share = Decimal("0.5") if has("half", text) else Decimal(1) if has("whole", text) else None
    return replace(reading, share=share)


@cache
def classifier() -> Classifier:
    labels = [kind.value for kind in Kind if kind is not Kind.ANSWER]
    examples = read_examples(Path(__file__).with_name("examples.toml"), labels)
    # There are few of them, so each is seen twice in a pass.
    return Classifier([(_marked(normalise(text)), label) for text, label in examples] * 2, labels)


def _likeliest(text: str, named: Named, *, has_subject: bool) -> tuple[Kind, float]:
    chances = classifier().classify(_marked(text)).by_label
    if named.is_empty:
        unlikely: tuple[Kind, ...] = () if has_subject else _NEED_A_SUBJECT
    else:
        unlikely = () if named.is_loose and named.customers else _HAVE_NO_SUBJECT
    if has_subject and not is_company_wide(text):
        unlikely += (Kind.RESUME_PAYOUTS,)
    if has_subject and has("this_one", text):
        unlikely += (Kind.ASK_HELP_CENTRE, Kind.PENDING, Kind.REPORT)
    weighed = {
        Kind(label): chance * (_OUT_OF_PLACE if label in unlikely else 1)
        for label, chance in chances.items()
    }
    kind = max(weighed, key=weighed.__getitem__)
    chance = weighed[kind] / sum(weighed.values())
    if chance < POSSIBLE:
        is_a_question = has("question", text) and named.is_empty
        return Kind.ASK_HELP_CENTRE if is_a_question else Kind.NOTHING, chance
    return kind, chance


def _marked(text: str) -> str:
    """With a made-up word for each family of words that it has."""
    return " ".join([text, *(f"x{name[:4]}" for name in families_in(text))])


def _denies(verb: str, clause: str) -> bool:
    before_the_verb = (clause[:end] for end in range(len(clause)) if has(verb, clause[end:]))
    return has("negation", max(before_the_verb, key=len, default=""))


def _plainly_asks_refund(text: str) -> bool:
    """A clause orders it, and nothing after that clause casts doubt on it."""
    if is_hedged(text) or has("holds_back", text) or has("exception", text):
        return False
    said = [clause.strip("!.~ ") for clause in clauses(text)]
    if any(has("refund", each) and has("negation", each) for each in said):
        return False
    for place, clause in enumerate(said):
        if is_all("orders_refund", clause):
            return not any(has("doubts", each) or has("negation", each) for each in said[place:])
    return is_all("wants_refund", said[-1])
