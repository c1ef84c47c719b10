"""A small palette fitted to one picture."""

import numpy as np

from tmatui.arrays import Array, Rgb

_LEVELS = 64
_SAMPLE = 1500
_ROUNDS = 4
_TO_XYZ = np.array([[0.4339, 0.2126, 0.0177], [0.3762, 0.7152, 0.1095], [0.1899, 0.0722, 0.8728]], np.float32)
"""From linear sRGB, relative to its white."""
_TO_LAB = np.array([[0, 500, 0], [116, -500, 200], [0, 0, -200]], np.float32)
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
    lab = _cielab(shades) * _LAB_WEIGHTS
    area = counts[used]

    by_area = np.argsort(-area)
    sample = np.concatenate([by_area[:_SAMPLE], by_area[_SAMPLE :: max(1, len(used) // _SAMPLE)]])
    centres = _cluster(lab[sample], np.sqrt(area[sample]).astype(np.float32), colours)
    entries, nearest = np.unique(_nearest(lab, centres), return_inverse=True)
    table = np.zeros(_LEVELS**3, np.uint8)
    table[used] = nearest
    return table.take(bins), _means(shades, area, nearest, len(entries)).round().astype(np.uint8)


def _cielab(shades: Array) -> Array:
    """Of (n, 3) sRGB colours, with lightness from 16. OpenCV's would spend 0.1 s of the start-up on its tables."""
    xyz = ((shades / 255 + 0.055) / 1.055) ** 2.4 @ _TO_XYZ
    lab: Array = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116) @ _TO_LAB
    return lab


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
