"""Rows and columns for points that lie on a rotated, sheared, warped and gappy lattice.

Nothing is fitted to the whole array but its two steps. A point's place follows from its neighbours',
because sections stretch and arrays are punched by hand. Axis 0 counts columns and axis 1 rows.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tmatui.arrays import Array

DOUBTFUL_STEPS = 0.3
"""How far from where its neighbours put it a core's row or column is in doubt."""
_AISLE_STEPS = 1.3
AXES = ("column", "row")


@dataclass(frozen=True, slots=True)
class Lattice:
    steps: Array
    """(2, 2): the way to the next column, and to the next row."""
    points: Array
    """(n, 2), in steps."""
    places: Array
    """(n, 2) int: each point's column and row."""

    def offsets(self, axis: int) -> Array:
        """Where each line lies along `axis`, in steps from the first; lines without a point included."""
        lines = np.unique(self.places[:, axis])
        gaps = [self._across(axis, *pair)[axis] for pair in pairwise(lines)]
        return np.asarray(np.interp(np.arange(lines[-1] + 1), lines, np.cumsum([0, *gaps])))

    def _across(self, axis: int, line: int, next_line: int) -> Array:
        """The way from one line to another, as the median over those of their points that face each other."""
        first, second = (np.flatnonzero(self.places[:, axis] == it) for it in (line, next_line))
        apart = self.places[second][None] - self.places[first][:, None]
        ways = self.points[second][None] - self.points[first][:, None]
        ways[..., 1 - axis] -= apart[..., 1 - axis]
        sideways = np.abs(apart[..., 1 - axis])
        return np.asarray(np.median(ways[sideways == sideways.min()], axis=0))

    def expected(self, places: Array, *, leave_out_own: bool = False) -> Array:
        """Where the points around each of the (m, 2) places put it, in steps."""
        offsets = [self.offsets(axis) for axis in (0, 1)]
        wanted, known = (np.c_[offsets[0][it[:, 0]], offsets[1][it[:, 1]]] for it in (places, self.places))
        ways = wanted[:, None] - known[None]
        weights = _weights(ways)
        if leave_out_own:
            weights[~ways.any(axis=2)] *= 1e-12
        return np.asarray((weights * (self.points + ways)).sum(axis=1) / weights.sum(axis=1))

    def doubts(self) -> list[str]:
        """For each point, why its row or column is uncertain, or nothing."""
        reasons = np.full(len(self.points), "", object)
        strays = np.abs(self.points - self.expected(self.places, leave_out_own=True)) > DOUBTFUL_STEPS
        for axis, name in enumerate(AXES):
            lines = self.places[:, axis]
            counts = np.bincount(lines)
            if len(lines) > 4 * len(counts):
                outermost = (lines == 0) | (lines == lines.max())
                reasons[outermost & (counts[lines] == 1)] = f"alone in its {name}: it may be an orientation core"
            filled = np.flatnonzero(counts).tolist()
            for line, next_line in pairwise(filled):
                way = self._across(axis, line, next_line)
                beyond = lines > line
                smaller_side = beyond if beyond.mean() <= 0.5 else ~beyond
                if way[axis] < 1 - DOUBTFUL_STEPS:
                    reasons[(lines == line) | (lines == next_line)] = f"two {name}s here may be one"
                if abs(way[1 - axis]) > DOUBTFUL_STEPS:
                    reasons[smaller_side] = f"the {AXES[1 - axis]}s of its block do not line up with the rest"
        for axis, name in enumerate(AXES):
            reasons[strays[:, axis] | self._out_of_line(axis)] = f"lies between two {name}s"
        return list(reasons)

    def _out_of_line(self, axis: int) -> Array:
        """Points that agree with neither of the two nearest in their line, as when a few have drifted together."""
        apart = np.abs(self.places[:, None] - self.places[None])
        along = np.where((apart[..., axis] == 0) & (apart[..., 1 - axis] > 0), apart[..., 1 - axis], np.inf)
        nearest = np.argsort(along, axis=1)[:, :2]
        offsets = np.abs(self.points[nearest, axis] - self.points[:, None, axis])
        offsets[np.isinf(np.take_along_axis(along, nearest, axis=1))] = np.inf
        return np.asarray(np.isfinite(offsets[:, 0]) & (offsets.min(axis=1) > 1.25 * DOUBTFUL_STEPS))


def fit_lattice(xy: Array) -> tuple[Lattice, Array]:
    """The lattice of the (n, 2) points, and the indices of those on it. The rest stand apart or lost a place."""
    steps = _steps(xy)
    points = xy @ np.linalg.inv(steps)
    places, misfit = _grow(points)
    by_misfit = np.argsort(misfit, kind="stable")
    kept = np.sort(by_misfit[np.unique(places[by_misfit], axis=0, return_index=True)[1]])
    for axis in (0, 1, 0):
        kept = kept[_in_body(Lattice(steps, points[kept], places[kept] - places[kept].min(axis=0)), axis)]
    lattice = Lattice(steps, points[kept], places[kept] - places[kept].min(axis=0))
    return Lattice(steps, lattice.points, np.c_[_without_aisles(lattice, 0), _without_aisles(lattice, 1)]), kept


def _steps(xy: Array) -> Array:
    """The two shortest ways that lead from many points to another."""
    if len(xy) < 2:
        return np.eye(2)
    ways = xy[:, None] - xy[None]
    lengths = np.hypot(*ways.T)
    np.fill_diagonal(lengths, np.inf)
    spacing = np.median(lengths.min(axis=1))
    ways = ways[lengths < 2.6 * spacing]
    modes = ways[:: max(1, len(ways) // 400)]
    for _ in range(6):
        nearness = np.exp(-np.square(modes[:, None] - ways[None]).sum(axis=2) / (2 * (0.15 * spacing) ** 2))
        modes = nearness @ ways / nearness.sum(axis=1, keepdims=True)
    support = nearness.sum(axis=1)
    first = _shortest_common(modes, support)
    crossing = np.abs(modes @ first) < 0.6 * np.hypot(*modes.T) * np.hypot(*first)
    second = _shortest_common(modes[crossing], support[crossing]) if crossing.any() else first[::-1] * (-1, 1)
    steps = np.array(sorted((first, second), key=lambda step: abs(step[1]) / np.hypot(*step)))
    return np.asarray(steps * np.sign(np.diag(steps))[:, None])


def _shortest_common(modes: Array, support: Array) -> Array:
    lengths = np.hypot(*modes.T)
    short = lengths <= 1.15 * lengths[support >= 0.4 * support.max()].min()
    return np.asarray(modes[short][support[short].argmax()])


def _weights(ways: Array) -> Array:
    """How much a neighbour says of a point's column and of its row: most if it is in that very line."""
    squares = np.square(ways)
    return np.asarray((0.5 + 3 * squares + squares[..., ::-1]) ** -3)


def _grow(points: Array) -> tuple[Array, Array]:
    """Places the points one at a time, always the surest next, so that a stray one misleads few others.

    Also returns how far each was from the place that it was given.
    """
    ways = points[:, None] - points[None]
    weights = _weights(ways)
    regularity = (weights * np.cos(2 * np.pi * ways)).sum(axis=1).min(axis=1)
    places, misfit = np.zeros(points.shape, int), np.zeros(len(points))
    votes, total = np.zeros(points.shape), np.zeros(points.shape)
    waiting = np.ones(len(points), bool)
    index = int(regularity.argmax())
    for _ in range(len(points) - 1):
        waiting[index] = False
        votes += weights[:, index] * (places[index] + ways[:, index])
        total += weights[:, index]
        guesses = votes / total
        error = np.abs(guesses - np.rint(guesses))
        sureness = (total**0.25 * (0.55 - error) ** 2).min(axis=1)
        index = int(np.where(waiting, sureness, -1).argmax())
        places[index], misfit[index] = np.rint(guesses[index]), error[index].max()
    return places, misfit


def _in_body(lattice: Lattice, axis: int) -> Array:
    """Leaves out orientation cores: a few that stand beyond an aisle at either end of `axis`."""
    lines = lattice.places[:, axis]
    filled = np.unique(lines)
    blocks = np.cumsum(np.r_[0, np.diff(lattice.offsets(axis)[filled]) > _AISLE_STEPS])[np.searchsorted(filled, lines)]
    breadth = len(np.unique(lattice.places[:, 1 - axis]))
    is_block = [
        (blocks == block).mean() > 0.15 or len(np.unique(lattice.places[blocks == block, 1 - axis])) > 0.4 * breadth
        for block in range(blocks.max() + 1)
    ]
    body = np.flatnonzero(is_block) if any(is_block) else np.arange(len(is_block))
    return np.asarray((blocks >= body[0]) & (blocks <= body[-1]))


def _without_aisles(lattice: Lattice, axis: int) -> Array:
    """An empty line keeps its place only where it fits between its neighbours; other gaps are aisles."""
    lines = lattice.places[:, axis]
    filled = np.unique(lines)
    gaps = np.diff(lattice.offsets(axis)[filled])
    whole = np.where(np.abs(gaps - np.rint(gaps)) < 0.25, np.maximum(np.rint(gaps), 1), 1).astype(int)
    return np.asarray(np.cumsum(np.r_[0, whole])[np.searchsorted(filled, lines)])
