"""The pieces that an image is cut into: superpixels or patches."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from tmatui.arrays import Array


@dataclass(frozen=True, slots=True)
class Segments:
    """A row for each segment. Pixel (0, 0) has its centre at x = y = 0."""

    xy: Array
    """(n, 2) float32: the centre."""
    rays: Array
    """(n, k) float16: pixels from the centre to the outline, at k even angles from +x towards +y."""
    features: Array
    """(n, d), in whatever type and scale the method's own learner expects."""
    dab: Array
    """(n,) float32: DAB optical density."""
    prior: Array
    """(n,) float32: before any label, the chance that the segment is not background."""

    def __len__(self) -> int:
        return len(self.xy)

    def __getitem__(self, rows: Array | slice | list[int]) -> Self:
        return type(self)(**{name: column[rows] for name, column in self.columns().items()})

    def columns(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def placed(self, left: int, top: int, downsample: float) -> Self:
        """In the file's own pixels, for segments of a field read from (left, top) at `downsample`."""
        xy = (self.xy.astype(np.float64) + np.array([left, top]) + 0.5) * downsample - 0.5
        return replace(self, xy=xy.astype(np.float32), rays=(self.rays * downsample).astype(np.float16))

    def locate(self, points: Array) -> Array:
        """For each of the (m, 2) points, the row of the segment whose outline holds it, or -1."""
        rows = np.full(len(points), -1)
        if not len(self):
            return rows
        reach = float(self.rays.max())
        for index, point in enumerate(points):
            near = np.flatnonzero(np.abs(self.xy[:, 0] - point[0]) <= reach)
            offset = point - self.xy[near]
            depth = np.hypot(*offset.T) / _distance_to_outline(self.rays[near], offset)
            if len(near) and depth.min() <= 1:
                rows[index] = near[depth.argmin()]
        return rows


def outlines(xy: Array, rays: Array) -> Array:
    """The corners of each outline, (n, k, 2)."""
    angles = np.linspace(0, 2 * np.pi, rays.shape[1], endpoint=False)
    corners: Array = xy[:, None] + rays[..., None].astype(np.float32) * np.c_[np.cos(angles), np.sin(angles)]
    return corners


def _distance_to_outline(rays: Array, direction: Array) -> Array:
    """Where each direction meets the straight edge between the two rays on either side of it."""
    count = rays.shape[1]
    step = 2 * np.pi / count
    sector, turn = np.divmod(np.arctan2(direction[:, 1], direction[:, 0]), step)
    before, after = (
        np.maximum(rays[np.arange(len(rays)), (sector.astype(int) + side) % count].astype(float), 0.5)
        for side in (0, 1)
    )
    distance: Array = before * after * np.sin(step) / (before * np.sin(turn) + after * np.sin(step - turn))
    return distance
