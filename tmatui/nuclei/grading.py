"""How brown a nucleus is, and its grade from 0 to 3+."""

import cv2
import numpy as np

from tmatui.arrays import Array, Rgb
from tmatui.imaging.field import Field
from tmatui.imaging.segments import outlines
from tmatui.imaging.stains import separate

Cutoffs = tuple[float, float, float]

DEFAULT_CUTOFFS: Cutoffs = (0.2, 0.4, 0.6)
"""The DAB optical density from which a nucleus is 1+, 2+ and 3+."""

_RINGS = np.sqrt([1 / 6, 3 / 6, 5 / 6]) * 0.8
"""Equal shares of the area within 0.8 of the way to the outline, which keeps clear of the neighbours."""
_REMAP_ROWS = 30_000


def pixels_inside(rgb: Rgb, xy: Array, rays: Array) -> Rgb:
    """An even sample of each outline's pixels, (n, samples, 3)."""
    spokes = outlines(np.zeros_like(xy), rays).astype(np.float32)
    points = xy[:, None].astype(np.float32) + np.hstack([spokes * np.float32(ring) for ring in _RINGS])
    return sample(rgb, points)


def sample(picture: Array, points: Array) -> Array:
    """Bilinear values of (height, width, channels) at (n, k, 2) float32 points: (n, k, channels)."""
    values = np.empty((*points.shape[:2], picture.shape[2]), picture.dtype)
    for start in range(0, len(points), _REMAP_ROWS):
        rows = slice(start, start + _REMAP_ROWS)
        cv2.remap(picture, points[rows, :, 0], points[rows, :, 1], cv2.INTER_LINEAR, values[rows], cv2.BORDER_REPLICATE)
    return values


def dab_inside(field: Field, xy: Array, rays: Array) -> Array:
    """The mean DAB optical density within each outline, float32 (n,)."""
    if not len(xy):
        return np.empty(0, np.float32)
    dab = separate(pixels_inside(field.rgb, xy, rays), field.white, field.stains)[..., 1]
    mean: Array = np.maximum(dab.mean(axis=1), 0)
    return mean


def dab_at(field: Field, xy: Array) -> Array:
    """The DAB optical density of round nuclei of the field's radius at the (n, 2) points, float32 (n,)."""
    return dab_inside(field, xy, np.full((len(xy), 16), 0.85 * field.radius_px))


def grades(dab: Array, cutoffs: Cutoffs) -> Array:
    """0 for unstained, else 1 to 3; int8."""
    return np.digitize(dab, np.asarray(cutoffs, dab.dtype)).astype(np.int8)


def learn_cutoffs(dab: Array, stained: Array, cutoffs: Cutoffs = DEFAULT_CUTOFFS) -> Cutoffs:
    """`cutoffs` with the first moved to suit the reader's calls (1, 0, or -1 for none).

    The new threshold is the median of its posterior. A call is taken to be a noisy comparison with the
    reader's own threshold, or now and then a slip: so one odd call far from the threshold moves nothing,
    and calls that agree with the threshold, which the app does not record, are not needed to hold it.
    """
    called = stained >= 0
    if not np.any((dab[called] >= cutoffs[0]) != stained[called]):
        return cutoffs
    start = np.log(cutoffs[0] + _NOISE_FLOOR)
    thresholds = start + np.linspace(-2, 2, 201)
    levels, counts = np.unique(
        np.c_[np.log(np.maximum(dab[called], 0) + _NOISE_FLOOR).round(2), stained[called]], axis=0, return_counts=True
    )
    margin = (levels[:, 0] - thresholds[:, None]) * (2 * levels[:, 1] - 1) / _CALL_NOISE
    likelihood = _SLIP + (1 - 2 * _SLIP) / (1 + np.exp(-margin))
    log_posterior = np.log(likelihood) @ counts - 0.5 * ((thresholds - start) / _PRIOR_SPREAD) ** 2
    mass = np.cumsum(np.exp(log_posterior - log_posterior.max()))
    first = max(float(np.exp(thresholds[np.searchsorted(mass, mass[-1] / 2)])) - _NOISE_FLOOR, 0.01)
    second = max(cutoffs[1], 1.25 * first)
    return round(first, 3), round(second, 3), round(max(cutoffs[2], 1.25 * second), 3)


_NOISE_FLOOR = 0.05
_CALL_NOISE = 0.12
_PRIOR_SPREAD = 0.3
_SLIP = 0.04
