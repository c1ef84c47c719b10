"""From the points and regions that an importer found to labels and areas."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

from tmatui.errors import TmatuiError
from tmatui.exchange.classes import PATCH_CLASSES, POINT_CLASSES, SKIP, unknown_classes
from tmatui.exchange.found import Found, Mark, Point, Region
from tmatui.patterns.patches import PATCH_PX
from tmatui.store.records import SETTLED, Area, Image, Label
from tmatui.study.areas import AREA_KINDS
from tmatui.study.image_names import Target
from tmatui.study.layout import box_of
from tmatui.study.transfer.incoming import UNDATED, ImportContext, Incoming
from tmatui.tasks.task import BACKGROUND, NUCLEI, PATTERNS, TASKS, UNSURE

M = TypeVar("M", bound=Mark)


def add_labels(context: ImportContext, incoming: Incoming, found: Found) -> None:
    points = _meanings(context, incoming, context.targets(incoming, found.points))
    if not points:
        return
    units = found.units or context.options.units or ("px" if found.units == "" else None)
    if units is None:
        raise TmatuiError(
            f"{incoming.path}: ImageJ does not say if these are pixels or microns: give --units px or --units um"
        )
    unstated = PATTERNS if _are_patches([(point, name) for point, _, name, _ in points]) else NUCLEI
    classes = {NUCLEI.name: POINT_CLASSES, PATTERNS.name: PATCH_CLASSES}
    astray = 0
    for point, target, name, stained in points:
        task = point.task or unstated.name
        if task not in TASKS:
            raise TmatuiError(f"{point.where}: the task {task!r} is not one of {', '.join(TASKS)}")
        if name not in classes[task]:
            unknown = dict.fromkeys(other.names[0] for other, _, meant, _ in points if meant not in classes[task])
            raise unknown_classes(point.where, list(unknown), classes[task])
        x, y = _position(context, point, target, units, is_corner=task == PATTERNS.name and not point.task)
        call = point.stained if stained is None else stained
        call = call if task == NUCLEI.name and name not in (BACKGROUND, UNSURE) else None
        source = point.source if point.source in ("single", "bulk", SETTLED) else "import"
        incoming.marks.append(Label(target.file.name, x, y, name, task, call, point.reader, _time(point), source))
        owner = context.layout.image_at(target.file.name, x, y)
        astray += not (owner and owner.present)
    if astray:
        incoming.warnings.append(
            f"{incoming.path}: {astray} of its labels lie in no core. They are kept, and count once a core covers them"
        )


def _position(
    context: ImportContext, point: Point, target: Target, units: str, *, is_corner: bool
) -> tuple[float, float]:
    x, y, file = point.x, point.y, target.file
    if units == "um":
        mpp = context.mpp_of(file)
        if mpp is None:
            raise TmatuiError(f"{point.where}: is in microns, but {file.name} has no pixel size: add it with --mpp")
        x, y = round(x / mpp, 2), round(y / mpp, 2)
    if is_corner:
        image = target.core or context.layout.images_of_file[file.name][0]
        to_centre = (PATCH_PX * context.layout.recipe(image, PATTERNS).downsample - 1) / 2
        x, y = x + to_centre, y + to_centre
    box = box_of(target.core or Image(file.name, file.name), file.width, file.height)
    if not (box.x - 0.5 <= x < box.x + box.width and box.y - 0.5 <= y < box.y + box.height):
        raise TmatuiError(
            f"{point.where}: the point ({x:g}, {y:g}) is outside {target.name}, which spans "
            f"x {box.x} to {box.x + box.width - 1} and y {box.y} to {box.y + box.height - 1}"
        )
    return x, y


def add_areas(context: ImportContext, incoming: Incoming, regions: Sequence[Region]) -> None:
    meanings = _meanings(context, incoming, context.targets(incoming, regions))
    if unknown := {region.names[0]: region.where for region, _, kind, _ in meanings if kind not in AREA_KINDS}:
        raise unknown_classes(next(iter(unknown.values())), list(unknown), AREA_KINDS)
    for region, target, kind, _ in meanings:
        file, (xs, ys) = target.file, zip(*region.rings[0], strict=True)
        is_sane = all(abs(value) < 1e9 for ring in region.rings for corner in ring for value in corner)
        if not (is_sane and max(xs) >= 0 and max(ys) >= 0 and min(xs) <= file.width and min(ys) <= file.height):
            raise TmatuiError(f"{region.where}: the area is outside {file.name} ({file.width} x {file.height} px)")
        incoming.marks.append(Area(file.name, kind, region.rings, region.reader, _time(region)))


def _meanings(
    context: ImportContext, incoming: Incoming, marks: Iterable[tuple[M, Target]]
) -> list[tuple[M, Target, str, bool | None]]:
    known: dict[tuple[str, ...], tuple[str, bool | None]] = {}
    meanings = []
    for mark, target in marks:
        name, stained = known.get(mark.names) or known.setdefault(mark.names, context.remapping.meaning(mark.names))
        if name == SKIP:
            incoming.left_out[f"skipped class {mark.names[0]!r}"] += 1
        else:
            meanings.append((mark, target, name, stained))
    return meanings


def _are_patches(points: Sequence[tuple[Point, str]]) -> bool:
    """Both tasks have a background, so a table of nothing else is told by its corners on the patch grid."""
    unstated = [(point, name) for point, name in points if not point.task]
    on_grid = all(name == BACKGROUND and point.x % PATCH_PX == point.y % PATCH_PX == 0 for point, name in unstated)
    return on_grid or any(name in PATCH_CLASSES and name not in POINT_CLASSES for _, name in unstated)


def _time(mark: Mark) -> float:
    return mark.time if mark.time is not None and math.isfinite(mark.time) and 0 <= mark.time < 1e11 else UNDATED
