"""The guard on a nuclear percentage: is an image's brown mostly somewhere else than in its nuclei?"""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.field import Field
from tmatui.imaging.segments import Segments
from tmatui.imaging.stains import separate
from tmatui.nuclei.network import detect
from tmatui.patterns.location import BLUSH_DENSITY, TISSUE_DENSITY, brown_at_nuclei

_STEP_PX = 8
_LEAST_BROWN = 0.004
"""As a mean over the tissue."""
_LEAST_SHARE_IF_CROWDED = 0.15
_LEAST_SHARE_STANDING_OUT = 0.88

_WINDOWS = 16
_WINDOW_PX = 64
_WINDOW_RADIUS_PX = 4.5


def brown_sums(field: Field, nuclei: Segments | None, is_own: Callable[[Array], Array]) -> Array:
    """Five sums that add up over an image's tiles, for `is_mostly_not_nuclear`.

    `nuclei` are the network's segments of this field. Another method gives None, as it takes any brown spot for
    a nucleus; the network is then run on a sample of the brown. `is_own` says which of (n, 2) points count.
    """
    xy, brown = _tissue_samples(field)
    own = is_own(xy)
    xy, brown = xy[own], brown[own]
    if not brown.any():
        in_nuclei = np.zeros(3)
    elif nuclei is None:
        in_nuclei = _estimated_excesses(field, xy, brown)
    else:
        rows = (nuclei.prior > 0.5) & is_own(nuclei.xy)
        in_nuclei = _excesses(field, nuclei.xy[rows], nuclei.rays[rows].astype(np.float32))
    return np.array([len(xy) * _STEP_PX**2, brown.sum(), *in_nuclei], float)


def is_mostly_not_nuclear(sums: Array) -> bool:
    """Whether there is brown to speak of, and less than half of it lies in nuclei.

    Crowded brown nuclei are often missed, so less will do where those that are found stand out from their surroundings.
    """
    tissue_px, anywhere, in_nuclei, excess_inside, excess_around = sums
    stand_out = excess_inside > _LEAST_SHARE_STANDING_OUT * (excess_inside + excess_around)
    least_share = _LEAST_SHARE_IF_CROWDED if stand_out else 0.5
    return bool(anywhere > _LEAST_BROWN * tissue_px and in_nuclei < least_share * anywhere)


def _tissue_samples(field: Field) -> tuple[Array, Array]:
    """The points of a lattice that lie on tissue, (n, 2), and the brown in the square that each stands for."""
    lattice = separate(field.rgb[::_STEP_PX, ::_STEP_PX], field.white, field.stains)
    rows, columns = np.nonzero(lattice[..., 0] + lattice[..., 1] > TISSUE_DENSITY)
    return np.c_[columns, rows] * _STEP_PX, np.maximum(lattice[rows, columns, 1] - BLUSH_DENSITY, 0) * _STEP_PX**2


def _excesses(field: Field, xy: Array, rays: Array) -> Array:
    """Summed over the nuclei's area: their brown, what they have more than their surroundings, and less."""
    excesses = brown_at_nuclei(field, xy, rays[:, ::2]).above_blush().values()
    return np.asarray(np.stack(list(excesses)) @ (np.pi * np.mean(rays**2, axis=1)))


def _estimated_excesses(field: Field, xy: Array, brown: Array) -> Array:
    """From a strip of windows, spread evenly over the brown."""
    picks = np.searchsorted(np.cumsum(brown, dtype=float), (np.arange(_WINDOWS) + 0.5) / _WINDOWS * brown.sum())
    side_px = round(_WINDOW_PX * field.radius_px / _WINDOW_RADIUS_PX)
    windows = np.vstack([cv2.getRectSubPix(field.rgb, (side_px, side_px), centre) for centre in xy[picks].tolist()])
    rgb: Array = cv2.resize(windows, (_WINDOW_PX, _WINDOW_PX * _WINDOWS), interpolation=cv2.INTER_AREA)
    strip = replace(field, rgb=rgb, radius_px=_WINDOW_RADIUS_PX)
    found = detect(strip.rgb, strip.white)
    found = found[found.chance > 0.5]
    return np.asarray(_excesses(strip, found.xy, found.rays) * brown.sum() / max(_tissue_samples(strip)[1].sum(), 1))
