"""Nuclei of one gland or nest share a class, so a label says more of its neighbours than their looks do."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.segments import Segments
from tmatui.learning.model import Model

_VARIANCE = 6.0
"""Of the log odds of malignancy between one place and another, beyond what the model knows."""
_INFORMATION = 0.2
"""What a label tells of those log odds: p(1 - p), for a typical p."""
_ROWS_AT_ONCE = 256


@dataclass(frozen=True, slots=True)
class Swayed:
    """A model with the columns malignant, benign and background, corrected near the labels of one image.

    A nucleus's log odds move by a kernel-weighted, shrunken mean of the model's errors at the labels within reach.
    """

    model: Model
    xy: Array
    evidence: Array
    """(labels, 2): the weighted error, and the weight."""
    reach_px: float

    @classmethod
    def by(cls, model: Model, labelled: Segments, is_malignant: Array, weights: Array, reach_px: float) -> Self:
        malignant, benign, _ = model.probabilities(labelled).T
        errors = is_malignant - malignant / np.maximum(malignant + benign, 1e-12)
        return cls(model, labelled.xy, np.c_[weights * errors, weights], reach_px)

    def probabilities(self, segments: Segments) -> Array:
        return self._moved(self.model.probabilities(segments), segments.xy)

    def draws(self, segments: Segments, count: int) -> Array:
        return self._moved(self.model.draws(segments, count), segments.xy)

    def _moved(self, chances: Array, xy: Array) -> Array:
        error, weight = self._evidence_around(xy).T
        malignant, benign, background = np.moveaxis(chances, -1, 0)
        malignant = malignant * np.exp(error / (1 / _VARIANCE + _INFORMATION * weight))
        scale = (1 - background) / np.maximum(malignant + benign, 1e-12)
        return np.stack([malignant * scale, benign * scale, background], axis=-1)

    def _evidence_around(self, xy: Array) -> Array:
        sums, (across, down) = np.zeros((len(xy), 2)), self.xy.T / self.reach_px
        # A band of the image at a time, which meets few of its labels.
        for rows in np.array_split(np.argsort(xy[:, 1]), len(xy) // _ROWS_AT_ONCE + 1):
            x, y = xy[rows].T / self.reach_px
            near = (down > y.min(initial=np.inf) - 1) & (down < y.max(initial=-np.inf) + 1)
            closeness = np.maximum(1 - (x[:, None] - across[near]) ** 2 - (y[:, None] - down[near]) ** 2, 0)
            sums[rows] = (closeness * closeness * closeness) @ self.evidence[near]
        return sums
