"""From a slide to its cores, and whether a picture is an array at all."""

import re
from dataclasses import dataclass, replace

import cv2
import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.dearray.discs import Discs, find_discs
from tmatui.imaging.dearray.lattice import Lattice, fit_lattice
from tmatui.imaging.picture import Box, Picture
from tmatui.imaging.tissue import PURE_WHITE, overview

MAX_CORES = 2000

_OVERVIEW_SIDES_PX = (800, 1600)
_AMPLE_RADIUS_PX = 12
"""Where cores are smaller in the first overview, the finer one is read."""
_SURE_FIT, _SURE_GRAIN = 0.45, 0.45
"""As shares of a typical core's. The grid is made of the discs that reach both."""
_LEAST_GRAIN = 0.2
"""The same, for a disc that lies where the grid expects a core."""


@dataclass(frozen=True, slots=True)
class Core:
    """A place in the grid, or a core outside it. Lengths are in full-resolution pixels."""

    name: str
    position: tuple[int, int] | None
    """Row and column, from 0 at the top left."""
    x: float
    y: float
    radius: float
    present: bool = True
    doubt: str = ""
    """Why its row or column is uncertain."""
    fit: float = 0.0
    tissue_share: float = 0.0
    """With `fit`, as in `Discs`."""


def core_name(row: int, column: int) -> str:
    """A1, A2, ..., B1, ...; the row after Z is AA."""
    letters = ""
    while row >= 0:
        row, letter = divmod(row, 26)
        letters, row = chr(ord("A") + letter) + letters, row - 1
    return f"{letters}{column + 1}"


def position_named(name: str) -> tuple[int, int] | None:
    """The row and column that a name such as "c7" or "C-07" stands for."""
    match = re.fullmatch(r"([A-Z]{1,2})-?0*([1-9][0-9]?)", name.upper())
    if not match:
        return None
    row = sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(match[1][::-1]))
    return row - 1, int(match[2]) - 1


def find_cores(picture: Picture) -> list[Core]:
    """Every place of the grid, row by row, then any cores outside it. Empty if nothing round is found."""
    box = _scanned_part(picture)
    for side_px in _OVERVIEW_SIDES_PX:
        rgb, downsample = overview(picture, box, side_px)
        discs = find_discs(rgb)
        if downsample == 1 or (discs and np.median(discs.radius) >= _AMPLE_RADIUS_PX):
            break
    return [_in_full_resolution(core, box, downsample) for core in _arrange(discs)] if discs else []


def _scanned_part(picture: Picture) -> Box:
    """Some formats span the whole glass slide, and are blank wherever the scanner did not go."""
    rgb, downsample = overview(picture)
    x, y, width, height = cv2.boundingRect(255 - cv2.inRange(rgb, PURE_WHITE, PURE_WHITE))
    margin = max(width, height, 100) // 10
    left, top = (max(0, start - margin) * downsample for start in (x, y))
    right, bottom = (x + width + margin) * downsample, (y + height + margin) * downsample
    return Box(left, top, min(right, picture.width) - left, min(bottom, picture.height) - top)


def _arrange(discs: Discs) -> list[Core]:
    plausible = discs.stands_out & (discs.fit > max(0.25, 0.5 * discs.fit.max()))
    if not plausible.any():
        return []
    fit, grain = (values / max(np.median(values[plausible]), 1e-6) for values in (discs.fit, discs.grain))
    sure = np.flatnonzero(discs.stands_out & (fit > _SURE_FIT) & ((grain > _SURE_GRAIN) | (fit >= 1)))
    if len(sure) > MAX_CORES:
        return []
    lattice, on_lattice = fit_lattice(discs.xy[sure])
    lattice, placed = _fill_vacancies(lattice, sure[on_lattice], discs, np.flatnonzero(grain > _LEAST_GRAIN))

    def core(index: int, name: str, position: tuple[int, int] | None, doubt: str) -> Core:
        (x, y), measures = discs.xy[index], (float(discs.fit[index]), float(discs.tissue_share[index]))
        return Core(name, position, x, y, discs.radius[index], True, doubt, *measures)

    grid = {}
    vacant, radius = _vacancies(lattice), float(np.median(discs.radius[placed]))
    for (column, row), (x, y) in zip(vacant.tolist(), lattice.expected(vacant) @ lattice.steps, strict=True):
        grid[row, column] = Core(core_name(row, column), (row, column), x, y, radius, present=False)
    for index, (column, row), doubt in zip(placed, lattice.places.tolist(), lattice.doubts(), strict=True):
        grid[row, column] = core(index, core_name(row, column), (row, column), doubt)

    cores = [grid[position] for position in sorted(grid)]
    hull = cv2.convexHull(discs.xy[placed].astype(np.float32))
    apart = [
        index
        for index in sure.tolist()
        if fit[index] > 0.65 and np.hypot(*(discs.xy[placed] - discs.xy[index]).T).min() > 1.8 * radius
    ]
    for number, index in enumerate(sorted(apart, key=lambda index: tuple(discs.xy[index, ::-1])), 1):
        is_inside = cv2.pointPolygonTest(hull, discs.xy[index].tolist(), False) > 0
        cores.append(core(index, f"extra-{number}", None, "lies among the rows, but has no place in them" * is_inside))
    return cores


def _vacancies(lattice: Lattice) -> Array:
    vacant = np.ones(lattice.places.max(axis=0) + 1, bool)
    vacant[tuple(lattice.places.T)] = False
    return np.argwhere(vacant)


def _fill_vacancies(lattice: Lattice, placed: Array, discs: Discs, candidates: Array) -> tuple[Lattice, Array]:
    """Gives empty places to the discs near them: fragments, faint cores, and cores that lost a place to another."""
    vacant = _vacancies(lattice)
    expected = lattice.expected(vacant)
    points, places = discs.xy @ np.linalg.inv(lattice.steps), lattice.places
    for index in np.setdiff1d(candidates, placed):
        distance = np.hypot(*(expected - points[index]).T)
        # The more a disc looks like a core, the farther it may have strayed.
        if len(vacant) and distance.min() < 0.3 + 0.5 * discs.fit[index]:
            placed, places = np.r_[placed, index], np.r_[places, vacant[[distance.argmin()]]]
            expected[distance.argmin()] = np.inf
    return Lattice(lattice.steps, points[placed], places), placed


def _in_full_resolution(core: Core, box: Box, downsample: int) -> Core:
    x, y = (np.array([box.x, box.y]) // downsample + (core.x, core.y) + 0.5) * downsample - 0.5
    return replace(core, x=round(float(x), 1), y=round(float(y), 1), radius=round(float(core.radius * downsample), 1))
