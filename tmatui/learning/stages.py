"""Two questions in turn: nucleus or background, then malignant or benign."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.segments import Segments

if TYPE_CHECKING:
    from tmatui.learning.classifiers import Classifier

_RESAMPLES = 6
_HOPELESS = 0.1
"""A segment with less than this chance of being a nucleus is not worth asking the resampled classifiers about."""


class Stage(Protocol):
    """The answer to one yes-or-no question."""

    def chance(self, segments: Segments) -> Array:
        """(n,): the chance of a yes."""

    def draws(self, segments: Segments, count: int) -> Array:
        """(count, n): the same under other models that the labels allow."""


@dataclass(frozen=True)
class Rule:
    """A stage that labels do not change."""

    rule: Callable[[Segments], Array]

    def chance(self, segments: Segments) -> Array:
        return self.rule(segments)

    def draws(self, segments: Segments, count: int) -> Array:
        return np.tile(self.rule(segments), (count, 1))


@dataclass(frozen=True)
class Taught:
    """A stage learned from (n,) bool `answers` of both kinds, on the `columns` of the segments' features."""

    features: Array
    answers: Array
    classifier: str
    seed: int
    columns: slice

    def chance(self, segments: Segments) -> Array:
        return self._ask(self._fitted, segments)

    def draws(self, segments: Segments, count: int) -> Array:
        return np.array([self._ask(other, segments) for other in self._resampled])[np.arange(count) % _RESAMPLES]

    @cached_property
    def _fitted(self) -> "Classifier":
        return self._fit(np.arange(len(self.answers)), self.seed)

    @cached_property
    def _resampled(self) -> list["Classifier"]:
        """Fitted to bootstrap samples that keep the number of each answer."""
        random = np.random.default_rng(self.seed)
        kinds = np.flatnonzero(self.answers), np.flatnonzero(~self.answers)
        return [
            self._fit(np.concatenate([random.choice(rows, len(rows)) for rows in kinds]), self.seed + 1 + number)
            for number in range(_RESAMPLES)
        ]

    def _fit(self, rows: Array, seed: int) -> "Classifier":
        from tmatui.learning.classifiers import CLASSIFIERS  # slow to load, and not needed without labels

        return CLASSIFIERS[self.classifier](seed).fit(self._inputs(self.features[rows]), self.answers[rows])

    def _ask(self, classifier: "Classifier", segments: Segments) -> Array:
        return classifier.predict_proba(self._inputs(segments.features))[:, 1] if len(segments) else np.zeros(0)

    def _inputs(self, features: Array) -> Array:
        return features[:, self.columns].astype(np.float32)


@dataclass(frozen=True)
class Blend:
    """`share` of the second stage's answer, and the rest of the first's."""

    first: Stage
    second: Stage
    share: float

    def chance(self, segments: Segments) -> Array:
        return (1 - self.share) * self.first.chance(segments) + self.share * self.second.chance(segments)

    def draws(self, segments: Segments, count: int) -> Array:
        return (1 - self.share) * self.first.draws(segments, count) + self.share * self.second.draws(segments, count)


@dataclass(frozen=True)
class TwoStages:
    """A model with the columns malignant, benign and background."""

    nucleus: Stage
    malignant: Stage

    def probabilities(self, segments: Segments) -> Array:
        return _columns(self.nucleus.chance(segments), self.malignant.chance(segments))

    def draws(self, segments: Segments, count: int) -> Array:
        nucleus = np.tile(self.nucleus.chance(segments), (count, 1))
        malignant = np.tile(self.malignant.chance(segments), (count, 1))
        rows = nucleus[0] > _HOPELESS
        nucleus[:, rows] = self.nucleus.draws(segments[rows], count)
        malignant[:, rows] = self.malignant.draws(segments[rows], count)
        return _columns(nucleus, malignant)


def malignancy(features: Array, labels: Array, classifier: str, seed: int, columns: slice) -> Stage:
    """The second stage. While only one class has labels every nucleus takes it; with none, the odds are even."""
    malignant, benign = labels == "malignant", labels == "benign"
    if malignant.any() and benign.any():
        classed = malignant | benign
        return Taught(features[classed], malignant[classed], classifier, seed, columns)
    chance = 1.0 if malignant.any() else 0.0 if benign.any() else 0.5
    return Rule(lambda segments: np.full(len(segments), chance))


def _columns(nucleus: Array, malignant: Array) -> Array:
    return np.stack([nucleus * malignant, nucleus * (1 - malignant), 1 - nucleus], axis=-1)
