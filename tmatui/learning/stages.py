"""Two questions in turn: nucleus or background, then malignant or benign."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.segments import Segments
from tmatui.learning.logistic import Posterior, fit_logistic
from tmatui.nuclei.network import sigmoid

if TYPE_CHECKING:
    from tmatui.learning.classifiers import Classifier

_DIRECTIONS = 40
_PRIOR_LOG_ODDS = 1.5
"""How far a typical segment's log odds might be from even, before any label."""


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
        if not len(segments):
            return np.zeros(0)
        return self._fitted.predict_proba(self._inputs(segments.features))[:, 1]

    def draws(self, segments: Segments, count: int) -> Array:
        """The classifier's log odds, shifted as those of a linear model fitted to the same labels might be.

        Refitting the classifier to resampled labels would take seconds for every query.
        """
        chance = np.clip(self.chance(segments), 1e-3, 1 - 1e-3)
        shifts = self._posterior.draws(count, np.random.default_rng(self.seed)) - self._posterior.mean[:, None]
        return sigmoid(np.log(chance / (1 - chance)) + (self._design(segments.features) @ shifts).T)

    @cached_property
    def _fitted(self) -> "Classifier":
        from tmatui.learning.classifiers import CLASSIFIERS  # slow to load, and not needed without labels

        return CLASSIFIERS[self.classifier](self.seed).fit(self._inputs(self.features), self.answers)

    @cached_property
    def _posterior(self) -> Posterior:
        return fit_logistic(self._design(self.features), self.answers)

    @cached_property
    def _projection(self) -> tuple[Array, Array]:
        """The labelled features' mean, and a matrix that standardises features and mixes them at random."""
        inputs = self._inputs(self.features)
        spread = inputs.std(axis=0) + 0.1 * inputs.std(axis=0).mean() + 1e-6
        mixing = np.random.default_rng(self.seed).standard_normal((len(spread), _DIRECTIONS), np.float32)
        return inputs.mean(axis=0), mixing * _PRIOR_LOG_ODDS / (spread[:, None] * mixing.size**0.5)

    def _design(self, features: Array) -> Array:
        centre, matrix = self._projection
        return np.column_stack([np.ones(len(features)), (self._inputs(features) - centre) @ matrix])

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
        return _columns(self.nucleus.draws(segments, count), self.malignant.draws(segments, count))


def malignancy(features: Array, labels: Array, classifier: str, seed: int, columns: slice) -> Stage:
    """The second stage. While only one class has labels every nucleus takes it; with none, the odds are even."""
    malignant, benign = labels == "malignant", labels == "benign"
    if malignant.any() and benign.any():
        classed = malignant | benign
        return Taught(features[classed], malignant[classed], classifier, seed + 1, columns)
    chance = 1.0 if malignant.any() else 0.0 if benign.any() else 0.5
    return Rule(lambda segments: np.full(len(segments), chance))


def _columns(nucleus: Array, malignant: Array) -> Array:
    return np.stack([nucleus * malignant, nucleus * (1 - malignant), 1 - nucleus], axis=-1)
