"""A rule is refused with its place when it loads, or else it can always be worked out."""

from decimal import Decimal

from hypothesis import strategies as st

from agent.language import expressions
from agent.rules import FACTS
from tests.fuzz.damage import long_texts
from tests.fuzz.limits import fuzzed

ORDER = FACTS["order"]
TOKENS = [
    *ORDER,
    *"()[],+-*/<.'\"\\#:{}0‘，\n",
    *("**", "==", "!=", "1.5", "1e400", "0x1f", "1j", "...", "f'{", "'paid'", "lambda:"),
    *(" and ", " or ", "not ", " in ", " if ", "min(", "items_in("),
]


def either(*patterns, of):
    return st.builds(str.format, st.sampled_from(patterns), of, of)


NUMBERS = st.recursive(
    st.sampled_from(["amount", "items", "refunded", "days_since_delivered", "0", "0.0", "3"])
    | st.sampled_from(["999999999999", "1e-300", "items_in(categories, ['a', '{}'])"]),
    lambda inner: either(
        *("({} + {})", "({} - {})", "{} * {}", "{} / {}", "-{}", "min({}, {})", "max({}, {})"),
        of=inner,
    ),
)
TRUTHS = st.recursive(
    either("{} < {}", "{} == {}", "{} in [{}]", "{} not in ({},)", "0 <= {} <= {}", of=NUMBERS)
    | either(
        *("{} == {}", "{} in {}", "{} in [{}]", "{} in categories", "any_in(categories, [{}, {}])"),
        of=st.sampled_from(["status", "currency", "'paid'", "''", "categories", "is_vip"]),
    ),
    lambda inner: either("({} and {})", "({} or {})", "not {}", "({}) == ({})", of=inner),
)
_VALUE_OF = {
    "a number": st.decimals(0, 10**12, places=2) | st.just(Decimal(0)),
    "text": st.sampled_from(["paid", ""]),
    "true or false": st.booleans(),
    "a list": st.dictionaries(st.sampled_from("ab"), st.decimals(0, 100, places=2)),
}
VALUES = st.fixed_dictionaries(
    {name: _VALUE_OF[fact.type] | st.none() for name, fact in ORDER.items()}
)


def is_accepted(text, wanted):
    try:
        expressions.check(text, ORDER, wanted)
    except ValueError as refusal:
        if not str(refusal).startswith(("at character", "it is over")):
            raise
        return False
    return True


@st.composite
def deeply_nested(draw):
    wrappers = ["({})", "({})==true", "true!=({})", "-{}", "~{}", "not {}", "{}.a", "{}+1", "[{}]"]
    wrapper = draw(st.sampled_from([*wrappers, "min({},1)", "({})in[true,true]", "1<({})<1"]))
    text, depth = draw(st.sampled_from(["1", "true"])), draw(st.sampled_from([5, 18, 100, 500]))
    for _ in range(depth):
        text = text if len(deeper := wrapper.format(text)) > 500 else deeper
    return text


@fuzzed(long_texts(TOKENS, longest=500) | deeply_nested())
def test_any_text_is_accepted_or_refused_with_its_place(text):
    assert not (is_accepted(text, "a number") and is_accepted(text, "true or false"))


@fuzzed(NUMBERS, TRUTHS, VALUES)
def test_what_is_accepted_can_be_worked_out_and_written_out(pay, condition, values):
    if is_accepted(condition, "true or false"):
        assert isinstance(expressions.evaluate(condition, values), bool | None)  # None is missing
    if is_accepted(pay, "a number") and (amount := expressions.evaluate(pay, values)) is not None:
        assert amount.is_finite()
        assert expressions.spelt_out(pay, values, str, lambda among, total: str(total))
