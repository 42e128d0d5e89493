"""Words a review: for the chat, for the card, and as comments in the file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby

from supportpilot.desks.contracts.clauses import Clause, Place
from supportpilot.desks.contracts.files.comments import Comment
from supportpilot.desks.contracts.review import Review
from supportpilot.desks.contracts.risks.finding import LEVELS, Finding
from supportpilot.desks.contracts.settings import ContractDesk
from supportpilot.desks.contracts.text import Note, Span
from supportpilot.skills import Fact

# In characters. The core cuts a reply at 4,000 and a line of a card at 600.
_ROOM_FOR_RISKS, _ROOM_FOR_LABELS, _LONGEST_QUOTE = 2300, 350, 140
_RISKS_ON_CARD = 3
_MOST_COMMENTS = 500


@dataclass(frozen=True, slots=True)
class Report:
    desk: ContractDesk
    review: Review

    def message(self) -> str:
        """What matters most comes first, and the risks take the room that is left."""
        return "\n\n".join(["\n".join(self._summary(_ROOM_FOR_LABELS)), *self._listed_risks()])

    def facts(self) -> list[Fact]:
        say, review = self.desk.say, self.review
        facts = [
            Fact(say("fact_contract"), review.file_name),
            Fact(say("fact_why"), self._reasons()),
            Fact(say("fact_value"), self._value()),
            Fact(say("fact_risks"), self._counts()),
        ]
        for each in review.findings[:_RISKS_ON_CARD]:
            text = say("risk_on_card", **self._about(each), quote=self._quote(each.span))
            facts.append(Fact(say(f"level_{each.level}"), text))
        if limits := list(self._limits(_ROOM_FOR_LABELS // 2)):
            facts.append(Fact(say("fact_limits"), "\n".join(limits)))
        return facts

    def comments(self) -> list[Comment]:
        say, review = self.desk.say, self.review
        summary = [*self._summary(room=None), say("not_advice")]
        found = [Comment(self._comment_on(each), each.span) for each in review.findings]
        if review.value.span:
            found.insert(0, Comment(say("value_line", value=self._value()), review.value.span))
        # Where a model assessed most clauses, the few that it did not are easy to overlook.
        if review.by_model and review.by_model.assessed:
            found += [Comment(say("clause_unassessed"), each.span) for each in review.unassessed]
        if len(found) > _MOST_COMMENTS:
            summary.append(say("comments_left_out", count=len(found) - _MOST_COMMENTS))
        in_order = sorted(found[:_MOST_COMMENTS], key=lambda each: each.span or Span(0, 0))
        return [Comment("\n".join(summary)), *in_order]

    def _summary(self, room: int | None) -> Iterator[str]:
        say, review = self.desk.say, self.review
        yield say("reviewed", name=review.file_name, count=len(review.clauses))
        yield say("risks_line", counts=self._counts())
        yield say("value_line", value=self._value())
        yield from self._limits(room)
        if review.reasons_to_sign:
            signers = "needs_legal_and_finance" if review.needs_finance else "needs_legal"
            yield say(signers, reasons=self._reasons())
        else:
            yield say("needs_nobody" if review.is_complete else "no_card_but_incomplete")

    def _limits(self, room: int | None) -> Iterator[str]:
        say, review = self.desk.say, self.review
        if review.by_model is None:
            yield say("rules_only")
        if unassessed := review.unassessed:
            yield say("unassessed", count=len(unassessed), clauses=self._labels(unassessed, room))
        if review.by_model and review.by_model.dropped_quotes:
            yield say("dropped_quotes", count=review.by_model.dropped_quotes)
        yield from map(self._note, (*review.contract.unread, *review.contract.notes))

    def _listed_risks(self) -> Iterator[str]:
        findings, room = self.review.findings, _ROOM_FOR_RISKS
        for shown, each in enumerate(findings):
            text = self.desk.say("risk_in_chat", **self._about(each), quote=self._quote(each.span))
            room -= len(text)
            if room < 0:
                yield self.desk.say("more_risks", count=len(findings) - shown)
                return
            yield text

    def _comment_on(self, finding: Finding) -> str:
        text = self.desk.say("risk_in_file", **self._about(finding))
        # A comment cannot be put on the words of a footnote or a page header.
        if finding.clause.place is Place.ASIDE:
            text += "\n" + self.desk.say("quoted", quote=self.review.contract.at(finding.span))
        return text.replace("\n\n", "\n")

    def _about(self, finding: Finding) -> dict[str, str]:
        say = self.desk.say
        return {
            "level": say(f"level_{finding.level}"),
            "clause": self._label(finding.clause),
            "title": finding.title if finding.rule else say("by_model", title=finding.title),
            "reason": finding.reason,
            "suggestion": finding.suggestion,
        }

    def _quote(self, span: Span) -> str:
        text = " ".join(self.review.contract.at(span).split())
        if len(text) <= _LONGEST_QUOTE:
            return text
        # Half of a phone or card number would no longer be recognised and masked.
        return text[:_LONGEST_QUOTE].rstrip("0123456789０１２３４５６７８９ -") + "…"

    def _counts(self) -> str:
        if self.review.findings:
            return self.desk.say("counts", **{each: self.review.count(each) for each in LEVELS})
        return self.desk.say("none_found" if self.review.is_complete else "none_found_so_far")

    def _value(self) -> str:
        say, value = self.desk.say, self.review.value
        if value.amount is not None:
            return self._money(value.amount)
        why = say(f"doubt_{value.doubt}", currency=self.review.settings.currency)
        if value.span is None:
            return say("no_value", why=why)
        return say("no_value_at", why=why, quote=self._quote(value.span))

    def _money(self, amount: Decimal) -> str:
        return f"{self.review.settings.currency} {amount:,.2f}".removesuffix(".00")

    def _reasons(self) -> str:
        limit = self._money(self.review.settings.finance_over)
        reasons = (self.desk.say(each, limit=limit) for each in self.review.reasons_to_sign)
        return self.desk.say("between_reasons").join(reasons)

    def _note(self, note: Note) -> str:
        return self.desk.say(note.name, **note.values)

    def _label(self, clause: Clause) -> str:
        return self.desk.say(f"place_{clause.place.name.lower()}", label=clause.label)

    def _labels(self, clauses: Sequence[Clause], room: int | None) -> str:
        """Each by name if they fit, else runs of neighbours by their ends."""
        say, comma, wanted = self.desk.say, self.desk.say("between_clauses"), set(clauses)
        text = comma.join(label for label, _ in groupby(map(self._label, clauses)))
        if room is None or len(text) <= room:
            return text
        runs = [
            list(run) for is_in, run in groupby(self.review.clauses, wanted.__contains__) if is_in
        ]
        ends = [(self._label(run[0]), self._label(run[-1])) for run in runs]
        text = comma.join(a if a == b else say("from_to", first=a, last=b) for a, b in ends)
        if len(text) <= room:
            return text
        return say("and_more_clauses", clauses=text[:room].rpartition(comma)[0])
