"""A small palette fitted to one picture."""

import cv2
import numpy as np

from tmatui.arrays import Array, Rgb

_LEVELS = 64
_SAMPLE = 1500
_ROUNDS = 4
_LAB_WEIGHTS = np.array([1, 1.6, 1.3], np.float32)
"""Near grey, the eye tells hues apart better than CIELAB says; faint brown on pale blue is such a pair."""


def quantise(rgb: Rgb, colours: int) -> tuple[Array, Array]:
    """Palette indices, uint8 (height, width), and the palette, uint8 (at most `colours`, 3).

    k-means in CIELAB over the picture's histogram, without dithering. A colour weighs the square
    root of its area, so that a thin outline or one faintly stained nucleus gets an entry of its own.
    """
    coarse = rgb >> 2
    bins = (coarse[..., 0].astype(np.int32) << 12) | (coarse[..., 1].astype(np.int32) << 6) | coarse[..., 2]
    counts = np.bincount(bins.ravel(), minlength=_LEVELS**3)
    used = np.flatnonzero(counts)
    shades = (np.column_stack(np.unravel_index(used, (_LEVELS,) * 3)) * 4 + 1.5).astype(np.float32)
    lab = cv2.cvtColor(shades[None] / 255, cv2.COLOR_RGB2Lab)[0] * _LAB_WEIGHTS
    area = counts[used]

    by_area = np.argsort(-area)
    sample = np.concatenate([by_area[:_SAMPLE], by_area[_SAMPLE :: max(1, len(used) // _SAMPLE)]])
    centres = _cluster(lab[sample], np.sqrt(area[sample]).astype(np.float32), colours)
    entries, nearest = np.unique(_nearest(lab, centres), return_inverse=True)
    table = np.zeros(_LEVELS**3, np.uint8)
    table[used] = nearest
    return table.take(bins), _means(shades, area, nearest, len(entries)).round().astype(np.uint8)


def _cluster(points: Array, weights: Array, count: int) -> Array:
    """Weighted k-means, each seed being the point that the seeds before it serve worst."""
    seeds = [0]
    loss = np.full(len(points), np.inf, np.float32)
    lengths = np.einsum("ij,ij->i", points, points)
    while len(seeds) < min(count, len(points)):
        loss = np.minimum(loss, weights * (lengths - 2 * points @ points[seeds[-1]] + lengths[seeds[-1]]))
        seeds.append(int(loss.argmax()))
    centres: Array = points[seeds]
    for _ in range(_ROUNDS):
        centres = _means(points, weights, _nearest(points, centres), len(centres))
    return centres


def _nearest(points: Array, centres: Array) -> Array:
    distances = points @ (-2 * centres.T)
    distances += np.einsum("ij,ij->i", centres, centres)
    nearest: Array = distances.argmin(axis=1)
    return nearest


def _means(points: Array, weights: Array, groups: Array, count: int) -> Array:
    sums = np.column_stack([np.bincount(groups, weights * axis, count) for axis in points.T])
    means: Array = sums / np.maximum(np.bincount(groups, weights, count), 1e-9)[:, None]
    return means.astype(np.float32)
