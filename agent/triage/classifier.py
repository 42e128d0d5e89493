"""Softmax regression over TF-IDF of words and character runs, trained at start in about a second.

It is written on numpy because scikit-learn would add half again to a worker's memory.
"""

import asyncio
import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from agent.knowledge.terms import usual_spelling
from agent.triage.examples import LABELS, OURS, Example, Label, read_examples

_TOKEN = re.compile(r"[\u3400-\u9fff]|[a-z']+|\d+")
_ROUNDS, _RATE, _MOMENTUM, _DECAY = 60, 60.0, 0.9, 2e-5


class Classifier:
    def __init__(self, examples: Sequence[Example]) -> None:
        found = [_features(text) for text, _ in examples]
        counts = Counter(feature for features in found for feature in features)
        self._places = {feature: place for place, feature in enumerate(counts)}
        self._rarity = np.log((1 + len(found)) / (1 + np.array(list(counts.values())))) + 1
        self._weights = self._train(
            [self._encode(features) for features in found],
            np.eye(len(LABELS))[[LABELS.index(label) for _, label in examples]],
        )

    def classify(self, text: str) -> dict[Label, float]:
        """The probability of each label. Text unlike any example comes out nearly even."""
        places, values = self._encode(_features(text))
        chances = _softmax(self._weights[:, places] @ values)
        return dict(zip(LABELS, map(float, chances), strict=True))

    def _encode(self, features: list[str]) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        places = np.array(
            [self._places[each] for each in features if each in self._places], np.intp
        )
        values = self._rarity[places]
        return places, values / (math.hypot(*values) or 1)

    def _train(
        self, rows: list[tuple[NDArray[np.intp], NDArray[np.float64]]], wanted: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """Gradient descent with momentum, over the non-zero entries only."""
        row_of = np.repeat(np.arange(len(rows)), [len(places) for places, _ in rows])
        places, values = (np.concatenate(part) for part in zip(*rows, strict=True))
        weights = np.zeros((len(LABELS), len(self._places)))
        speed = np.zeros_like(weights)
        for _ in range(_ROUNDS):
            scores = [np.bincount(row_of, each[places] * values, len(rows)) for each in weights]
            errors = (_softmax(np.array(scores)) - wanted.T) / len(rows)
            slope = [
                np.bincount(places, each[row_of] * values, weights.shape[1]) for each in errors
            ]
            speed = _MOMENTUM * speed - _RATE * (np.array(slope) + _DECAY * weights)
            weights += speed
        return weights


_trained: LRUCache[object, Classifier] = LRUCache(maxsize=2)


async def classifier_for(extra: Path | None) -> Classifier:
    """Trained again when the company's own examples change."""
    key = _version_of(extra)
    if key not in _trained:
        _trained[key] = await asyncio.to_thread(_train, extra if key else None)
    return _trained[key]


def _version_of(extra: Path | None) -> object:
    return (extra, extra.stat().st_mtime_ns) if extra and extra.exists() else None


def _train(extra: Path | None) -> Classifier:
    # The company's own examples count three times, so that a few are enough to overrule ours.
    return Classifier(read_examples(OURS) + (read_examples(extra) * 3 if extra else []))


def _features(text: str) -> list[str]:
    tokens = ["0" if token.isdigit() else token for token in _TOKEN.findall(usual_spelling(text))]
    features = [*tokens, *map(" ".join, pairwise(tokens))]
    for word in tokens:
        if word.isascii():  # runs of letters survive typos and endings
            marked = f"<{word}>"
            features += ["#" + marked[at : at + 4] for at in range(len(marked) - 3)]
    return list(dict.fromkeys(features))


def _softmax(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    raised = np.exp(scores - scores.max(axis=0))
    chances: NDArray[np.float64] = raised / raised.sum(axis=0)
    return chances
