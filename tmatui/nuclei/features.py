"""What the learners are told of each candidate, a byte for each feature.

Every feature is scaled by a constant to a spread of about 1, so none depends on the other images.
"""

import cv2
import numpy as np

from tmatui.arrays import Array
from tmatui.nuclei.grading import sample
from tmatui.nuclei.network import APPEARANCE, Detections

PLAINNESS = slice(0, 3)
"""The columns that readers differ most on, in what they count: the network's logit, size and faintness."""
LOOKS = slice(PLAINNESS.stop, PLAINNESS.stop + APPEARANCE)
"""Columns that DAB changes. Like the first three, they tell a nucleus from background and nothing else."""
FORM = slice(LOOKS.stop, None)
"""The columns that DAB leaves nearly alone: shape, chromatin and the neighbours'."""
ATYPIA = FORM.start
"""The column that says how large and tumour-like a nucleus is."""

_STEPS_PER_UNIT = 20
_CELL_PX = 8
_NEIGHBOURHOODS_PX = (16, 36)
_FARTHEST_CELLS = 11
"""With what the network itself sees, this stays within a tile's margin."""


def describe(found: Detections) -> Array:
    """uint8 (n, features)."""
    size = 4 * np.log(found.radius_px / 6)
    outline = np.abs(np.fft.rfft(found.rays / found.radius_px[:, None], axis=1)) / found.rays.shape[1]
    atypia = size + 0.2 * (found.kinds.sum(axis=1) + 1)
    shape = np.c_[atypia, 1.5 * size, 20 * outline[:, 2] - 1.5, found.kinds / 1.5 + 0.5]
    chromatin = np.c_[found.texture[:, :5], 2 * found.texture[:, 5:]]
    shared = np.c_[chromatin[:, [1, 4, 6, 9]], shape[:, 1:], found.embedding[:, :12]]
    around = _neighbourhoods(found.xy, found.chance, shared)
    faintness = 2 * np.maximum(around[:, shared.shape[1] + 1] - shared[:, 0], 0)
    plainness = np.c_[found.logit / 2, size, faintness]
    values = np.c_[plainness, found.appearance, shape, chromatin, 0.7 * found.embedding[:, :12], around]
    return np.clip(np.rint(values * _STEPS_PER_UNIT) + 128, 0, 255).astype(np.uint8)


def unpack(features: Array) -> Array:
    return (features.astype(np.float32) - 128) / _STEPS_PER_UNIT


def _neighbourhoods(xy: Array, chance: Array, values: Array) -> Array:
    """At each scale, the mean of the nearby nuclei's (n, k) values and how crowded they are."""
    cells = (xy // _CELL_PX).astype(int)
    weighted = np.c_[values * chance[:, None], chance].astype(np.float32)
    columns, lines = cells.max(axis=0, initial=0) + 2
    grid = np.zeros((lines + 1, columns + 1, weighted.shape[1]), np.float32)
    np.add.at(grid, (cells[:, 1] + 1, cells[:, 0] + 1), weighted)
    points = ((xy + _CELL_PX / 2) / _CELL_PX).astype(np.float32)[:, None]
    parts = []
    for sigma in np.array(_NEIGHBOURHOODS_PX) / _CELL_PX:
        kernel = cv2.getGaussianKernel(2 * min(round(2.5 * sigma), _FARTHEST_CELLS) + 1, sigma)
        kernel /= kernel.max()
        sums = sample(cv2.sepFilter2D(grid, -1, kernel, kernel, borderType=cv2.BORDER_CONSTANT), points)[:, 0]
        parts += [sums[:, :-1] / (sums[:, -1:] + 0.1), np.log(sums[:, -1:] + 0.3) - 1]
    return np.hstack(parts)
