"""The nucleus radius and the stain vectors of a slide or a batch of images."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from tmatui.arrays import Array, Rgb, Triple
from tmatui.imaging.field import Calibration, Field
from tmatui.imaging.picture import Box, Picture
from tmatui.imaging.stains import Stains, estimate_stains, optical_density
from tmatui.imaging.tissue import as_glass, overview, white_point
from tmatui.nuclei.candidates import find_candidates
from tmatui.nuclei.grading import dab_inside
from tmatui.nuclei.network import WORKING_RADIUS_PX

NUCLEUS_RADIUS_UM = 3.2
"""A typical median over the tumour, stromal and immune nuclei of a section."""
FALLBACK_RADIUS_PX = 12.0
"""For pictures that show too few nuclei to measure: right for most scans at 40x."""

_TRIAL_DOWNSAMPLES = (1, 2, 4, 8)
_WINDOW_PX = 160
_TRIAL_WINDOWS, _MEASURING_WINDOWS, _STAIN_WINDOWS = 4, 12, 24
_FEWEST_NUCLEI, _HANDFUL = 3, 10
_BROWN_DENSITY, _BROWN_WEIGHT = 0.1, 0.25


@dataclass(frozen=True, slots=True)
class _Region:
    picture: Picture
    box: Box
    white: Triple
    density: Array
    """The overview's optical density, capped so that a fold or a brown patch does not outweigh tissue."""


def calibrate(regions: Sequence[tuple[Picture, Box]], radius_px: float | None, mpp: float | None) -> Calibration:
    """From a few images or cores of the batch. The radius is the one given, else the pixel size's, else measured."""
    surveyed = [_survey(picture, box) for picture, box in regions]
    if radius_px:
        source = "given"
    elif mpp:
        radius_px, source = round(NUCLEUS_RADIUS_UM / mpp, 2), "pixel size"
    else:
        radius_px, source = _estimate_radius(surveyed), "estimated"
    downsample = 2 ** max(round(math.log2(radius_px / 4)), 0)
    densities = [
        optical_density(rgb[::2, ::2], white).reshape(-1, 3)
        for rgb, white in _windows(surveyed, downsample, _STAIN_WINDOWS)
    ]
    return Calibration(radius_px, source, mpp, estimate_stains(np.concatenate(densities)) if densities else Stains())


def _survey(picture: Picture, box: Box) -> _Region:
    rgb, _ = overview(picture, box, 256)
    white = white_point(rgb)
    return _Region(picture, box, white, np.minimum(optical_density(as_glass(rgb, white), white)[..., 0], 0.3))


def _estimate_radius(regions: Sequence[_Region]) -> float:
    """The median radius of the outlines, at the scale at which the network is surest of most tissue.

    The network sees nuclei from half to twice its own scale, but draws their outlines towards that scale:
    so the radius is measured again until the two agree.
    """
    trials = [_look(regions, downsample, _TRIAL_WINDOWS) for downsample in _TRIAL_DOWNSAMPLES]
    _, radius_px = max(trials)
    for _ in range(3):
        downsample = max(radius_px / WORKING_RADIUS_PX, 0.5)
        _, radius_px = _look(regions, downsample, _MEASURING_WINDOWS)
        if abs(math.log(radius_px / downsample / WORKING_RADIUS_PX)) < 0.15:
            break
    return round(radius_px, 1)


def _look(regions: Sequence[_Region], downsample: float, windows: int) -> tuple[float, float]:
    """The evidence for this scale, and the median radius of the nuclei at it, in the file's pixels.

    The evidence is the share of the tissue that sure nuclei cover. From afar, glands with brown cytoplasm
    pass for nuclei too: so brown ones count for less, and so does a mere handful.
    """
    chances, radii, densities, tissue = [np.empty(0)], [np.empty(0)], [np.empty(0)], 1.0
    for rgb, white in _windows(regions, downsample, windows):
        found = find_candidates(rgb, white)
        chances.append(found.chance)
        radii.append(found.radius_px)
        densities.append(dab_inside(Field(rgb, white, Stains(), WORKING_RADIUS_PX), found.xy, found.rays))
        tissue += np.count_nonzero(rgb[..., 0] < 0.9 * white[0]) + 0.2 * rgb[..., 0].size
    chance, radius, dab = map(np.concatenate, (chances, radii, densities))
    if np.count_nonzero(chance > 0.5) < _FEWEST_NUCLEI:
        return 0.0, FALLBACK_RADIUS_PX
    sure = chance**4
    covered = (sure * np.where(dab > _BROWN_DENSITY, _BROWN_WEIGHT, 1)) @ radius**2 * np.pi / tissue
    return float(covered * sure.sum() / (sure.sum() + _HANDFUL)), float(np.median(radius[chance > 0.5]) * downsample)


def _windows(regions: Sequence[_Region], downsample: float, count: int) -> list[tuple[Rgb, Triple]]:
    """Up to `count` squares of tissue, the best of each region in turn, and each one's white."""
    ranked = [
        (rank, index, box)
        for index, region in enumerate(regions)
        for rank, box in enumerate(_squares_with_tissue(region, downsample, count))
    ]
    chosen = [(regions[index], box) for _, index, box in sorted(ranked, key=lambda entry: entry[:2])[:count]]
    return [(as_glass(one.picture.read(box, downsample), one.white), one.white) for one, box in chosen]


def _squares_with_tissue(region: _Region, downsample: float, count: int) -> list[Box]:
    """Squares of an even grid over the shrunk region, spread over those with most tissue."""
    box = region.box
    width, height = max(int(box.width / downsample), 1), max(int(box.height / downsample), 1)
    columns, lines = max(round(width / _WINDOW_PX), 1), max(round(height / _WINDOW_PX), 1)
    tissue = cv2.resize(region.density, (columns, lines), interpolation=cv2.INTER_AREA).ravel()
    best = np.argsort(-tissue, kind="stable")[: np.count_nonzero(tissue > tissue.max() / 2)]
    left, top = int(box.x / downsample), int(box.y / downsample)
    return [
        Box(left + column * width // columns, top + line * height // lines, width // columns, height // lines)
        for line, column in (divmod(int(square), columns) for square in best[:: max(len(best) // count, 1)][:count])
    ]
