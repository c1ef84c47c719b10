"""Making labels and areas, and finding the earlier labels that a new one replaces."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from typing import NamedTuple

import numpy as np

from tmatui.errors import TmatuiError
from tmatui.store.records import SETTLED, Area, Image, Label
from tmatui.store.store import Store
from tmatui.study.analyses import Analyses
from tmatui.study.areas import AREA_KINDS
from tmatui.study.layout import Layout
from tmatui.study.marks import labels_on, own_candidates
from tmatui.study.settings import require_one_of
from tmatui.tasks.task import BACKGROUND, NUCLEI, NUCLEUS, UNSURE, Task


class Answer(NamedTuple):
    """What the reader says of a point, in the full-resolution pixels of the image's file."""

    image: str
    x: float
    y: float
    label: str
    stained: bool | None = None


@dataclass(frozen=True, slots=True)
class Labelling:
    store: Store
    layout: Callable[[], Layout]
    analyses: Analyses

    def changes(self, answers: Iterable[Answer], task: Task, source: str) -> tuple[list[Label], list[Label]]:
        """The labels to put in, and those to take out."""
        require_one_of("source", source, ("single", "bulk", "import", SETTLED))
        put, remove = [], []
        for answer in starmap(Answer, answers):
            label = self._label(answer, task, source)
            earlier = self.own_labels_at(answer.image, label.x, label.y, task)
            if any(old.source == SETTLED for old in earlier):
                label = replace(label, source=SETTLED)  # or it would not outrank the settlement that it changes
            put.append(label)
            remove += [old for old in earlier if (old.source == SETTLED) == (label.source == SETTLED)]
        return put, remove

    def own_labels_at(self, image_name: str, x: float, y: float, task: Task) -> list[Label]:
        """The reader's labels on the same nucleus or patch as a point, which must be open to change."""
        layout, image = self.layout(), self._owner(image_name, x, y)
        radius_px = layout.calibration(image).radius_px
        reach = radius_px if task is NUCLEI else 64 * math.sqrt(2) * layout.recipe(image, task).downsample
        around = [
            mark
            for mark in self.store.marks(image.file)
            if isinstance(mark, Label) and abs(mark.x - x) < reach and math.hypot(mark.x - x, mark.y - y) < reach
        ]
        near = own_candidates(around, self.store.reader, task, x, y)
        if all((label.x, label.y) == (x, y) for label in near):
            return near
        same = labels_on(near, x, y, self.analyses.get(image, task).segments, radius_px)
        if task is not NUCLEI:
            return same
        # Two labels in one superpixel are two nuclei: only the nearer one is meant, with its settlement.
        return list({label.source == SETTLED: label for label in reversed(same)}.values())

    def area(self, image_name: str, kind: str, corners: Sequence[tuple[float, float]]) -> Area:
        require_one_of("kind of area", kind, AREA_KINDS)
        image, xy = self._open_image(image_name), np.array(corners, float)
        if xy.shape[1:] != (2,) or len(xy) < 3 or not np.isfinite(xy).all() or np.linalg.matrix_rank(xy - xy[0]) < 2:
            raise TmatuiError(f"{image_name}: an area needs three corners (x, y) that are not in a line")
        box = self.layout().box(image)
        if (xy.max(axis=0) < (box.x, box.y)).any() or (xy.min(axis=0) > (box.x + box.width, box.y + box.height)).any():
            raise TmatuiError(f"{image_name}: the area is outside the image")
        return Area(image.file, kind, (tuple(map(tuple, xy.tolist())),), self.store.reader, time.time())

    def _open_image(self, name: str) -> Image:
        layout = self.layout()
        if name in layout.sign_offs:
            raise TmatuiError(f"{name} is signed off. Reopen it before changing it")
        return layout.image(name)

    def _owner(self, name: str, x: float, y: float) -> Image:
        """The image that counts a point of the image `name`: where cores overlap, that may be its neighbour."""
        image = self._open_image(name)
        box = self.layout().box(image)
        if not (box.x - 0.5 <= x < box.x + box.width and box.y - 0.5 <= y < box.y + box.height):
            raise TmatuiError(
                f"{name}: the point ({x:g}, {y:g}) is outside the image, which spans "
                f"x {box.x} to {box.x + box.width - 1} and y {box.y} to {box.y + box.height - 1}"
            )
        owner = self.layout().image_at(image.file, x, y)
        if owner is None or (image.present and not owner.present):
            raise TmatuiError(f"{name}: the point ({x:g}, {y:g}) is outside the core. Move or enlarge the core first")
        return self._open_image(owner.name)

    def _label(self, answer: Answer, task: Task, source: str) -> Label:
        image, x, y = self.layout().image(answer.image), float(answer.x), float(answer.y)
        require_one_of("class", answer.label, (*task.classes, *([NUCLEUS] if task is NUCLEI else []), UNSURE))
        if answer.stained not in (None, True, False):
            raise TmatuiError(f"a stain call is True, False or None, not {answer.stained!r}")
        has_call = answer.stained is not None and task is NUCLEI and answer.label not in (BACKGROUND, UNSURE)
        stained = bool(answer.stained) if has_call else None
        return Label(image.file, x, y, str(answer.label), task.name, stained, self.store.reader, time.time(), source)
