"""The stain scores of one image."""

from dataclasses import dataclass

import numpy as np

from tmatui.arrays import Array

HOT_SPOT_NUCLEI = 500

_CELLS_PER_HOT_SPOT = 50
_HOT_SPOT_FINALISTS = 24


@dataclass(frozen=True, slots=True)
class StainScores:
    """Scores are None where there are too few nuclei to give them."""

    grade_counts: tuple[int, ...]
    """How many nuclei are graded 0, 1+, 2+ and 3+."""
    percent_stained: float | None = None
    h_score: float | None = None
    """0 to 300."""
    allred: int | None = None
    """0, or 2 to 8."""
    hot_spot_percent: float | None = None

    @property
    def counted(self) -> int:
        return sum(self.grade_counts)

    @property
    def stained(self) -> int:
        return sum(self.grade_counts[1:])


def stain_scores(xy: Array, grades: Array) -> StainScores:
    """Score the nuclei that count, given their (n, 2) centres and (n,) grades from 0 to 3."""
    counts = tuple(np.bincount(grades.astype(np.intp), minlength=4).tolist())
    if not len(grades):
        return StainScores(counts)
    stained, grade_sum = sum(counts[1:]), int(np.dot(counts, range(4)))
    return StainScores(
        counts,
        percent_stained=100 * stained / len(grades),
        h_score=100 * grade_sum / len(grades),
        allred=_allred(len(grades), stained, grade_sum),
        hot_spot_percent=_hot_spot_percent(xy, grades > 0),
    )


def _allred(counted: int, stained: int, grade_sum: int) -> int:
    """Proportion (1 to 5) plus intensity (1 to 3), in whole numbers so that the bounds are exact."""
    if not stained:
        return 0
    proportion = 1 + sum(stained * whole >= counted * part for part, whole in ((1, 100), (1, 10), (1, 3), (2, 3)))
    intensity = 1 + sum(3 * grade_sum > thirds * stained for thirds in (5, 7))
    return proportion + intensity


def _hot_spot_percent(xy: Array, stained: Array) -> float | None:
    """The highest percentage stained among the 500 nuclei nearest to a place."""
    if len(xy) < HOT_SPOT_NUCLEI:
        return None
    x, y = xy.T
    nearest = (
        np.argpartition((x - left) ** 2 + (y - top) ** 2, HOT_SPOT_NUCLEI - 1)[:HOT_SPOT_NUCLEI]
        for left, top in _likely_hot_spots(xy, stained)
    )
    return 100 * max(int(stained[rows].sum()) for rows in nearest) / HOT_SPOT_NUCLEI


def _likely_hot_spots(xy: Array, stained: Array) -> Array:
    """The cells of a grid around which the smallest square that holds enough nuclei is the most stained."""
    side = int(np.sqrt(_CELLS_PER_HOT_SPOT * len(xy) / HOT_SPOT_NUCLEI)) + 8
    corner, cell_px = xy.min(axis=0), (np.ptp(xy, axis=0).max() + 1) / side
    cells = np.minimum(((xy - corner) / cell_px).astype(np.intp), side - 1) @ np.array([side, 1])
    counts = np.stack([np.bincount(of, minlength=side**2).reshape(side, side) for of in (cells, cells[stained])])
    sums = np.pad(counts.cumsum(axis=1).cumsum(axis=2), ((0, 0), (1, 0), (1, 0)))

    places = np.argwhere(counts[0])
    shares = np.zeros(len(places))
    waiting, reach = np.arange(len(places)), 0
    while len(waiting):
        left, top = np.maximum(places[waiting] - reach, 0).T
        right, bottom = np.minimum(places[waiting] + reach + 1, side).T
        total, brown = sums[:, right, bottom] - sums[:, left, bottom] - sums[:, right, top] + sums[:, left, top]
        shares[waiting] = brown / total
        waiting, reach = waiting[total < HOT_SPOT_NUCLEI], reach + 1
    centres: Array = corner + (places[np.argsort(-shares, kind="stable")[:_HOT_SPOT_FINALISTS]] + 0.5) * cell_px
    return centres.astype(xy.dtype)
