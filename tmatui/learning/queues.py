"""Which segments to ask the reader about next."""

from collections.abc import Callable

import numpy as np

from tmatui.arrays import Array
from tmatui.learning.model import Examples, Model, Pool

Queue = Callable[[Pool, Model, Examples, int, int, int], Array]
"""(pool, model, examples, background's column, seed, count) -> up to `count` rows of the pool, best first."""


def random(pool: Pool, model: Model, examples: Examples, background: int, seed: int, count: int) -> Array:
    return np.random.default_rng([seed, len(examples)]).permutation(len(pool.segments))[:count]


def least_confidence(pool: Pool, model: Model, examples: Examples, background: int, seed: int, count: int) -> Array:
    """The paper's queue: lowest probability of the likeliest class first."""
    return np.argsort(model.probabilities(pool.segments).max(axis=1), kind="stable")[:count]


def informative(pool: Pool, model: Model, examples: Examples, background: int, seed: int, count: int) -> Array:
    rows = random(pool, model, examples, background, seed, 2000)
    chances = model.probabilities(pool.segments[rows])
    classes = np.delete(chances, background, axis=1)
    return rows[np.argsort(classes.max(axis=1) - classes.sum(axis=1), kind="stable")[:count]]


QUEUES: dict[str, Queue] = {"informative": informative, "least-confidence": least_confidence, "random": random}
