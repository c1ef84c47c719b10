"""From what an importer found, in the file's own words, to the study's records."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from tmatui.errors import TmatuiError
from tmatui.exchange.classes import AREA_KINDS, PATCH_CLASSES, POINT_CLASSES, SKIP, Remapping, unknown_classes
from tmatui.exchange.found import Found, ImageFacts, Mark, Point, Region
from tmatui.exchange.tma_map import TmaMap
from tmatui.patterns.patches import PATCH_PX
from tmatui.store.records import Area, Image, Label
from tmatui.study.cases import better_orientation, grid_shape, mapped_cores, with_case
from tmatui.study.image_names import ImageNames, Target
from tmatui.study.labelling import SETTLED
from tmatui.study.layout import Layout, box_of
from tmatui.tasks.task import BACKGROUND, NUCLEI, PATTERNS, TASKS, UNSURE

M = TypeVar("M", bound=Mark)
T = TypeVar("T", bound=Mark | ImageFacts)

UNDATED = -1.0
"""The time of a mark whose file gives none, until it is merged."""


@dataclass(frozen=True, slots=True)
class ImportOptions:
    """What a file may leave open."""

    image: str | None = None
    reader: str | None = None
    remap: Mapping[str, str] = field(default_factory=dict)
    units: str | None = None
    """Of a table's coordinates: "px" or "um"."""
    flip: str | None = None
    """Of a TMA map, before it is rotated: "horizontal" or "vertical"."""
    rotate: int = 0
    """Of a TMA map: degrees clockwise."""


@dataclass(slots=True)
class Incoming:
    """One file's records, before they are compared with the study's."""

    marks: list[Label | Area] = field(default_factory=list)
    details: dict[str, dict[str, object]] = field(default_factory=dict)
    """For each image that the file speaks of, new values for fields of its record."""
    left_out: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)


class Translator:
    def __init__(self, layout: Layout, options: ImportOptions) -> None:
        self._layout, self._options, self._names = layout, options, ImageNames(layout)
        self.remapping = Remapping(options.remap)
        self._spellings: dict[str, str] = {}
        self._chosen = self._names.find(options.image, "--image") if options.image else None
        if options.image and not self._chosen:
            raise TmatuiError(f"--image: the study has no image named {options.image!r}")

    def incoming(self, path: Path, parts: Sequence[Found]) -> Incoming:
        incoming = Incoming()
        for found in parts:
            incoming.left_out += found.left_out
            self._add_labels(incoming, path, found)
            self._add_areas(incoming, path, found.regions)
            self._add_facts(incoming, path, found.facts)
        self._add_maps(incoming, path, [found.tma_map for found in parts if found.tma_map])
        self._spell_cases_alike(incoming, path)
        return incoming

    def _add_labels(self, incoming: Incoming, path: Path, found: Found) -> None:
        points = self._meanings(incoming, self._targets(incoming, path, found.points))
        if not points:
            return
        units = found.units or self._options.units or ("px" if found.units == "" else None)
        if units is None:
            raise TmatuiError(
                f"{path}: ImageJ does not say if these are pixels or microns: give --units px or --units um"
            )
        unstated = PATTERNS if _are_patches([(point, name) for point, _, name, _ in points]) else NUCLEI
        classes = {NUCLEI.name: POINT_CLASSES, PATTERNS.name: PATCH_CLASSES}
        for point, target, name, stained in points:
            task = point.task or unstated.name
            if task not in TASKS:
                raise TmatuiError(f"{point.where}: the task {task!r} is not one of {', '.join(TASKS)}")
            if name not in classes[task]:
                unknown = dict.fromkeys(other.names[0] for other, _, meant, _ in points if meant not in classes[task])
                raise unknown_classes(point.where, list(unknown), classes[task])
            x, y = self._position(point, target, units, is_corner=task == PATTERNS.name and not point.task)
            call = point.stained if stained is None else stained
            call = call if task == NUCLEI.name and name not in (BACKGROUND, UNSURE) else None
            source = point.source if point.source in ("single", "bulk", SETTLED) else "import"
            incoming.marks.append(Label(target.file.name, x, y, name, task, call, point.reader, _time(point), source))

    def _position(self, point: Point, target: Target, units: str, *, is_corner: bool) -> tuple[float, float]:
        x, y, file = point.x, point.y, target.file
        if units == "um":
            mpp = self._layout.batches[file.batch].mpp
            if mpp is None:
                raise TmatuiError(f"{point.where}: is in microns, but {file.name} has no pixel size: add it with --mpp")
            x, y = round(x / mpp, 2), round(y / mpp, 2)
        if is_corner:
            image = target.core or self._layout.images_of_file[file.name][0]
            to_centre = (PATCH_PX * self._layout.recipe(image, PATTERNS).downsample - 1) / 2
            x, y = x + to_centre, y + to_centre
        box = box_of(target.core or Image(file.name, file.name), file.width, file.height)
        if not (box.x - 0.5 <= x < box.x + box.width and box.y - 0.5 <= y < box.y + box.height):
            raise TmatuiError(
                f"{point.where}: the point ({x:g}, {y:g}) is outside {target.name}, which spans "
                f"x {box.x} to {box.x + box.width - 1} and y {box.y} to {box.y + box.height - 1}"
            )
        return x, y

    def _add_areas(self, incoming: Incoming, path: Path, regions: Sequence[Region]) -> None:
        meanings = self._meanings(incoming, self._targets(incoming, path, regions))
        if unknown := {region.names[0]: region.where for region, _, kind, _ in meanings if kind not in AREA_KINDS}:
            raise unknown_classes(next(iter(unknown.values())), list(unknown), AREA_KINDS)
        for region, target, kind, _ in meanings:
            file, (xs, ys) = target.file, zip(*region.rings[0], strict=True)
            is_sane = all(abs(value) < 1e9 for ring in region.rings for corner in ring for value in corner)
            if not (is_sane and max(xs) >= 0 and max(ys) >= 0 and min(xs) <= file.width and min(ys) <= file.height):
                raise TmatuiError(f"{region.where}: the area is outside {file.name} ({file.width} x {file.height} px)")
            incoming.marks.append(Area(file.name, kind, region.rings, region.reader, _time(region)))

    def _add_facts(self, incoming: Incoming, path: Path, facts: Sequence[ImageFacts]) -> None:
        for fact, target in self._targets(incoming, path, facts):
            image = target.core or self._layout.images.get(target.name)
            if fact.centre:  # a whole image is one core, and takes no case from a file of several
                image = self._layout.image_at(target.file.name, *fact.centre)
                if image is None or (image.circle is None and len(facts) > 1):
                    incoming.left_out["cores that the study does not have"] += 1
                    continue
            if image is None:
                raise TmatuiError(f"{fact.where}: {target.name} is a slide; name a core, as in {target.name}/A1")
            details = {} if fact.case is None else self._case_details(image, fact.case)
            details |= {"control": fact.control} if fact.control is not None else {}
            details |= {"by_eye_percent": fact.by_eye_percent} if fact.by_eye_percent is not None else {}
            if incoming.details.setdefault(image.name, details) != details:
                raise TmatuiError(f"{fact.where}: {image.name} is listed again, with other values")

    def _add_maps(self, incoming: Incoming, path: Path, maps: Sequence[TmaMap]) -> None:
        if not maps:
            return
        options = self._options
        maps = [(one.flipped(options.flip) if options.flip else one).rotated(options.rotate) for one in maps]
        placed = self._slides_of(path, maps)
        incoming.left_out["other sheets"] += len(maps) - len(placed)
        for slide, tma_map in placed.items():
            for core in mapped_cores(self._layout, slide, tma_map):
                incoming.details[core.name] = self._case_details(core, core.case)
            if how := better_orientation(self._layout, slide, tma_map):
                incoming.warnings.append(
                    f"{tma_map.source}: the map is blank where {slide} has tissue, and would not be if it were {how}. "
                    "Check its orientation"
                )

    def _slides_of(self, path: Path, maps: Sequence[TmaMap]) -> dict[str, TmaMap]:
        """A map's slide is given by --image, the sheet's name or the file's name, or is the only one."""
        shapes = {file: shape for file in self._layout.files if (shape := grid_shape(self._layout, file))}
        by_title = {named.name: one for one in maps if (named := self._names.find(one.title, one.source))}
        by_title = {slide: one for slide, one in by_title.items() if slide in shapes}
        if by_title and not self._chosen:
            return by_title
        target = self._chosen or self._by_stem(path)
        if target is None and len(shapes) != 1:
            cause = (
                "say with --image which slide it is for" if shapes else "the study has no slide with a grid of cores"
            )
            raise TmatuiError(
                f"{path}: has no columns headed x and y, or image and case. As a TMA map it has "
                f"{maps[0].shape[0]} x {maps[0].shape[1]} positions, but {cause}"
            )
        slide = target.file.name if target else next(iter(shapes))
        fitting = [one for one in maps if slide in shapes and one.fitted(shapes[slide])]
        if len(fitting) > 1 and slide not in by_title:
            raise TmatuiError(f"{path}: several sheets fit {slide}: name each sheet after its slide")
        return {slide: by_title.get(slide) or (fitting or maps)[0]}

    def _spell_cases_alike(self, incoming: Incoming, path: Path) -> None:
        """`p-12` on one slide and `P-12` on another are one patient."""
        kept = (image.case for image in self._layout.images.values() if image.name not in incoming.details)
        self._spellings = {case.casefold(): case for case in kept} | self._spellings
        for details in incoming.details.values():
            case = str(details.get("case", ""))
            if (known := self._spellings.setdefault(case.casefold(), case)) != case:
                details["case"] = known
                incoming.warnings.append(f"{path}: {case!r} is taken to be the case {known!r}")

    def _case_details(self, image: Image, case: str) -> dict[str, object]:
        renamed = self.remapping.renamed(case) if case else None
        if renamed is not None and renamed.lower() == "control":
            return {"case": case, "control": True}
        mapped = with_case(image, case if renamed is None else "" if renamed == SKIP else renamed)
        return {"case": mapped.case, "control": mapped.control}

    def _targets(self, incoming: Incoming, path: Path, items: Sequence[T]) -> list[tuple[T, Target]]:
        """--image replaces the one image that a file names, and picks one where it names several."""
        wheres = {item.image: item.where for item in reversed(items)}
        is_list = any(isinstance(item, ImageFacts) and not item.centre for item in items)
        if self._chosen and len(wheres) == 1 and not is_list:
            return [(item, self._chosen) for item in items]
        targets = {name: self._target(path, name, where, is_list) for name, where in reversed(wheres.items())}
        kept = [(item, target) for item in items if (target := targets[item.image])]
        incoming.left_out["rows for other images"] += len(items) - len(kept)
        return kept

    def _target(self, path: Path, name: str, where: str, is_list: bool) -> Target | None:
        chosen = self._chosen
        if chosen and name:
            named = self._names.find(name, where) if not is_list else None
            named = named or self._names.find(f"{chosen.file.name}/{name}", where) or self._names.find(name, where)
            return named if named and chosen.name in (named.name, named.file.name) else None
        target = self._names.find(name, where) if name else chosen or self._by_stem(path)
        if target is None and name:
            raise TmatuiError(f"{where}: the study has no image named {name!r}. Add it, or give the image with --image")
        if target is None:
            raise TmatuiError(f"{where}: names no image, and none is called {path.stem!r}. Give it with --image")
        return target

    def _by_stem(self, path: Path) -> Target | None:
        return self._names.find(str(path.with_suffix("")).removesuffix("-points"), str(path))

    def _meanings(
        self, incoming: Incoming, marks: Iterable[tuple[M, Target]]
    ) -> list[tuple[M, Target, str, bool | None]]:
        known: dict[tuple[str, ...], tuple[str, bool | None]] = {}
        meanings = []
        for mark, target in marks:
            name, stained = known.get(mark.names) or known.setdefault(mark.names, self.remapping.meaning(mark.names))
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
