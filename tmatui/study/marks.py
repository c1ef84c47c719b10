"""Which labels and areas belong to an image, and what they say of its segments."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.segments import Segments
from tmatui.store.records import SETTLED, Area, Image, Label
from tmatui.store.store import Store
from tmatui.study.areas import bottom_first, touches
from tmatui.study.layout import Layout
from tmatui.tasks.task import BACKGROUND, NUCLEI, NUCLEUS, UNSURE, Task

_LABEL_FIELDS = [field.name for field in fields(Label)]


@dataclass(frozen=True, slots=True)
class ImageLabel(Label):
    """A label, with the name of the image that it lies in; "" between the cores of a slide."""

    image: str = ""

    @classmethod
    def of(cls, label: Label, image: str) -> Self:
        return cls(**{name: getattr(label, name) for name in _LABEL_FIELDS}, image=image)


@dataclass(frozen=True, slots=True)
class Marks:
    """Of one image."""

    labels: tuple[Label, ...] = ()
    areas: tuple[Area, ...] = ()


NO_MARKS = Marks()


@dataclass(frozen=True, slots=True)
class Held:
    """A label that holds, and the row of its segment; -1 where the method found none.

    Its stain call may be another reader's, where its own reader made none.
    """

    label: Label
    row: int


class MarkIndex:
    """Keeps handing out the same `Marks` object until an image's marks change."""

    def __init__(self, store: Store, layout: Callable[[], Layout]) -> None:
        self._store, self._layout = store, layout
        self._files: dict[str, tuple[object, dict[str, Marks]]] = {}
        self._owners: tuple[Layout | None, dict[tuple[str, float, float], str]] = (None, {})

    def of(self, image: Image) -> Marks:
        if image.file not in self._store.contents.file_revisions:
            return NO_MARKS
        layout = self._layout()
        revision = (layout.revision, self._store.contents.file_revisions[image.file])
        seen, marks = self._files.get(image.file, (None, {}))
        if seen != revision:
            fresh = self._sort(layout, image.file)
            marks = {name: marks[name] if marks.get(name) == new else new for name, new in fresh.items()}
            self._files[image.file] = revision, marks
        return marks.get(image.name, NO_MARKS)

    def owner(self, label: Label) -> str:
        layout = self._layout()
        if self._owners[0] is not layout:
            self._owners = layout, {}
        owners, point = self._owners[1], (label.file, label.x, label.y)
        if point not in owners:
            image = layout.image_at(*point)
            owners[point] = image.name if image else ""
        return owners[point]

    def _sort(self, layout: Layout, file: str) -> dict[str, Marks]:
        marks = self._store.marks(file)
        areas = bottom_first(mark for mark in marks if isinstance(mark, Area))
        labels = defaultdict(list)
        for mark in marks:
            if isinstance(mark, Label):
                labels[self.owner(mark)].append(mark)
        return {
            image.name: Marks(tuple(labels[image.name]), tuple(area for area in areas if touches(area, image)))
            for image in layout.images_of_file.get(file, ())
        }


def hold(
    labels: Sequence[Label], segments: Segments, task: Task, radius_px: float, readers: Sequence[str]
) -> list[Held]:
    """Give each label its segment, one to one, and drop those that another reader's label outranks."""
    readings = defaultdict(list)
    for label in labels:
        if label.task == task.name:
            rank = readers.index(label.reader) if label.reader in readers else len(readers)
            order = (False, -label.time) if label.source == SETTLED else (label.label == UNSURE, rank)
            readings[*order, label.reader].append(label)
    held: list[Held] = []
    for _, reading in sorted(readings.items()):
        reading.sort(key=lambda label: label.key)
        placed = list(map(Held, reading, _rows(reading, segments, task, radius_px).tolist()))
        held = _merged(held, placed, radius_px)
    return held


def own_candidates(labels: Sequence[Label], reader: str, task: Task, x: float, y: float) -> list[Label]:
    """The reader's labels that may be of the same thing as a point. Whoever marked both points meant two things."""
    readings = defaultdict(set)
    for label in labels:
        if label.task == task.name:
            readings[label.reader, label.source == SETTLED].add((label.x, label.y))
    apart = {point for points in readings.values() if (x, y) in points for point in points} - {(x, y)}
    return [one for one in labels if (one.task, one.reader) == (task.name, reader) and (one.x, one.y) not in apart]


def labels_on(labels: Sequence[Label], x: float, y: float, segments: Segments, radius_px: float) -> list[Label]:
    """Those on the segment that holds a point, or close to it where either has no segment; nearest first."""
    own_row, *rows = segments.locate(np.vstack([(x, y), points_of(labels)]))
    distances = {label: math.hypot(label.x - x, label.y - y) for label in labels}
    same = [
        label
        for label, row in zip(labels, rows, strict=True)
        if row == own_row >= 0 or (min(row, own_row) < 0 and distances[label] < radius_px / 2)
    ]
    return sorted(same, key=lambda label: (distances[label], label.key))


def points_of(labels: Sequence[Label]) -> Array:
    return np.array([(label.x, label.y) for label in labels]).reshape(-1, 2)


def is_nucleus(label: Label) -> bool:
    return label.task == NUCLEI.name and label.label not in (BACKGROUND, UNSURE)


def _rows(labels: Sequence[Label], segments: Segments, task: Task, radius_px: float) -> Array:
    """One reader's labels: two in one superpixel are two nuclei, and the nearer one keeps it."""
    points = points_of(labels)
    rows = segments.locate(points)
    found = np.flatnonzero(rows >= 0)
    distance = np.hypot(*(points[found] - segments.xy[rows[found]]).T)
    # A nucleus has a better claim than a note that the rest of its superpixel is background.
    found = found[np.lexsort((distance, [labels[index].label == BACKGROUND for index in found.tolist()]))]
    rows[np.delete(found, np.unique(rows[found], return_index=True)[1])] = -1
    if task is NUCLEI and len(segments):
        # A point just outside an outline means that nucleus, not a second one.
        for index in np.flatnonzero(rows < 0).tolist():
            away = np.hypot(*(segments.xy - points[index]).T)
            away[rows[rows >= 0]] = np.inf
            if is_nucleus(labels[index]) and away.min() <= radius_px:
                rows[index] = away.argmin()
    return rows


def _merged(held: list[Held], placed: list[Held], radius_px: float) -> list[Held]:
    """`held`, with what a reading of lower rank adds to it."""
    if not held:
        return placed
    rows, points, merged = np.array([one.row for one in held]), points_of([one.label for one in held]), list(held)
    for one in placed:
        distances = np.hypot(*(points - (one.label.x, one.label.y)).T)
        near = distances <= radius_px
        same = near if one.row < 0 else (rows == one.row) | (near & (rows < 0))
        if not same.any():
            merged.append(one)
        elif one.row == rows[first := np.where(same, distances, np.inf).argmin()]:
            merged[first] = Held(_completed(merged[first].label, one.label), one.row)
    return merged


def _completed(first: Label, second: Label) -> Label:
    """A reader who gave no class, or no stain call, does not disagree with one who did."""
    if first.source == SETTLED or not (is_nucleus(first) and is_nucleus(second)):
        return first
    classed = second if first.label == NUCLEUS != second.label else first
    return replace(classed, stained=second.stained if first.stained is None else first.stained)
