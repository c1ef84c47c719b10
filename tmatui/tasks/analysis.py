"""One image from pixels to segments, in tiles where it is large."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Self

import numpy as np

from tmatui.arrays import Array, Triple
from tmatui.imaging.field import Calibration, Field
from tmatui.imaging.picture import Box, Picture
from tmatui.imaging.quality import H_DAB, Quality, assess
from tmatui.imaging.segments import Segments
from tmatui.imaging.tissue import as_glass
from tmatui.nuclei.grading import dab_at
from tmatui.patterns.guard import brown_sums, is_mostly_not_nuclear
from tmatui.tasks.method import ALIGNMENT_PX, MARGIN_PX, Method
from tmatui.tasks.task import NUCLEI, TASKS

ANALYSIS_VERSION = 1
"""Raise it when reading or assessing an image changes, so that cached analyses are made again."""
TILE_PX = 40 * ALIGNMENT_PX
_STRIDE_PX = 16
CORE_MARGIN = 1.15
"""A core's image reaches this many radii from its centre, as no core is quite round."""

Circle = tuple[float, float, float]


@dataclass(frozen=True, slots=True)
class Recipe:
    """All that an analysis depends on, beside the pixels."""

    task: str
    method_name: str
    calibration: Calibration
    box: Box
    core: Circle | None = None
    neighbours: tuple[Circle, ...] = ()
    """The cores that may have a better claim to a point of the box."""

    @property
    def method(self) -> Method:
        return TASKS[self.task].method(self.method_name)

    @property
    def downsample(self) -> float:
        return self.method.downsample(self.calibration)


@dataclass(frozen=True, slots=True, eq=False)
class Analysis:
    segments: Segments
    quality: Quality
    not_nuclear: bool
    """Whether the brown lies mostly outside the nuclei. Measured for the nuclei task only."""

    @property
    def has_dab(self) -> bool:
        return self.quality.staining == H_DAB

    @property
    def size_bytes(self) -> int:
        return sum(column.nbytes for column in self.segments.columns().values())

    def arrays(self) -> dict[str, Array]:
        quality = np.array(json.dumps(asdict(self.quality)))
        return self.segments.columns() | {"quality": quality, "not_nuclear": np.array(self.not_nuclear)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        columns = dict(arrays)
        quality, not_nuclear = json.loads(str(columns.pop("quality"))), bool(columns.pop("not_nuclear"))
        return cls(Segments(**columns), Quality(**quality | {"white": tuple(quality["white"])}), not_nuclear)


def analyse(picture: Picture, recipe: Recipe, tile_px: int = TILE_PX) -> Analysis:
    """The segments of the recipe's box, in the file's own pixels. They do not depend on `tile_px`."""
    quality = assess(picture, recipe.box, recipe.calibration.radius_px, recipe.core)
    parts, brown = [], []
    for tile, surroundings in _tiles(_shrunk(recipe.box, recipe.downsample), tile_px):
        field = read_field(picture, recipe, quality.white, surroundings)
        segments, is_own = recipe.method.analyse(field), partial(_is_own, recipe, tile, surroundings)
        parts.append(segments[is_own(segments.xy)].placed(surroundings.x, surroundings.y, recipe.downsample))
        if recipe.task == NUCLEI.name and quality.staining == H_DAB:
            brown.append(brown_sums(field, segments if recipe.method_name == "learned" else None, is_own))
    segments = Segments.join(parts)
    not_nuclear = bool(brown) and is_mostly_not_nuclear(np.sum(brown, axis=0))
    return Analysis(segments[np.lexsort(segments.xy.T.round(1))], quality, not_nuclear)


def analyse_part(picture: Picture, recipe: Recipe, white: Triple, box: Box) -> Segments:
    """A quick look at a box of the file, in one field. Segments near its edges are not to be relied on."""
    whole, part = _shrunk(recipe.box, recipe.downsample), _shrunk(box, recipe.downsample)
    # On the grid of the whole image's analysis, so that a network's strides meet the same pixels.
    left, top = (part.x - whole.x) % _STRIDE_PX, (part.y - whole.y) % _STRIDE_PX
    part = _within(whole, Box(part.x - left, part.y - top, part.width + left, part.height + top), 0)
    segments = recipe.method.analyse(read_field(picture, recipe, white, part)).placed(part.x, part.y, recipe.downsample)
    return segments[_in_image(segments.xy, recipe)]


def measure_dab(picture: Picture, recipe: Recipe, white: Triple, x: float, y: float) -> float:
    """The DAB optical density of a nucleus at a point of the file."""
    centre = (np.array([x, y]) + 0.5) / recipe.downsample - 0.5
    whole, reach = (
        _shrunk(recipe.box, recipe.downsample),
        math.ceil(6 * recipe.calibration.radius_px / recipe.downsample),
    )
    around = _within(whole, Box(round(centre[0]), round(centre[1]), 1, 1), reach)
    return float(dab_at(read_field(picture, recipe, white, around), centre[None] - (around.x, around.y))[0])


def read_field(picture: Picture, recipe: Recipe, white: Triple, box: Box) -> Field:
    """`box` is on the grid of the picture shrunk by the recipe's downsample."""
    rgb = as_glass(picture.read(box, recipe.downsample), white)
    return Field(rgb, white, recipe.calibration.stains, recipe.calibration.radius_px / recipe.downsample)


def depth_in(core: Circle, x: Array | float, y: Array | float) -> Array:
    """The distance from a core's centre, in radii."""
    return np.asarray(np.hypot(x - core[0], y - core[1]) / core[2])


def _shrunk(box: Box, downsample: float) -> Box:
    """Without the last part-pixel, which would be blended with what lies outside."""
    left, top = int(box.x / downsample), int(box.y / downsample)
    right, bottom = int((box.x + box.width) / downsample), int((box.y + box.height) / downsample)
    return Box(left, top, max(right - left, 1), max(bottom - top, 1))


def _tiles(whole: Box, tile_px: int) -> Iterator[tuple[Box, Box]]:
    """Each tile, and the tile with its margin."""
    step_x, step_y = (side if side <= tile_px * 1.25 else tile_px for side in (whole.width, whole.height))
    for top in range(0, whole.height, step_y):
        for left in range(0, whole.width, step_x):
            tile = _within(whole, Box(whole.x + left, whole.y + top, step_x, step_y), 0)
            yield tile, _within(whole, tile, MARGIN_PX)


def _within(whole: Box, box: Box, margin: int) -> Box:
    left, top = max(whole.x, box.x - margin), max(whole.y, box.y - margin)
    right = min(whole.x + whole.width, box.x + box.width + margin)
    bottom = min(whole.y + whole.height, box.y + box.height + margin)
    return Box(left, top, right - left, bottom - top)


def _is_own(recipe: Recipe, tile: Box, surroundings: Box, xy: Array) -> Array:
    """Which points, in pixels of the tile's surroundings, lie both in the tile and in the image."""
    from_corner = xy + np.array([surroundings.x, surroundings.y]) + 0.5
    x, y = from_corner[:, 0] - tile.x, from_corner[:, 1] - tile.y
    in_tile = (x >= 0) & (x < tile.width) & (y >= 0) & (y < tile.height)
    return np.asarray(in_tile & _in_image(from_corner * recipe.downsample - 0.5, recipe))


def _in_image(xy: Array, recipe: Recipe) -> Array:
    if recipe.core is None:
        return np.ones(len(xy), bool)
    limit = np.min([np.full(len(xy), CORE_MARGIN), *(depth_in(core, *xy.T) for core in recipe.neighbours)], axis=0)
    return np.asarray(depth_in(recipe.core, *xy.T) <= limit)
