"""Cross-validation and simulated labelling, for any task."""

from collections.abc import Callable, Iterator

import numpy as np

from tmatui.arrays import Array
from tmatui.learning.model import Examples, Model, Pool
from tmatui.learning.queues import Queue

Fit = Callable[[Examples], Model]

MOST_FOLDS = 12


def folds_of(groups: Array) -> Array:
    """Each row's fold, from 0. A group, such as an image, has a fold to itself unless there are too many."""
    folds: Array = np.unique(groups, return_inverse=True)[1] % MOST_FOLDS
    return folds


def even_folds(labels: Array, count: int, seed: int) -> Array:
    """Each row's fold, at random, with every class spread evenly over `count` of them."""
    folds = np.empty(len(labels), int)
    folds[np.lexsort((np.random.default_rng(seed).random(len(labels)), labels))] = np.arange(len(labels)) % count
    return folds


def shuffled_evenly(labels: Array, seed: int) -> Array:
    """The rows in a random order, of which any first part has each class in about its true share, and at once."""
    random, place = np.random.default_rng(seed), np.empty(len(labels))
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        place[rows] = random.permutation(len(rows)) / len(rows)
    return np.argsort(place, kind="stable")


def simulate_labelling(
    examples: Examples, fit: Fit, queue: Queue, background: int, seed: int, *, step: int, most: int
) -> Iterator[tuple[int, Model]]:
    """Let a queue ask for the examples' labels, `step` at a time, after a random start with each class alike.

    Yields the number of labels given and the model fitted to them, up to `most`.
    """
    order, classes = shuffled_evenly(examples.labels, seed), np.unique(examples.labels)
    turn = np.empty(len(order), int)
    for label in classes:
        rows = order[examples.labels[order] == label]
        turn[rows] = np.arange(len(rows))
    given = np.argsort(turn, kind="stable")[:step]
    while True:
        model = fit(examples[given])
        yield len(given), model
        rest = np.setdiff1d(order, given)
        if len(rest) < step or len(given) + step > most:
            return
        pool = Pool(examples.segments[rest], examples.images[rest])
        asked = rest[queue(pool, model, examples[given], background, seed, step)]
        # A queue may decline to fill a round, yet curves compare only at equal numbers of labels.
        given = np.concatenate([given, asked, order[np.isin(order, np.setdiff1d(rest, asked))][: step - len(asked)]])
