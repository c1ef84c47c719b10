"""How brown a nucleus is, and its grade from 0 to 3+."""

import cv2
import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.field import Field
from tmatui.imaging.segments import outlines
from tmatui.imaging.stains import separate

Cutoffs = tuple[float, float, float]

DEFAULT_CUTOFFS: Cutoffs = (0.05, 0.4, 0.6)
"""The DAB optical density, as `dab_inside` gives it, from which a nucleus is 1+, 2+ and 3+."""

_RINGS = (0.33, 0.57, 0.73)
"""Equal shares of the area within 0.8 of the way to the outline, which keeps clear of the neighbours."""
_SURROUNDINGS_RADII = (0.4, 1.0)
_DEEPEST_HAZE = 0.1
_HIDDEN_BY_BLUE = 0.4
_PLAINLY_BROWN = 0.4
_REMAP_ROWS = 30_000

# A reader's calls are weighed on the scale log(DAB + _NOISE_FLOOR).
_NOISE_FLOOR = 0.08
_CALL_NOISE = 0.15
_THRESHOLD_SPREAD = 0.35
_SLIP = 0.04


def sample(picture: Array, points: Array) -> Array:
    """Bilinear values of (height, width, channels) at (n, k, 2) float32 points: (n, k, channels)."""
    values = np.empty((*points.shape[:2], picture.shape[2]), picture.dtype)
    for start in range(0, len(points), _REMAP_ROWS):
        rows = slice(start, start + _REMAP_ROWS)
        cv2.remap(picture, points[rows, :, 0], points[rows, :, 1], cv2.INTER_LINEAR, values[rows], cv2.BORDER_REPLICATE)
    return values


def dab_inside(field: Field, xy: Array, rays: Array) -> Array:
    """The mean DAB optical density within each outline, float32 (n,).

    Faint brown counts only for what stands out: the haze around the nucleus is taken off, and so is
    the part that its haematoxylin hides from the eye. That makes the call depend less on a scanner's
    contrast. The allowance shrinks to nothing at an optical density of 0.4.
    """
    if not len(xy):
        return np.empty(0, np.float32)

    def densities(rings: list[Array]) -> Array:
        points = np.hstack([outlines(xy, ring) for ring in rings]).astype(np.float32)
        return separate(sample(field.rgb, points), field.white, field.stains)

    blue, brown = densities([rays * share for share in _RINGS]).mean(axis=1).T
    around = np.sort(densities([rays + gap * field.radius_px for gap in _SURROUNDINGS_RADII])[..., 1], axis=1)
    allowance = around[:, around.shape[1] // 10].clip(0, _DEEPEST_HAZE) + _HIDDEN_BY_BLUE * blue.clip(0, 0.5)
    dab: Array = np.maximum(brown - allowance * (1 - brown / _PLAINLY_BROWN).clip(0, 1), 0)
    return dab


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
    log_posterior = np.log(likelihood) @ counts - 0.5 * ((thresholds - start) / _THRESHOLD_SPREAD) ** 2
    mass = np.cumsum(np.exp(log_posterior - log_posterior.max()))
    first = max(float(np.exp(thresholds[np.searchsorted(mass, mass[-1] / 2)])) - _NOISE_FLOOR, 0.01)
    second = max(cutoffs[1], 1.25 * first)
    return round(first, 3), round(second, 3), round(max(cutoffs[2], 1.25 * second), 3)
