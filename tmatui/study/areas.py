"""What drawn areas do to the points inside them."""

import math
from collections.abc import Iterable, Sequence

import lazy_loader
import numpy as np

from tmatui.arrays import Array
from tmatui.store.records import Area, Image
from tmatui.tasks.analysis import CORE_MARGIN

shapely = lazy_loader.load("shapely")  # most studies have no areas

AREA_KINDS = ("exclude", "include", "malignant", "benign")


def in_areas(areas: Sequence[Area], xy: Array) -> tuple[Array, Array]:
    """For each point, whether it is scored, and the class that an area gives it or ""."""
    scored = np.full(len(xy), not any(area.kind == "include" for area in areas))
    excluded = np.zeros(len(xy), bool)
    classes = np.full(len(xy), "", "U9")
    for area in areas:
        inside = shapely.contains_xy(_polygon(area), xy[:, 0], xy[:, 1])
        if area.kind == "include":
            scored |= inside
        elif area.kind == "exclude":
            excluded |= inside
        else:
            classes[inside] = area.kind
    return scored & ~excluded, classes


def bottom_first(areas: Iterable[Area]) -> list[Area]:
    """Later areas lie on top; of those that came together, as in an import, the smaller ones."""
    return sorted(areas, key=lambda area: (area.time, -shapely.area(_polygon(area)), area.key))


def touches(area: Area, image: Image) -> bool:
    """Whether an area of a slide concerns this core: "score only inside" leaves the other cores alone."""
    if image.circle is None:
        return True
    x, y, radius = image.circle
    # Nuclei are counted in the margin too, but a neighbour's "include" that grazes it must not empty the core.
    if area.kind != "include":
        radius *= CORE_MARGIN
    corners = np.array(area.rings[0])
    nearest = np.clip((x, y), corners.min(axis=0), corners.max(axis=0))
    return math.dist(nearest, (x, y)) <= radius and shapely.dwithin(_polygon(area), shapely.Point(x, y), radius)


def _polygon(area: Area) -> object:
    return shapely.make_valid(shapely.Polygon(area.rings[0], area.rings[1:]))
