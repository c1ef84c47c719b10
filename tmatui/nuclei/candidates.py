"""The network's candidates, thinned to one for each nucleus."""

import numpy as np

from tmatui.arrays import Array, Rgb, Triple
from tmatui.nuclei.network import RAYS, Detections, detect

_LOWEST_LOGIT = -3.0
_APART = 0.7
"""Two nuclei have centres at least this share of the way that their outlines reach towards each other."""
_REACH_PX = 24


def find_candidates(rgb: Rgb, white: Triple) -> Detections:
    """As `network.detect`, without those that lie deep in a likelier candidate."""
    found = detect(rgb, white)
    found = found[np.flatnonzero(found.logit > _LOWEST_LOGIT)]
    one, other = _pairs_within(found.xy, _REACH_PX)
    offset = found.xy[other] - found.xy[one]
    ray = np.rint(np.arctan2(offset[:, 1], offset[:, 0]) * RAYS / (2 * np.pi)).astype(int)
    touching_px = found.rays[one, ray % RAYS] + found.rays[other, (ray + RAYS // 2) % RAYS]
    overlapping = np.hypot(*offset.T) < np.minimum(_APART * touching_px, _REACH_PX)
    keep = np.ones(len(found.xy), bool)
    keep[np.where(found.logit[one] >= found.logit[other], other, one)[overlapping]] = False
    return found[keep]


def _pairs_within(xy: Array, reach_px: float) -> tuple[Array, Array]:
    """Rows of every pair of points no farther apart than `reach_px`, and of some more; each pair once."""
    band_length = float(xy[:, 0].max(initial=0)) + 2 * reach_px + 1
    position = xy[:, 1].astype(float) // reach_px * band_length + xy[:, 0]
    order = np.argsort(position, kind="stable")
    position, rows = position[order], np.arange(len(xy))
    # To the right in a point's own band of the picture, and to either side in the band below.
    first = np.r_[rows + 1, np.searchsorted(position, position + band_length - reach_px)]
    counts = np.searchsorted(position, np.r_[position, position + band_length] + reach_px, "right") - first
    others = np.repeat(first + counts - np.cumsum(counts), counts) + np.arange(counts.sum())
    return order[np.repeat(np.r_[rows, rows], counts)], order[others]
