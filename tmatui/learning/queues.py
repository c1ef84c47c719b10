"""Which segments to ask the reader about next."""

from collections import deque
from collections.abc import Callable

import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.segments import Segments
from tmatui.learning.model import Examples, Model, Pool

Queue = Callable[[Pool, Model, Examples, int, int, int], Array]
"""(pool, model, examples, background's column, seed, count) -> up to `count` rows of the pool, best first."""

_VARIED_START = 20
_VARIED_ONE_IN = 4
"""After the start, while the labels hold a single class: another may be there, and not yet met."""

# What an error is worth: (in the segment asked about, in those that learn from it). Classes have most to learn.
_FOREGROUND_STAKES = (1.0, 0.2)
_CLASS_STAKES = (0.1, 3.0)

_SHORTLIST, _VARIED_SHORTLIST = 1500, 300
_DRAWS = 48
_LATELY, _REMEMBERED = 3, 24
_NEIGHBOUR_RADII = 5
_TWIN_DISTANCE = 0.08
"""Squared, where two segments taken at random are 1 apart."""


def random(pool: Pool, model: Model, examples: Examples, background: int, seed: int, count: int) -> Array:
    return np.random.default_rng([seed, len(examples)]).permutation(len(pool.segments))[:count]


def least_confidence(pool: Pool, model: Model, examples: Examples, background: int, seed: int, count: int) -> Array:
    """The paper's queue: lowest probability of the likeliest class first."""
    return np.argsort(model.probabilities(pool.segments).max(axis=1), kind="stable")[:count]


def informative(pool: Pool, model: Model, examples: Examples, background: int, seed: int, count: int) -> Array:
    """A varied start, then the doubtful segments whose answers are expected to mend most errors.

    An answer mends the segment's own error, and teaches the model about those like it. Doubt that no
    label could lift, as between one smudge and the next, therefore counts once and not a hundred times.
    """
    rows = random(pool, model, examples, background, seed, max(_SHORTLIST, count))
    if not len(rows):
        return rows
    segments, images = pool.segments[rows], pool.images[rows]
    draws = model.draws(segments, _DRAWS).astype(np.float32)
    foreground = 1 - draws[..., background]
    classes = np.delete(draws, background, axis=2) / np.maximum(foreground, 1e-6)[..., None]
    real = foreground.mean(axis=0)
    # Of two classes, one says it all.
    kinds = classes.transpose(2, 0, 1)[: 1 if classes.shape[2] == 2 else None]
    doubts = [_Doubt(foreground, np.ones_like(real), *_FOREGROUND_STAKES)]
    doubts += [_Doubt(kind, real / len(kinds) ** 0.5, *_CLASS_STAKES) for kind in kinds]

    # Less than in proportion, so that a large study still checks its doubtful nuclei.
    stands_for = (len(pool.segments) / len(rows)) ** 0.5
    asked = _Asked(segments, images, examples)
    lacks_a_class = len(set(np.unique(examples.labels)) - {"background", "nucleus"}) < 2
    chosen: list[int] = []
    for turn in range(len(examples), len(examples) + min(count, len(rows))):
        if turn < _VARIED_START or (lacks_a_class and turn % _VARIED_ONE_IN == 0):
            worth = asked.novelty(real**4)
        else:
            worth = sum(doubt.worth(stands_for) for doubt in doubts) * asked.freshness()
        worth[chosen] = -np.inf
        chosen.append(int(worth.argmax()))
        asked.add(chosen[-1])
        for doubt in doubts:
            doubt.settle(chosen[-1])
    return rows[chosen]


class _Doubt:
    """The model's uncertainty about one yes-or-no question, asked of every segment."""

    def __init__(self, draws: Array, relevance: Array, own_weight: float, shared_weight: float) -> None:
        chance = draws.mean(axis=0)
        spread = np.maximum(chance * (1 - chance), 1e-4)
        self._deviations = (draws - chance) / np.float32(np.sqrt(len(draws)))
        self._noise = np.maximum(spread - np.sum(self._deviations**2, axis=0), 0.2 * spread)
        self._stakes = (self._deviations * (shared_weight * relevance * 4 * spread)) @ self._deviations.T
        self._own_error = own_weight * np.minimum(chance, 1 - chance)
        self._relevance = relevance

    def worth(self, stands_for: float) -> Array:
        """The errors that each answer should mend: its own, and those of the variance it explains (Cohn, 1996)."""
        explained = np.sum((self._stakes @ self._deviations) * self._deviations, axis=0)
        variance = self._noise + np.sum(self._deviations**2, axis=0)
        worth: Array = self._relevance * (self._own_error + stands_for * explained / variance)
        return worth

    def settle(self, row: int) -> None:
        """Take away what the answer for `row` will teach, whichever it is: a square-root Kalman update."""
        deviation = self._deviations[:, row]
        variance = self._noise[row] + deviation @ deviation
        shrink = np.eye(len(deviation), dtype=np.float32)
        shrink -= np.outer(deviation, deviation) / (variance + np.sqrt(variance * self._noise[row]))
        self._deviations, self._stakes = shrink @ self._deviations, shrink @ self._stakes @ shrink


class _Asked:
    """What the reader has seen lately, to keep the next questions different."""

    def __init__(self, segments: Segments, images: Array, examples: Examples) -> None:
        self._segments, self._images = segments, images
        features = segments.features.astype(np.float32)
        centre, scale = features.mean(axis=0), (features.std(axis=0) + 1e-6) * (2 * features.shape[1]) ** 0.5
        self._points = (features - centre) / scale
        self._lengths = np.sum(self._points**2, axis=1)
        self._labels_in_image = np.bincount(examples.images.astype(int), minlength=images.max() + 1)[images]
        self._nearest = np.full(len(segments), 2, np.float32)
        self._neighbour_px = _NEIGHBOUR_RADII * segments.rays[:, 0].mean(dtype=float)
        self._lately: deque[Array] = deque(maxlen=_LATELY)
        if len(last := examples[-_REMEMBERED:]):
            self._remember((last.segments.features.astype(np.float32) - centre) / scale, last.images, last.segments.xy)

    def add(self, row: int) -> None:
        self._labels_in_image += self._images == self._images[row]
        self._remember(self._points[[row]], self._images[[row]], self._segments.xy[[row]])

    def freshness(self) -> Array:
        """From 0 to 1: less in a much-labelled image, and for a neighbour or a twin of the last few."""
        fresh: Array = ((self._labels_in_image.min() + 2) / (self._labels_in_image + 2)) ** 0.3
        for likeness in self._lately:
            fresh = fresh * (1 - likeness)
        return fresh

    def novelty(self, weights: Array) -> Array:
        """How much better each segment would stand for the weighted others than those already asked about."""
        some = np.arange(min(len(weights), _VARIED_SHORTLIST))
        distances = self._lengths[some, None] + self._lengths[some] - 2 * self._points[some] @ self._points[some].T
        gain = np.zeros(len(weights))
        gain[some] = np.maximum(self._nearest[some] - distances, 0) @ weights[some]
        novelty: Array = gain * weights * self.freshness()
        return novelty

    def _remember(self, points: Array, images: Array, xy: Array) -> None:
        distances = np.maximum(self._lengths + np.sum(points**2, axis=1)[:, None] - 2 * points @ self._points.T, 0)
        self._nearest = np.minimum(self._nearest, distances.min(axis=0))
        for distance, image, centre in list(zip(distances, images, xy, strict=True))[-_LATELY:]:
            is_neighbour = (self._images == image) & (np.hypot(*(self._segments.xy - centre).T) < self._neighbour_px)
            self._lately.append(0.99 * np.maximum(np.exp(-distance / _TWIN_DISTANCE), is_neighbour))


QUEUES: dict[str, Queue] = {"informative": informative, "least-confidence": least_confidence, "random": random}
