"""Strategies that damage a good input, since wholly random ones stop at a parser's first check."""

import json
from contextlib import suppress

from hypothesis import strategies as st

ODD_TEXT = st.text(st.characters(), max_size=12) | st.sampled_from(
    ["", " ", "\x00", "\ud83d", "\n", "@", "²", "٣", "１２", "-1", "NaN", "1e999", "9" * 5000]
)
_DROPPED = object()
_SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | ODD_TEXT


@st.composite
def damaged_bytes(draw, raw):
    """Cut short, or with a few stretches changed, dropped or repeated."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.randoms(use_true_random=True)).randint(0, len(raw))
        end = start + draw(st.sampled_from([0, 1, 1, 1, 4, 30, len(raw)]))
        other = draw(st.binary(max_size=4) | st.just(raw[start:end][:30] * 50))
        raw = raw[:start] + other + raw[end:]
    return raw


def long_texts(pieces, longest):
    """Pieces of a format in any order, some repeated: what makes a pattern backtrack."""
    piece = st.lists(st.sampled_from(pieces) | ODD_TEXT, min_size=1, max_size=3).map("".join)
    run = st.builds(str.__mul__, piece, st.sampled_from([1, 1, 1, 1, 3, 300, 20_000]))
    return st.lists(run, max_size=8).map(lambda runs: "".join(runs)[:longest])


def damaged_json(examples):
    """One of the examples, with a few of its parts replaced or dropped."""
    parts = [part for each in examples for _, part in _parts_of(each)]
    keys = sorted({key for part in parts if isinstance(part, dict) for key in part})
    other = st.recursive(
        _SCALARS | st.sampled_from(parts),
        lambda inner: (
            st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(keys), inner, max_size=3)
        ),
        max_leaves=4,
    )

    @st.composite
    def damaged(draw):
        value = draw(st.sampled_from(examples))
        for _ in range(draw(st.integers(1, 3))):
            if paths := [path for path, _ in _parts_of(value) if path]:
                path = draw(st.randoms(use_true_random=True)).choice(paths)
                value = _with(value, path, draw(other | st.just(_DROPPED)))
        return value

    return damaged()


def _opened(value):
    """Platforms put JSON inside strings, and that is damaged too."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError):
            return json.loads(value)
    return value


def _parts_of(value, path=()):
    yield path, value
    if isinstance(value := _opened(value), dict | list):
        for place in value if isinstance(value, dict) else range(len(value)):
            yield from _parts_of(value[place], (*path, place))


def _with(value, path, part):
    if not path:
        return part
    copy = _opened(value).copy()
    copy[path[0]] = _with(copy[path[0]], path[1:], part)
    if copy[path[0]] is _DROPPED:
        del copy[path[0]]
    return json.dumps(copy) if isinstance(value, str) else copy
