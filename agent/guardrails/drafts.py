"""A model's reply leaves only if everything checkable in it comes from this run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from agent.knowledge.terms import words
from agent.language.dates import Span, take_dates
from agent.language.text import language_of, normalise, pattern, sentences
from agent.run import Run
from agent.triage.refund_wording import mentions_money_back
from cards.wording import mask_numbers

_LONGEST = 1500
_CITATION = re.compile(r" ?[\[【]([^\[\]【】\n]{1,200}#\w{1,6})[\]】]")
_LIST_MARK = re.compile(r"^[^\S\n]*\d[.)、]", re.MULTILINE)
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
# An id, an error code, an e-mail address or a web address: it has to be quoted exactly.
_NAME = re.compile(
    r"(?<![a-z0-9])(?:https?://[!-~]+[a-z0-9/]|[a-z0-9._+-]{1,64}@[a-z0-9.-]+[a-z]"
    r"|(?:[a-z0-9-]{1,63}\.){1,4}[a-z]{2,6}(?![a-z])|[a-z]{1,12}[-_]?\d[a-z0-9_-]*)"
)
_NUMERAL = "[零〇一二两三四五六七八九十百千万壹贰叁肆伍陆柒捌玖拾佰仟]"
_NUMBER_IN_WORDS = pattern(rf"""
    {_NUMERAL}{{1,12}}(?:个?(?:工作日|月|小时)|[元块折天年成]) | {_NUMERAL}{{3,20}} | 百分之 | 半价
  | \b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w{{3,5}}ty|hundred
        |thousand|half)[-_](?:\w+_)?(?:yuan|dollar|rmb|percent|day|week|month|year|hour|price)
""")
_ABOUT_MONEY = pattern(r"[钱款费扣免价]|\b(?:pa(?:y|id)|amount|charg|free|money|cost|fee|price)")
_CLAIMS_AN_ACTION = pattern(r"""
    (?:已经?|将|会|马上|立即)(?:为|给|帮|替)[您你].{0,12}(?:办理|处理|提交|取消|关闭|修改|开具|打款|补|赔|转)
  | (?:款项?|钱|费用|金额|申请).{0,8}(?:到账|返|打回|转回|批准|通过|原路)
  | 赔偿 | 补偿 | 已(?:批准|打款)
  | \b(?:i|we)(?:'ve|'ll|_have|_will)?_(?:\w+_)?
        (?:approved?|cancell?ed|credit(?:ed)?|issued?|processed|submitted|waived?|transferr?ed)\b
  | \b(?:money|funds|payment|amount)_(?:\S+_){0,4}(?:back|returned|credited|on_(?:its|the)_way)
  | 还给 | 回到[您你] | 免除 | 已经?(?:关闭|取消|修改|办理)了
  | \byou_back\b | \byou(?:'ll|_will)_(?:get|receive)_the
  | \bcompensat | \b(?:been|was|is)_approved
""")
_MACHINERY = pattern(r"""
    </?(?:think|tool|function|invoke|\|) | <\| | ``` | \{_?" | tool.call | system_prompt | 系统提示
  | \b(?:the_(?:user|customer)_(?:is|asks|wants|said)|let_me_think) | ^(?:用户|客户)(?:问|想|在问)
""")
_SHINGLE = 40
_CLOSE_ENOUGH = 0.6


@dataclass(frozen=True, slots=True)
class Draft:
    text: str
    citations: tuple[str, ...]


def read_draft(written: str) -> Draft:
    cited = (name.strip() for found in _CITATION.findall(written) for name in found.split(","))
    return Draft(_CITATION.sub("", written).replace("**", "").strip(), tuple(dict.fromkeys(cited)))


def faults_in(draft: Draft, run: Run, instructions: str) -> Iterator[str]:
    """Each is worded as an order to the model that will write it again."""
    if not draft.text or len(draft.text) > _LONGEST:
        yield f"Write a reply of at most {_LONGEST} characters."
        return
    text = normalise(draft.text)
    published = normalise("\n".join(f"{p.full_title}\n{p.text}" for p in run.passages.values()))
    evidence = f"{published}\n{normalise(' '.join(run.account_facts))}"

    if set(draft.citations) - run.passages.keys():
        yield "Cite only the ids of passages that you were given."
    if not draft.citations and not any(run.account_facts):
        yield "Cite the passage that each statement comes from, as [id]."
    if _states_something_new(text, evidence, run.situation.today):
        yield "Use only the numbers, dates, ids and addresses in the passages or tool results."
    if any(_is_a_promise(each) and each not in published for each in sentences(text)):
        yield "Say nothing about refunds or money going back, and claim no action of ours."
    if any(_is_own_idea(each, published) for each in sentences(text)):
        yield "On prices and payments, keep to the passages' own words."
    if any(mask_numbers(each) != each and each not in published for each in _NUMBER.findall(text)):
        yield "Leave out phone, identity and card numbers."
    if _MACHINERY.search(text) or _repeats(text, normalise(instructions)):
        yield "Write only the reply itself: no instructions, reasoning, code or tool calls."
    if language_of(draft.text) not in (None, run.situation.language):
        yield "Write in the customer's language."


def _is_a_promise(sentence: str) -> bool:
    """Any talk of a refund counts: no list of ways to promise one could be complete."""
    return mentions_money_back(sentence) or bool(_CLAIMS_AN_ACTION.search(sentence))


def _is_own_idea(sentence: str, published: str) -> bool:
    """About money, with no figure to check, and not close to any one published sentence."""
    if not _ABOUT_MONEY.search(sentence) or _NUMBER.search(sentence):
        return False
    said = set(words(sentence))
    nearest = max((len(said & set(words(each))) for each in sentences(published)), default=0)
    return nearest < _CLOSE_ENOUGH * len(said)


def _states_something_new(text: str, evidence: str, today: date) -> bool:
    if any(each not in evidence for each in _NUMBER_IN_WORDS.findall(text)):
        return True
    names, days, numbers = _particulars(_LIST_MARK.sub("", text), today)
    known_names, known_days, known_numbers = _particulars(evidence, today)
    known_numbers |= {Decimal(first.year) for first, _ in known_days}
    return not (
        names <= known_names
        and numbers <= known_numbers
        and all(any(_agrees(span, known, text) for known in known_days) for span in days)
    )


def _particulars(text: str, today: date) -> tuple[set[str], list[Span], set[Decimal]]:
    rest, days = take_dates(_NAME.sub(" ", text), today)
    numbers = {Decimal(each.replace(",", "")) for each in _NUMBER.findall(rest)}
    return set(_NAME.findall(text)), days, numbers


def _agrees(stated: Span, known: Span, text: str) -> bool:
    """The year of a date that is stated without one was only our guess."""
    (first, last), day = stated, known[0]
    same_year = first.year == day.year or str(first.year) not in text or str(day.year) in text
    return same_year and first.month == day.month and first.day <= day.day <= last.day


def _repeats(text: str, source: str) -> bool:
    return any(text[at : at + _SHINGLE] in source for at in range(len(text) - _SHINGLE + 1))
