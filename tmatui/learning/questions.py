"""A classifier that asks a chain of yes-or-no questions: is it past the first class? Past the second?

Each question is a logistic regression. One chain can be fitted as a correction to another, which is how a few
labels refine a model that was trained on many.
"""

from dataclasses import dataclass

import numpy as np

from tmatui.arrays import Array
from tmatui.learning.logistic import Posterior, fit_logistic
from tmatui.nuclei.network import sigmoid

_BIAS_SPREAD = 2.0


@dataclass(frozen=True, slots=True)
class Chain:
    """Question k is put only to what is of class k or later, and a yes means later."""

    mean: Array
    scale: Array
    """With `mean`, (features,): what standardises them."""
    weights: Array
    """(questions, features + 1), the bias last."""

    def design(self, features: Array) -> Array:
        standard = (features.reshape(-1, len(self.mean)) - self.mean) / self.scale
        return np.asarray(np.c_[standard, np.ones(len(standard))])

    def probabilities(self, features: Array) -> Array:
        """(n, classes)."""
        return _class_probabilities(self.design(features) @ self.weights.T)


@dataclass(frozen=True, slots=True)
class Refined:
    """A chain, and what the labels say of each question's weights."""

    start: Chain
    spreads: Array
    corrections: tuple[Posterior, ...]
    """In units of `spreads`."""

    @property
    def chain(self) -> Chain:
        weights = self.start.weights + self.spreads * np.array([one.mean for one in self.corrections])
        return Chain(self.start.mean, self.start.scale, weights)

    def draws(self, features: Array, count: int, random: np.random.Generator) -> Array:
        """(count, n, classes)."""
        changes = np.array([one.draws(count, random) for one in self.corrections]).transpose(2, 0, 1)
        return _class_probabilities(self.start.design(features) @ (self.start.weights + self.spreads * changes).mT)


def refine(
    start: Chain, features: Array, classes: Array, spreads: Array | float, heeded: Array | bool = True
) -> Refined:
    """Fit to (n, features) of the numbered `classes`.

    `spreads`, (questions, features), is how far each weight may be expected to move; 0 holds it still.
    `heeded`, (questions, n), is which rows each question learns from.
    """
    design, questions = start.design(features), len(start.weights)
    spreads = np.c_[np.broadcast_to(spreads, (questions, len(start.mean))), np.full(questions, _BIAS_SPREAD)]
    asked = (classes >= np.arange(questions)[:, None]) & heeded
    corrections = tuple(
        fit_logistic(design[rows] * spreads[k], classes[rows] > k, design[rows] @ start.weights[k])
        for k, rows in enumerate(asked)
    )
    return Refined(start, spreads, corrections)


def _class_probabilities(logits: Array) -> Array:
    """(..., questions + 1) for (..., questions)."""
    edge = np.ones((*logits.shape[:-1], 1))
    return -np.diff(np.cumprod(sigmoid(logits), axis=-1), prepend=edge, append=0 * edge)
