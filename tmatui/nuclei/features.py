"""What the learners are told of each candidate, a byte for each feature.

Every feature is scaled by a constant to a spread of about 1, so none depends on the other images.
"""

import cv2
import numpy as np

from tmatui.arrays import Array
from tmatui.nuclei.grading import sample
from tmatui.nuclei.network import APPEARANCE, Detections, sigmoid

GROUPS = {"plainness": 4, "looks": APPEARANCE, "atypia": 1, "form": 26, "near": 21, "far": 42}
"""The columns, in order. DAB changes the first two groups, and leaves the others nearly alone.

plainness   what readers differ on in counting: the network's logit, size, faintness, and brown
looks       the network's summary of the candidate
atypia      how large and tumour-like it is
form        shape and chromatin
near, far   the same of the neighbours, and how crowded they are; far, also of the epithelial ones alone
"""

_STEPS_PER_UNIT = 20
_EMBEDDING_USED = 12
_CELL_PX = 8
_NEAR_PX, _FAR_PX = 16, 36
_FARTHEST_CELLS = 11
"""With what the network itself sees, this stays within a tile's margin."""


def describe(found: Detections, dab: Array) -> Array:
    """uint8 (n, features)."""
    size = 4 * np.log(found.radius_px / 6)
    elongation = np.abs(np.fft.rfft(found.rays / found.radius_px[:, None], axis=1)[:, 2]) / found.rays.shape[1]
    atypia = size + 0.2 * (found.kinds.sum(axis=1) + 1)
    shape = np.c_[1.5 * size, 20 * elongation - 1.5, found.kinds / 1.5 + 0.5]
    chromatin = np.c_[found.texture[:, :5], 2 * found.texture[:, 5:]]
    embedding = found.embedding[:, :_EMBEDDING_USED]

    shared = np.c_[chromatin[:, [1, 4, 6, 9]], shape, embedding]
    near, far = (_neighbourhood(found.xy, shared, found.chance, sigma_px) for sigma_px in (_NEAR_PX, _FAR_PX))
    epithelium = _neighbourhood(found.xy, shared, found.chance * sigmoid(2 * found.kinds[:, 1]), _FAR_PX)

    faintness = 2 * np.maximum(far[:, 0] - shared[:, 0], 0)
    plainness = np.c_[found.logit / 2, size, faintness, 1.5 * brownness(dab)]
    values = np.c_[plainness, found.appearance, atypia, shape, chromatin, 0.7 * embedding, near, far, epithelium]
    packed: Array = np.clip(np.rint(values * _STEPS_PER_UNIT) + 128, 0, 255).astype(np.uint8)
    return packed


def unpack(features: Array) -> Array:
    return (features.astype(np.float32) - 128) / _STEPS_PER_UNIT


def by_group(**values: float) -> Array:
    """A value for each column: its group's, or 0."""
    return np.repeat([values.get(group, 0.0) for group in GROUPS], list(GROUPS.values()))


def brownness(dab: Array) -> Array:
    """From 0 to 1."""
    return np.tanh(dab / 0.3)


def _neighbourhood(xy: Array, values: Array, weights: Array, sigma_px: float) -> Array:
    """Around each point, the weighted mean of the (n, k) values, and the log of the weight: (n, k + 1)."""
    columns, lines = (xy // _CELL_PX).astype(int).T + 1
    grid = np.zeros((lines.max(initial=0) + 2, columns.max(initial=0) + 2, values.shape[1] + 1), np.float32)
    np.add.at(grid, (lines, columns), np.c_[values * weights[:, None], weights].astype(np.float32))
    sigma = sigma_px / _CELL_PX
    kernel = cv2.getGaussianKernel(2 * min(round(2.5 * sigma), _FARTHEST_CELLS) + 1, sigma)
    kernel = kernel / kernel.max()
    spread = cv2.sepFilter2D(grid, -1, kernel, kernel, borderType=cv2.BORDER_CONSTANT)
    sums = sample(spread, (xy[:, None] / _CELL_PX + 0.5).astype(np.float32))[:, 0]
    return np.hstack([sums[:, :-1] / (sums[:, -1:] + 0.1), np.log(sums[:, -1:] + 0.3) - 1])
