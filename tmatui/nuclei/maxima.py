"""Nuclei as the local maxima of each blurred stain (Schüffler et al., J Pathol Inform 4, 2013)."""

import cv2
import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.field import Field
from tmatui.imaging.segments import outlines
from tmatui.imaging.stains import separate
from tmatui.nuclei.grading import sample

LOWEST_PEAK = 0.02
"""The optical density below which a maximum is no candidate, so no threshold can be lower."""

_BLUR_RADII = 0.5
_SURROUNDINGS_RADII = 2.0
_APART_RADII = (1.2, 1.5)
"""How far apart two maxima of haematoxylin, and two of DAB, must be."""
_SAME_NUCLEUS_RADII = 1.5
_STEPS_RADII = np.arange(0.55, 1.9, 0.15)


def densities(field: Field) -> Array:
    """Haematoxylin and DAB, float32 (height, width, 2), neither below zero."""
    return np.maximum(separate(field.rgb, field.white, field.stains), 0)


def relief(density: Array, radius_px: float) -> Array:
    """How far the blurred density rises above that of its surroundings, so that a tinted background is flat."""
    near, far = (cv2.GaussianBlur(density, (0, 0), radii * radius_px) for radii in (_BLUR_RADII, _SURROUNDINGS_RADII))
    return cv2.subtract(near, far)


def find_maxima(heights: Array, radius_px: float) -> tuple[Array, Array]:
    """The (n, 2) centres in a two-stain `relief`, and each one's (n, 2) peak height in either stain, or 0.

    Maxima of the two stains that lie close together are one nucleus, placed at the higher.
    """
    peaks = [_peaks(heights[..., stain], radii * radius_px) for stain, radii in enumerate(_APART_RADII)]
    centres, tops = [], []
    for stain, other in ((0, 1), (1, 0)):
        y, x = np.nonzero(peaks[stain])
        top = np.empty((len(x), 2), np.float32)
        top[:, stain], top[:, other] = (
            peaks[stain][y, x],
            _highest_near(peaks[other], x, y, _SAME_NUCLEUS_RADII * radius_px),
        )
        higher = top.argmax(axis=1) == stain
        centres.append(np.c_[x, y][higher])
        tops.append(top[higher])
    return np.concatenate(centres).astype(np.float32), np.concatenate(tops)


def rays_around(heights: Array, xy: Array, radius_px: float) -> Array:
    """(n, 16): pixels from each centre to where the relief of both stains has all but fallen, or rises again."""
    spokes = outlines(np.zeros((len(_STEPS_RADII), 2)), np.tile(radius_px * _STEPS_RADII[:, None], 16))
    points = xy[:, None] + spokes.reshape(-1, 2).astype(np.float32)
    total = heights[..., :1] + heights[..., 1:]
    profiles = sample(total, points).reshape(len(xy), len(_STEPS_RADII), 16)
    top = sample(total, xy[:, None])
    inside = (profiles > 0.25 * top) & (profiles < np.minimum.accumulate(profiles, axis=1) + 0.15 * top)
    steps = np.logical_and.accumulate(inside[:, :-1], axis=1).sum(axis=1)
    lengths = radius_px * _STEPS_RADII[steps]
    lengths = np.minimum(lengths, 1.3 * np.median(lengths, axis=1, keepdims=True))
    smooth: Array = (np.roll(lengths, 1, axis=1) + 2 * lengths + np.roll(lengths, -1, axis=1)) / 4
    return smooth


def appearance(density: Array, xy: Array, rays: Array, radius_px: float) -> Array:
    """(n, 13) to tell classes by: size, shape, the profile of the two stains together, and the surroundings."""
    total = density[..., :1] + density[..., 1:]
    rings = [
        sample(total, outlines(xy, np.full((len(xy), 16), radii * radius_px)).astype(np.float32))[..., 0]
        for radii in (0.3, 0.7, 1.1, 1.6, 2.5, 4.0)
    ]
    centre = rings[0].mean(axis=1) + 0.05
    elongation = np.abs(np.fft.rfft(rays, axis=1)[:, 2]) / rays.sum(axis=1)
    profile = [ring.mean(axis=1) / centre for ring in rings[1:4]]
    around = [statistic(ring, axis=1) for ring in rings[4:] for statistic in (np.median, np.std)]
    return np.column_stack(
        [rays.mean(axis=1) / radius_px, elongation, *profile, *around, _tissue(total, xy, radius_px)]
    )


def _tissue(total: Array, xy: Array, radius_px: float) -> Array:
    """(n, 4): how dense and how grainy the tissue is, near each point and farther out. Dark nuclei weigh no more."""
    level = np.minimum(total, 0.6)
    both = cv2.merge([level, cv2.absdiff(level, cv2.GaussianBlur(level, (0, 0), radius_px / 4))])
    sides = (2 * round(radii * radius_px) + 1 for radii in (3, 10))
    return np.hstack([sample(cv2.blur(both, (side, side)), xy[:, None])[:, 0] for side in sides])


def _disc(radius_px: float) -> Array:
    reach = int(radius_px)
    disc: Array = np.hypot(*np.mgrid[-reach : reach + 1, -reach : reach + 1]) <= radius_px
    return disc


def _peaks(height: Array, apart_px: float) -> Array:
    """`height` at its local maxima and 0 elsewhere. Of equal neighbours, the last counts."""
    height = np.ascontiguousarray(height)
    y, x = np.nonzero((height >= cv2.dilate(height, _disc(apart_px).astype(np.uint8))) & (height > LOWEST_PEAK))
    order = np.zeros(height.shape, np.int32)
    order[y, x] = np.arange(len(x))
    last = _highest_near(order, x, y, apart_px) == order[y, x]
    peaks = np.zeros_like(height)
    peaks[y[last], x[last]] = height[y[last], x[last]]
    return peaks


def _highest_near(values: Array, x: Array, y: Array, reach_px: float) -> Array:
    down, across = np.nonzero(_disc(reach_px))
    highest: Array = np.pad(values, int(reach_px))[y[:, None] + down, x[:, None] + across].max(axis=1)
    return highest
