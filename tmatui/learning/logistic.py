"""Bayesian logistic regression, by Laplace's approximation."""

from dataclasses import dataclass

import numpy as np

from tmatui.arrays import Array
from tmatui.nuclei.network import sigmoid

_MOST_STEPS = 25


@dataclass(frozen=True, slots=True)
class Posterior:
    """A Gaussian over the weights."""

    mean: Array
    precision: Array

    def draws(self, count: int, rng: np.random.Generator) -> Array:
        """(weights, count)."""
        noise = rng.standard_normal((len(self.mean), count))
        weights: Array = self.mean[:, None] + np.linalg.solve(np.linalg.cholesky(self.precision).T, noise)
        return weights


def fit_logistic(design: Array, answers: Array, offset: Array | float = 0.0, weights: Array | float = 1.0) -> Posterior:
    """The posterior of w in P(answer) = sigmoid(offset + design @ w), from a standard normal prior.

    The scale of a column of `design` (n, d) therefore says how much it may matter.
    """
    design = design.astype(np.float64)
    signs = np.where(answers, 1, -1)

    def cost(mean: Array) -> float:
        return float(np.sum(weights * np.logaddexp(0, -signs * (offset + design @ mean))) + mean @ mean / 2)

    mean, precision = np.zeros(design.shape[1]), np.eye(design.shape[1])
    for _ in range(_MOST_STEPS):
        chance = sigmoid(offset + design @ mean)
        scaled = design * np.sqrt(weights * chance * (1 - chance))[:, None]
        precision = scaled.T @ scaled + np.eye(len(mean))
        slope = design.T @ (weights * (answers - chance)) - mean
        step = np.linalg.solve(precision, slope)
        if step @ slope < 1e-3:
            return Posterior(mean + step, precision)
        before = cost(mean)
        while cost(mean + step) > before:
            step /= 2
        mean = mean + step
    return Posterior(mean, precision)
