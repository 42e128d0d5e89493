"""Softmax regression over TF-IDF of words and character runs, trained when a process starts.

It is written on numpy because scikit-learn would add half again to a worker's memory.
"""

import asyncio
import math
import re
import threading
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache
from hashlib import blake2b
from itertools import pairwise
from pathlib import Path
from types import MappingProxyType
from typing import Self

import numpy as np
from numpy.typing import NDArray

from agent.knowledge.terms import is_everyday, usual_spelling, words
from agent.language.amounts import amounts_in
from agent.language.examples import LABELS, Example, read_examples
from db.tickets.turns import Category

ALMOST_SURE, LIKELY, POSSIBLE, CONCEIVABLE = 0.8, 0.5, 0.2, 0.1

_OURS = Path(__file__).parents[1] / "examples"
_TOKEN = re.compile(r"[\u3400-\u9fff]|[a-z']+|\d+|\?")
_PASSES, _BATCH, _RATE = 6, 32, 1.0
_OFTEN = 3  # examples
_WORDY = ("refund_demand", "refund_status", "bug", "billing")  # the labels whose words are counted

Floats = NDArray[np.float32]
Features = NDArray[np.uint64]  # as hashes, since the texts themselves would take 8 MB
Encoded = tuple[NDArray[np.intp], Floats]  # which features, and how much of each


@dataclass(frozen=True, slots=True)
class Chances:
    by_label: dict[str, float]

    @property
    def likeliest(self) -> str:
        return max(self.by_label, key=self.by_label.__getitem__)

    def of(self, *labels: str) -> float:
        return sum(self.by_label[label] for label in labels)

    def likeliest_category(self, *among: Category) -> Category:
        def chance(category: Category) -> float:
            return self.of(*(label for label, its in LABELS.items() if its == category))

        return max(among, key=chance)


class Classifier:
    _merged: Mapping[str, str] = MappingProxyType({})

    def __init__(self, examples: Sequence[Example], labels: Iterable[str] = LABELS) -> None:
        self._labels = list(labels)
        features = [_features(text) for text, _ in examples]
        self._vocabulary, counts = np.unique(np.concatenate(features), return_counts=True)
        rarity = np.log((1 + len(examples)) / (1 + counts)) + 1
        self._rarity: Floats = rarity.astype(np.float32)
        self._weights = self._train(
            list(map(self._encode, features)),
            np.array([self._labels.index(label) for _, label in examples]),
        ).astype(np.float16)  # three digits are plenty, once they are learnt
        self._known = {word for text, _ in examples for word in words(text)}
        self._uses = Counter(
            (label, word) for text, label in examples if label in _WORDY for word in words(text)
        )

    def classify(self, text: str) -> Chances:
        """Text that is unlike any example comes out nearly even."""
        places, values = self._encode(_features(text))
        chances = _softmax(values @ self._weights[places])
        by_label = dict(zip(self._labels, map(float, chances), strict=True))
        for label, into in self._merged.items():
            by_label[into], by_label[label] = by_label[into] + by_label[label], 0
        return Chances(by_label)

    def for_a_shop(self) -> Self:
        """The examples take talk of goods and lessons to be about some other business."""
        shops = copy(self)
        shops._merged = {"refund_elsewhere": "refund_demand", "off_topic": "other"}
        return shops

    def has_only_words_of(self, text: str, *labels: str) -> bool:
        """Whether it names nothing that the examples of these labels do not often name."""
        subjects = (word for word in words(text) if word.isalpha() and not self._is_usual(word))
        return all(sum(self._uses[label, word] for label in labels) >= _OFTEN for word in subjects)

    def _is_usual(self, word: str) -> bool:
        """The segmenter takes some rare names for everyday words, but no example has them."""
        return is_everyday(word) and (word in self._known or bool(amounts_in(word)))

    def _encode(self, features: Features) -> Encoded:
        places = np.searchsorted(self._vocabulary, features)
        places = places[self._vocabulary.take(places, mode="clip") == features]
        values = self._rarity[places]
        return places, values / np.float32(math.hypot(*values) or 1)

    def _train(self, rows: list[Encoded], labels: NDArray[np.intp]) -> Floats:
        """Stochastic gradient descent. A batch is a small dense matrix of its own features."""
        order = np.random.default_rng(0).permutation(len(rows))
        batches, one_hot = [], np.eye(len(self._labels), dtype=np.float32)
        for chosen in np.array_split(order, math.ceil(len(rows) / _BATCH)):
            places, values = zip(*(rows[row] for row in chosen), strict=True)
            used, columns = np.unique(np.concatenate(places), return_inverse=True)
            lines = np.repeat(np.arange(len(chosen)), list(map(len, places)))
            batches.append(
                (used, (lines, columns), np.concatenate(values), one_hot[labels[chosen]])
            )
        weights = np.zeros((len(self._vocabulary), len(self._labels)), np.float32)
        for used, cells, amounts, wanted in batches * _PASSES:
            # Made anew on each pass, since all of them together would take 40 MB.
            inputs = np.zeros((len(wanted), len(used)), np.float32)
            inputs[cells] = amounts
            weights[used] -= _RATE * inputs.T @ (_softmax(inputs @ weights[used]) - wanted)
        return weights


# The latest for each file of examples, so that no company's pushes out another's.
_trained: dict[Path | None, tuple[object, Classifier]] = {}
_training = threading.Lock()


async def classifier_for(extra: Path | None) -> Classifier:
    """Trained again when the company's own examples change."""
    version = _version_of(extra)
    return _kept(extra, version) or await asyncio.to_thread(_train_once, extra, version)


@cache
def classifier_of_reasons() -> Classifier:
    """For one clause of a request. It has few examples, and learns them in a moment."""
    labels = ("our_fault", "own_reason", "no_reason")
    return Classifier(read_examples(_OURS / "reasons/reasons.toml", labels), labels)


def _version_of(extra: Path | None) -> object:
    return (extra, extra.stat().st_mtime_ns) if extra and extra.exists() else None


def _kept(extra: Path | None, version: object) -> Classifier | None:
    kept = _trained.get(extra)
    return kept[1] if kept and kept[0] == version else None


def _train_once(extra: Path | None, version: object) -> Classifier:
    with _training:  # the first tickets arrive together
        if _kept(extra, version) is None:
            ours = [each for file in sorted(_OURS.glob("*.toml")) for each in read_examples(file)]
            theirs = read_examples(extra) if extra and version else []
            # They count three times, so that a few are enough to overrule ours.
            _trained[extra] = version, Classifier(ours + theirs * 3)
        return _trained[extra][1]


def _features(text: str) -> Features:
    tokens = ["0" if token.isdigit() else token for token in _TOKEN.findall(usual_spelling(text))]
    features = [*tokens, *map(" ".join, pairwise(["^", *tokens, "$"]))]
    for word in tokens:
        if word.isascii():  # runs of letters survive typos and endings
            marked = f"<{word}>"
            features += ["#" + marked[at : at + 4] for at in range(len(marked) - 3)]
    hashes = (blake2b(each.encode(), digest_size=8).digest() for each in dict.fromkeys(features))
    return np.frombuffer(b"".join(hashes), np.uint64)


def _softmax(scores: Floats) -> Floats:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    chances: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return chances
