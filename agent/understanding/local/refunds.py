"""What a message wants where refunds are concerned.

A demand or a withdrawal is plain only if a pattern and the classifier agree, it is the sender's
last word, and nothing else in the message could bear on it. Anything less leads to a question.
"""

from dataclasses import dataclass, replace
from functools import cached_property

from agent.conversation.situation import Situation
from agent.language.patterns import (
    keeps_something,
    matches,
    mentions_refund,
    speaks_of_returning,
    without,
)
from agent.language.text import clauses, normalise, sentences
from agent.understanding.local.blame import blame_in
from agent.understanding.local.classifier import (
    ALMOST_SURE,
    CONCEIVABLE,
    LIKELY,
    POSSIBLE,
    Chances,
    Classifier,
)
from agent.understanding.local.clues import charge_and_kept, clues_in, only_points
from agent.understanding.local.wanted import wanted_in
from agent.understanding.meaning import Blame, Certainty, Clues, Kind, Request
from db.tickets.conversation import About

_DEMANDS = ("refund_demand", "refund_again", "refund_amount")
_CALLING_OFF = ("refund_withdrawal", "refund_denial", "never_mind", "no", "refund_quote")
_KINDS = {
    "refund": Kind.QUESTION,
    "refund_quote": Kind.REFUND_QUOTE,
    "refund_status": Kind.STATUS,
    "refund_why": Kind.WHY,
}


@dataclass(frozen=True)
class RefundTalk:
    """A message, as it bears on refunds."""

    text: str
    situation: Situation
    classifier: Classifier

    @cached_property
    def request(self) -> Request | None:
        return (
            self._some_and_not_the_rest()
            or self._withdrawal()
            or self._demand()
            or self._change()
            or self._double_charge()
            or self._blame_after_a_refusal()
            or self._by_classifier()
            or self._about_their_goods()
        )

    def as_request(self, kind: Kind, certainty: Certainty = Certainty.PLAIN) -> Request:
        if kind is Kind.WITHDRAW:  # the charge that they keep is the one that they mean
            return Request(
                kind, "refund", self.text, certainty, clues_in(self.text, self.situation)
            )
        charge, kept = charge_and_kept(self.text, self.situation)
        if kind is not Kind.REFUND:
            return Request(kind, "refund", self.text, certainty, charge, kept, blame=self.blame)
        wanted = wanted_in(self.text, self.situation, is_an_answer=certainty is Certainty.AGREED)
        return Request(
            kind,
            "refund",
            self.text,
            certainty if wanted.is_clear else Certainty.DOUBTFUL,
            charge,
            kept,
            amount=wanted.amount,
            share=wanted.share,
            blame=self.blame,
            replaces=matches("instead", self.text),
        )

    @cached_property
    def demands(self) -> list[str]:
        """The clauses that have the form of a demand, in the sender's own voice."""
        found = []
        for sentence in sentences(self._own_words):
            is_supposed = False
            for clause in clauses(sentence):
                is_supposed |= matches("supposing", clause) or matches("hearsay", clause)
                is_denied = matches("denial", clause) or matches("withdrawal", clause)
                if self._has_the_form_of_a_demand(clause) and not (
                    is_supposed or _only_asks(clause) or is_denied
                ):
                    found.append(clause)
        return found

    @property
    def is_about_others(self) -> bool:
        """A colleague always writes about a customer. A customer who does may mean their own."""
        return self.situation.message.staff is None and matches("third_party", self.text)

    @property
    def demands_last(self) -> bool:
        """People change their minds in mid-message, so the last word on it counts."""
        return bool(self.demands) and all(map(self._is_harmless, self._after(self.demands[-1])))

    def spares_another(self, clause: str) -> bool:
        """Such as "I'm keeping Pro"."""
        return keeps_something(clause) and bool(clues_in(clause, self.situation))

    @cached_property
    def _own_words(self) -> str:
        return without("quotation", without("politeness", without("not_money", self.text)))

    @cached_property
    def blame(self) -> Blame:
        """The reason in their request still holds after we have asked which charge they mean."""
        situation, question = self.situation, self.situation.open_question
        blame = blame_in(self.text, situation)
        if not (question and question.offers_a_refund):
            return blame
        if blame is Blame.UNSAID and question.about is not About.REFUND:
            return blame_in(normalise(question.words), situation)
        # Once we have asked whose fault it is, a likely answer that says "you" is a plain one.
        if question.names_both_causes and blame is Blame.LIKELY_OURS:
            return Blame.OURS if matches("blames_us", self.text) else blame
        if question.about is About.CAUSE and blame is Blame.LIKELY_OWN:
            return blame if matches("no_fault", self.text) else Blame.OWN
        return blame

    def _has_the_form_of_a_demand(self, clause: str) -> bool:
        if matches("demand", clause):
            return True
        if self.situation.has_only_invoices:
            return False
        is_bare = mentions_refund(clause) and only_points(clause, self.situation)
        return is_bare or matches("demands_a_return", clause)

    @cached_property
    def _whole(self) -> Chances:
        return self.classifier.classify(without("politeness", without("not_money", self.text)))

    @cached_property
    def _focused(self) -> Chances:
        """For the clauses about refunds alone, which a long story would outweigh."""
        about_it = ", ".join(filter(mentions_refund, clauses(without("politeness", self.text))))
        return self.classifier.classify(about_it) if about_it else self._whole

    @property
    def _is_pending_here(self) -> bool:
        return any(refund.is_open for refund in self.situation.refunds_here)

    def _after(self, clause: str) -> list[str]:
        said = clauses(self._own_words)
        return said[len(said) - said[::-1].index(clause) :] if clause in said else []

    def _is_harmless(self, clause: str) -> bool:
        """Whether it leaves standing the demand before it."""
        if matches("correction", clause):
            return False
        if only_points(clause, self.situation) or self.spares_another(clause):
            return True
        if matches("question", clause):  # one on another matter may be all that they want
            return matches("timing", clause) or mentions_refund(clause)
        if keeps_something(clause):  # what they keep may be the rest of the money
            return self.as_request(Kind.REFUND).amount is not None
        chances = self.classifier.classify(clause)
        is_calling_off = chances.likeliest in _CALLING_OFF and chances.of(*_CALLING_OFF) >= POSSIBLE
        return not (is_calling_off or matches("reservation", clause))

    def _is_held_back(self) -> bool:
        said = [each for each in clauses(self._own_words) if not self.spares_another(each)]
        return any(
            matches(name, each) for name in ("not_yet", "denial", "withdrawal") for each in said
        )

    def _demand(self) -> Request | None:
        if not self.demands:
            return None
        request, demanding = self.as_request(Kind.REFUND), ", ".join(self.demands)
        readings = (self._whole, self._focused, self.classifier.classify(demanding))
        is_heard = max(each.of(*_DEMANDS) for each in readings) >= POSSIBLE
        # 那笔退了 could also report a refund, but not where there has been none.
        is_bare = not self.situation.refunds and (
            only_points(demanding, self.situation) or matches("our_service", demanding)
        )
        is_bare |= bool(request.charge.items or request.charge.is_whole)
        is_elsewhere = self._whole.of("refund_elsewhere") >= LIKELY
        is_chasing = self._whole.of("refund_status") >= LIKELY
        if not (is_heard or is_bare) or (not is_bare and (is_elsewhere or is_chasing)):
            return None
        is_put_off = any(matches("not_yet", each) for each in self._after(self.demands[-1]))
        if is_put_off and self._whole.of(*_DEMANDS) < LIKELY:
            return self.as_request(Kind.REFUND_QUOTE)
        # With "How long will it take?" after it, a demand would read as chasing a refund.
        stated = ", ".join(each for each in clauses(self._own_words) if not matches("timing", each))
        is_confirmed = (
            self.classifier.classify(stated).of(*_DEMANDS, "double_charge") >= POSSIBLE
            and self._focused.of(*_DEMANDS) >= LIKELY
        )
        # The classifier does not know their goods, so it has nothing to say of 只退那个杯子.
        names_only_goods = request.charge.items and only_points(self.text, self.situation)
        is_plain = (
            (is_confirmed or names_only_goods)
            and self.demands_last
            and self._is_about_our_charge(request)
            and not (self._is_held_back() or self._is_only_in_the_subject())
            and not (
                self._is_pending_here and (request.replaces or request.kept or request.charge.items)
            )
            and self.situation.mail.is_edge_clear
        )
        return request if is_plain else self._in_doubt(is_heard=True)

    def _is_about_our_charge(self, request: Request) -> bool:
        """A demand for the price of a mattress is plain, but not one that we can meet."""
        charge, invoices = request.charge, self.situation.charges
        if charge.ids or charge.is_duplicate:
            return True
        if self.is_about_others:
            return False
        return bool(
            charge.paid
            or charge.plans
            or charge.items
            or charge.is_whole
            or any(first <= each.day <= last for first, last in charge.days for each in invoices)
            or self.situation.subject.invoice_id
            or self.situation.message.staff
            or matches("our_service", self.text)
            or only_points(self.text, self.situation)
            or self.classifier.has_only_words_of(self.text, "refund_demand", "bug", "billing")
        )

    def _is_only_in_the_subject(self) -> bool:
        body = normalise(self.situation.mail.new)
        return bool(self.situation.subject_line and body) and not mentions_refund(body)

    def _some_and_not_the_rest(self) -> Request | None:
        """With no refund to withdraw, "I won't return that" only limits what else they ask for."""
        said = clauses(self._own_words)
        sparing = [each for each in said if matches("withdrawal", each)]
        if not sparing or any(each.is_open for each in self.situation.refunds):
            return None
        is_wanted = any(
            speaks_of_returning(each)
            and not any(matches(name, each) for name in ("denial", "hearsay", "supposing"))
            and not _only_asks(each)
            for each in said
            if each not in sparing
        )
        is_taken_back = any(matches("correction", each) for each in said)
        if not is_wanted or self.demands_last or is_taken_back:
            return None
        return self.as_request(Kind.REFUND, Certainty.DOUBTFUL)

    def _blame_after_a_refusal(self) -> Request | None:
        last = self.situation.last_turn
        if not (last and last.outcome == "declined"):
            return None
        is_ours = self.blame in (Blame.OURS, Blame.LIKELY_OURS) and not self._is_held_back()
        return self.as_request(Kind.REFUND, Certainty.DOUBTFUL) if is_ours else None

    def _withdrawal(self) -> Request | None:
        text, situation = self.text, self.situation
        if matches("lets_it_stand", text) or self.demands_last:
            return None
        taking_back = [
            clause for clause in clauses(self._own_words) if matches("withdrawal", clause)
        ]
        chance = max(each.of("refund_withdrawal") for each in (self._whole, self._focused))
        is_asked = any(map(_only_asks, taking_back))
        is_supposed = matches("supposing", text) or any(matches("hearsay", c) for c in taking_back)
        is_bare = only_points(without("withdrawal", text), situation)
        if taking_back and (chance >= LIKELY or is_bare) and not (is_asked or is_supposed):
            has_more_to_say = any(
                matches("correction", each) or mentions_refund(each)
                for each in self._after(taking_back[-1])
            )
            is_of_a_part = not wanted_in(text, situation).is_clear
            is_plain = situation.mail.is_edge_clear and not (
                has_more_to_say or is_of_a_part or self.is_about_others or self.demands
            )
            return self.as_request(
                Kind.WITHDRAW, Certainty.PLAIN if is_plain else Certainty.DOUBTFUL
            )
        is_waiting = any(refund.is_open for refund in situation.refunds)
        if self.demands or not (is_waiting or (taking_back and situation.refunds_here)):
            return None
        taking_back += [clause for clause in clauses(text) if matches("takes_back", clause)]
        is_heard = chance >= LIKELY or self._whole.likeliest == "refund_withdrawal"
        if taking_back or matches("denial", text) or (is_heard and not _only_asks(text)):
            return self.as_request(Kind.WITHDRAW, Certainty.DOUBTFUL)
        return None

    def _change(self) -> Request | None:
        """Another amount or another charge, or the same refund again, in whatever words."""
        if not self.situation.refunds_here:
            return None
        request = self.as_request(Kind.REFUND, Certainty.DOUBTFUL)
        is_heard = self._whole.of(*_DEMANDS) >= LIKELY
        if _only_asks(self.text) or matches("hearsay", self.text):
            return request if request.amount and is_heard else None
        names_a_change = (
            request.amount
            or request.share
            or (request.charge.items and mentions_refund(self.text))
            or (request.replaces and request.charge)
        )
        return request if names_a_change or is_heard else None

    def _double_charge(self) -> Request | None:
        if (
            not any(each.kind == "invoice" for each in self.situation.charges)
            and self.situation.charges
        ):
            return None
        if not matches("duplicate", self.text):
            is_heard = self._whole.of("double_charge") >= LIKELY and not self._is_pending_here
            request = self.as_request(Kind.POSSIBLE_REFUND, Certainty.DOUBTFUL)
            return replace(request, charge=Clues(is_duplicate=True)) if is_heard else None
        telling = ", ".join(each for each in clauses(self.text) if matches("duplicate", each))
        readings = (self._whole, self.classifier.classify(telling))
        if max(each.of("double_charge", *_DEMANDS) for each in readings) < POSSIBLE:
            return None
        is_demand = self._whole.of(*_DEMANDS) >= LIKELY and not self._is_held_back()
        kind = Kind.REFUND if is_demand else Kind.POSSIBLE_REFUND
        return self.as_request(kind, Certainty.DOUBTFUL)

    def _by_classifier(self) -> Request | None:
        is_mentioned = mentions_refund(self.text)
        chances = self._focused if is_mentioned else self._whole
        is_not_ours = self._whole.of("refund_elsewhere", "refund_denial") >= LIKELY
        if is_not_ours and chances.of(*_DEMANDS) < LIKELY:
            return None
        by_kind = {kind: chances.of(label) for label, kind in _KINDS.items()}
        by_kind[Kind.REFUND] = chances.of(*_DEMANDS)
        kind = max(by_kind, key=by_kind.__getitem__)
        is_in_the_air = is_mentioned or bool(self.situation.subject.invoice_id)
        if is_in_the_air and sum(by_kind.values()) < POSSIBLE * 2:
            return None
        could_be_unspoken = kind in (Kind.REFUND, Kind.REFUND_QUOTE)
        if not is_in_the_air and not (could_be_unspoken and by_kind[kind] >= ALMOST_SURE):
            return None
        # With no refund so far, a question is most likely about the one that they could have.
        is_unclear = kind in (Kind.QUESTION, Kind.STATUS) and by_kind[kind] < ALMOST_SURE
        if is_unclear and not self.situation.refunds and by_kind[Kind.REFUND_QUOTE] >= CONCEIVABLE:
            kind = Kind.REFUND_QUOTE
        # A question about the rules that asks nothing, and names their purchase, is none.
        if kind is Kind.QUESTION and not matches("question", self.text):
            return self._about_their_goods() or self.as_request(kind)
        if kind is not Kind.REFUND:
            return self.as_request(kind)
        return self._perhaps_a_demand(by_kind[kind])

    def _about_their_goods(self) -> Request | None:
        """A fault in something that they bought, or talk of returning it, is worth an offer."""
        request = self.as_request(Kind.POSSIBLE_REFUND, Certainty.DOUBTFUL)
        is_for_something_else = self._is_held_back() or matches("wants_it_mended", self.text)
        goods, is_mentioned = request.charge.items, mentions_refund(self.text)
        has_a_package = any(each.kind == "package" for each in self.situation.charges)
        package = has_a_package and request.charge.plans
        is_a_return = (goods and self.blame is Blame.OURS) or ((goods or package) and is_mentioned)
        is_offered = is_a_return and not is_for_something_else
        return request if is_offered and not _only_asks(self.text) else None

    def _perhaps_a_demand(self, chance: float) -> Request | None:
        if matches("denial", self.text):
            return None
        about_it = [each for each in clauses(self.text) if mentions_refund(each)]
        if self._is_pending_here and all(map(_only_asks, about_it)):
            return self.as_request(Kind.QUESTION)
        is_supposed = any(
            matches("supposing", s) and mentions_refund(s) for s in sentences(self.text)
        )
        if is_supposed or (self._is_held_back() and chance < ALMOST_SURE):
            return self.as_request(Kind.REFUND_QUOTE)
        if self.is_about_others and not matches("our_service", self.text):
            return None
        return self._in_doubt(is_heard=chance >= LIKELY)

    def _in_doubt(self, *, is_heard: bool) -> Request:
        """Both get a question. Only a likely demand is reported as one."""
        may_be_chasing = self._whole.of("refund_status") > self._whole.of(*_DEMANDS)
        is_a_demand = is_heard and not may_be_chasing
        request = self.as_request(Kind.REFUND, Certainty.DOUBTFUL)
        return request if is_a_demand else replace(request, kind=Kind.POSSIBLE_REFUND)


def _only_asks(text: str) -> bool:
    return matches("question", text) and not matches("request_as_question", text)
