"""What a message says about which charge it means."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from agent.conversation.situation import Situation
from agent.language.amounts import amounts_in
from agent.language.dates import relative_span, take_dates
from agent.language.patterns import keeps_something, matches, speaks_of_returning, without
from agent.language.text import clauses, normalise
from agent.understanding.local.goods import items_in, packages_in, without_goods
from agent.understanding.meaning import Clues
from cards.wording import Phrasebook
from db.billing.charges import Charge

_ID = re.compile(r"[a-z0-9]+(?:[-_][a-z0-9]+)*")
_INVOICE_LIKE = re.compile(r"inv[-_]?\d[\d_-]{2,}")
_RANKS: tuple[Literal["cheapest", "dearest", "latest"], ...] = ("cheapest", "dearest", "latest")


def charge_and_kept(text: str, situation: Situation) -> tuple[Clues, Clues]:
    """Clues to the charge that they mean, and to one that they want left alone."""
    parts = [part for clause in _as_corrected(text, situation) for part in clause.split(" and ")]
    keeping = [part for part in parts if keeps_something(part)]
    # In "I like Pro, refund the other one", what comes first is the one that stays.
    others = (at for at, each in enumerate(parts) if matches("the_other", each))
    keeping += parts[: next((at for at in others if parts[at] not in keeping), 0)]
    meant = [part for part in parts if part not in keeping]

    def clues_of(some: Sequence[str]) -> Clues:
        return clues_in(", ".join(some), situation)

    charge = clues_of(meant)
    if charge.items:  # of the goods that a story names, those in the demand are meant
        demanded = clues_of([part for part in meant if speaks_of_returning(part)]).items
        is_one_of_them = len(charge.items) == 1 or demanded == charge.items
        items = (
            demanded if any(each.name for each in demanded) and not is_one_of_them else charge.items
        )
        return replace(charge, items=items, is_from_story=not is_one_of_them), clues_of(keeping)
    direct = clues_of([part for part in meant if only_points(part, situation)])
    if charge.ids or charge.is_duplicate or charge.is_every_one or charge == direct:
        return charge, clues_of(keeping)
    if direct.plans or direct.paid or direct.rank or direct.days:
        return replace(direct, names_unknown_id=charge.names_unknown_id), clues_of(keeping)
    return replace(charge, is_from_story=True), clues_of(keeping)


def only_points(clause: str, situation: Situation) -> bool:
    """Whether it says which charge or how much, and nothing that we might have misread."""
    rest = without_ids_and_dates(clause, situation)
    for amount in reversed(amounts_in(rest)):
        before = without("wanted_before", rest[: amount.start])
        rest = f"{before} {without('wanted_after', rest[amount.end :])}"
    for plan in _plans_of(situation.charges):
        rest = _name_of(plan).sub(" ", rest)
    if not situation.has_only_invoices:
        rest = without("pointing_at_goods", rest)
    return not any(map(str.isalpha, without("pointing", rest)))


def without_ids_and_dates(text: str, situation: Situation) -> str:
    """Their digits are not amounts."""
    rest = take_dates(_take_ids(text, situation.charges)[0], situation.today)[0]
    return without_goods(rest, situation.charges)


def _as_corrected(text: str, situation: Situation) -> list[str]:
    """The clauses since they last corrected themselves, if those name a charge."""
    said = clauses(text)
    last = max((at for at, clause in enumerate(said) if matches("correction", clause)), default=0)
    return said[last:] if last and clues_in(", ".join(said[last:]), situation) else said


def clues_in(text: str, situation: Situation) -> Clues:
    own = situation.charges
    rest, ids = _take_ids(text, own)
    names_unknown_id = _has_an_id(rest, own)
    rest, days = take_dates(rest, situation.today)
    paid = {each.value for each in amounts_in(rest)} & {charge.amount.value for charge in own}
    return Clues(
        ids=ids,
        names_unknown_id=names_unknown_id,
        paid=tuple(sorted(paid)),
        plans=packages_in(rest, own) or _plans_in(rest, own),
        items=items_in(rest, situation.orders),
        is_whole=bool(situation.orders) and matches("whole_order", rest),
        cycles=tuple(cycle for cycle in ("yearly", "monthly") if matches(cycle, rest)),
        days=tuple(days),
        period=relative_span(rest, situation.today),
        is_renewal=matches("renewal", rest),
        is_duplicate=matches("duplicate", text),
        rank=next((rank for rank in _RANKS if matches(rank, rest)), None),
        is_the_other=matches("the_other", rest),
        is_every_one=matches("every_one", rest),
    )


def _take_ids(text: str, own: Sequence[Charge]) -> tuple[str, tuple[str, ...]]:
    """The text without the ids of their own charges, and those ids."""
    named = []
    names = [(charge, name) for charge in own for name in charge.names]
    for charge, name in names:
        # Dashes may be left out, or typed as spaces.
        spelling = "[-_ ]?".join(map(re.escape, re.split(r"[-_ ]", normalise(name))))
        text, count = re.subn(rf"(?<![a-z0-9]){spelling}(?![a-z0-9]|-\d)", " ", text)
        if count:
            named.append(charge.id)
    # People also say just the last part: "the 0026 one".
    for charge, name in names:
        ending = re.split(r"[-_ ]", name)[-1]
        if ending.isdigit() and ending.startswith("0") and len(ending) > 3:
            text, count = re.subn(rf"(?<![\w.-]){ending}(?![\w.-])", " ", text, flags=re.ASCII)
            named += [charge.id] * bool(count)
    return text, tuple(dict.fromkeys(named))


def _has_an_id(text: str, own: Sequence[Charge]) -> bool:
    """Judged by shape alone, so our answer cannot tell whether such an invoice exists."""
    shapes = {_shape(normalise(name)) for charge in own for name in charge.names if len(name) > 5}
    with_digits = (word for word in _ID.findall(text) if any(map(str.isdigit, word)))
    return any(_shape(word) in shapes or _INVOICE_LIKE.fullmatch(word) for word in with_digits)


def _shape(word: str) -> str:
    return re.sub(r"\d", "0", word)


def _plans_in(text: str, own: Sequence[Charge]) -> tuple[str, ...]:
    """One that they do not have counts only in full, since "team" is also just a word."""
    plans = _plans_of(own)
    if own and not plans:
        return ()
    theirs = {plan for plan in plans if _name_of(plan).search(text)}
    usual = Phrasebook("zh-CN").section("plan")
    others = {plan for plan, chinese in usual.items() if chinese in text or f"{plan} plan" in text}
    return tuple(sorted(theirs or others))


def _plans_of(own: Sequence[Charge]) -> set[str]:
    return {each.title for each in own if each.kind == "invoice"}


def _name_of(plan: str) -> re.Pattern[str]:
    names = (normalise(plan), Phrasebook("zh-CN").term("plan", plan).lower().removesuffix("版"))
    return re.compile(rf"(?<![a-z])(?:{'|'.join(map(re.escape, names))})(?![a-z])")
