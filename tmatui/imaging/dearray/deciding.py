"""Whether a file shows an array, or a single core, a field or a section, which must stay whole."""

from pathlib import Path

import numpy as np

from tmatui.imaging.dearray.cores import Core, find_cores
from tmatui.imaging.dearray.discs import has_several_discs
from tmatui.imaging.picture import Picture
from tmatui.imaging.readers import glance

FEWEST_CORES = 4
SMALLEST_RADIUS_PX = 50
"""Anything round and smaller may be a nucleus, and is too small to score as a core."""
LARGEST_RADIUS_UM = 3000
_ALWAYS_SEARCHED_PIXELS = 40_000_000


def cores_if_array(picture: Picture, path: Path) -> list[Core]:
    """The grid if the picture, opened from `path`, shows an array, and otherwise nothing."""
    pixels = picture.width * picture.height
    if pixels < FEWEST_CORES * (2 * SMALLEST_RADIUS_PX) ** 2:
        return []
    if pixels < _ALWAYS_SEARCHED_PIXELS:
        small = glance(picture, path)
        if not has_several_discs(small, SMALLEST_RADIUS_PX * max(small.shape) / max(picture.width, picture.height)):
            return []
    cores = find_cores(picture)
    return cores if _is_array(cores, picture.mpp) else []


def _is_array(cores: list[Core], mpp: float | None) -> bool:
    """Round pieces of one size that hold most of the tissue, in rows and columns."""
    places = [core for core in cores if core.position]
    present = [core for core in places if core.present]
    if len(present) < FEWEST_CORES:
        return False
    radius = float(np.median([core.radius for core in present]))
    # A handful of pieces may fall into rows by chance, so they have to be rounder and more alike.
    least_fit, least_share = (0.65, 0.85) if len(present) < 9 else (0.55, 0.5)
    return bool(
        radius >= SMALLEST_RADIUS_PX
        and radius * (mpp or 0) <= LARGEST_RADIUS_UM
        and np.median([core.fit for core in present]) >= least_fit
        and sum(core.tissue_share for core in cores) >= least_share
        and len(present) >= 0.35 * len(places)
        and sum("between" in core.doubt for core in present) < 0.25 * len(present)
    )
