"""Grey-level co-occurrence matrices and their statistics, for many patches at once.

The statistics are those of Haralick et al. (1973), Soh and Tsatsoulis (1999) and Clausi (2002).
Grey levels count from 0, and logarithms are natural.
"""

import cv2
import numpy as np

from tmatui.arrays import Array

LEVELS = 16
ANGLES = np.radians([0, 45, 90, 135])
STATISTICS = (
    "uniformity",
    "entropy",
    "dissimilarity",
    "contrast",
    "correlation",
    "homogeneity",
    "autocorrelation",
    "cluster shade",
    "cluster prominence",
    "maximum probability",
    "sum of squares",
    "sum average",
    "sum variance",
    "sum entropy",
    "difference variance",
    "difference entropy",
    "information measure of correlation 1",
    "information measure of correlation 2",
    "inverse difference normalised",
    "inverse difference moment normalised",
)

_PATCHES_AT_ONCE = 256 // LEVELS
_GREYS = np.arange(LEVELS)
_SUMS = np.arange(2 * LEVELS - 1)
_ROW, _COLUMN = np.indices((LEVELS, LEVELS)).reshape(2, -1, 1)
_TO_MARGINALS = np.hstack([_ROW == _GREYS, np.abs(_ROW - _COLUMN) == _GREYS, _ROW + _COLUMN == _SUMS]).astype(float)


def quantise(values: Array, levels: int = LEVELS) -> Array:
    """Even grey levels, uint8, for values from 0 to 1; anything outside takes the nearer end."""
    greys: Array = np.clip(values * levels, 0, levels - 1).astype(np.uint8)
    return greys


def texture(greys: Array, distance_px: int) -> Array:
    """The 20 statistics, each a mean over the four directions: (..., 20) for (..., height, width) grey levels."""
    patches = greys.reshape(-1, *greys.shape[-2:])
    batches = np.array_split(patches, len(patches) // (16 * _PATCHES_AT_ONCE) + 1)
    rows = [statistics(matrices(batch, distance_px)).mean(axis=1) for batch in batches]
    return np.concatenate(rows).reshape(*greys.shape[:-2], len(STATISTICS))


def matrices(greys: Array, distance_px: int) -> Array:
    """Symmetric matrices that sum to 1: (n, 4, LEVELS, LEVELS) for (n, height, width) grey levels."""
    height, width = greys.shape[1:]
    offsets = np.rint(distance_px * np.c_[np.sin(ANGLES), np.cos(ANGLES)]).astype(int).tolist()
    counts = np.empty((len(greys), len(ANGLES), LEVELS, LEVELS))
    for start in range(0, len(greys), _PATCHES_AT_ONCE):
        batch = greys[start : start + _PATCHES_AT_ONCE]
        rows = np.arange(len(batch), dtype=np.uint8)[:, None, None] * LEVELS + batch  # a byte holds patch and level
        bins = len(batch) * LEVELS, LEVELS
        for direction, (down, across) in enumerate(offsets):
            left, right = max(-across, 0), max(across, 0)
            pairs = rows[:, : height - down, left : width - right], batch[:, down:, right : width - left]
            planes = [side.reshape(len(batch), -1) for side in pairs]
            found = cv2.calcHist(planes, (0, 1), None, bins, (0, bins[0], 0, LEVELS)).reshape(-1, LEVELS, LEVELS)
            counts[start : start + len(batch), direction] = (found + found.mT) / np.float64(2 * pairs[0][0].size)
    return counts


def statistics(matrix: Array) -> Array:
    """(..., 20), in the order of `STATISTICS`, for symmetric (..., LEVELS, LEVELS) matrices that sum to 1."""
    joint = matrix.reshape(-1, LEVELS**2)
    greys, differences, sums = np.split(joint @ _TO_MARGINALS, [LEVELS, 2 * LEVELS], axis=1)
    mean = greys @ _GREYS
    variance = np.vecdot(greys, (_GREYS - mean[:, None]) ** 2)
    dissimilarity, contrast = differences @ _GREYS, differences @ _GREYS**2
    covariance = variance - contrast / 2
    sum_offset = _SUMS - 2 * mean[:, None]
    sum_spread = sums * sum_offset**2
    entropy, grey_entropy = _entropy(joint), _entropy(greys)
    # Haralick's HXY1 and HXY2 both equal twice the entropy of a symmetric matrix's marginal.
    information = np.maximum(2 * grey_entropy - entropy, 0)
    varies = variance > 1e-12
    columns = (
        np.vecdot(joint, joint),
        entropy,
        dissimilarity,
        contrast,
        np.divide(covariance, variance, out=np.ones_like(mean), where=varies),
        differences @ (1 / (1 + _GREYS**2)),
        covariance + mean**2,
        np.vecdot(sum_spread, sum_offset),
        np.vecdot(sum_spread, sum_offset**2),
        joint.max(axis=1),
        variance,
        2 * mean,
        sum_spread.sum(axis=1),
        _entropy(sums),
        contrast - dissimilarity**2,
        _entropy(differences),
        np.divide(-information, grey_entropy, out=np.zeros_like(mean), where=varies),
        np.sqrt(-np.expm1(-2 * information)),
        differences @ (1 / (1 + _GREYS / LEVELS)),
        differences @ (1 / (1 + (_GREYS / LEVELS) ** 2)),
    )
    return np.stack(columns, axis=1).reshape(*matrix.shape[:-2], len(STATISTICS))


def _entropy(probabilities: Array) -> Array:
    entropy: Array = -np.vecdot(probabilities, np.log(np.maximum(probabilities, 1e-30)))
    return entropy
