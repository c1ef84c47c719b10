"""From a task's labels, across all images, to a fitted model."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tmatui.arrays import Array, Triple
from tmatui.errors import TmatuiError
from tmatui.imaging.segments import Segments
from tmatui.learning.model import Examples, Model
from tmatui.learning.neighbours import Swayed
from tmatui.nuclei.grading import learn_cutoffs
from tmatui.store.records import Image
from tmatui.study.analyses import Analyses, Entry
from tmatui.study.areas import in_areas
from tmatui.study.layout import Layout
from tmatui.study.marks import Held, MarkIndex, Marks, hold
from tmatui.study.settings import Settings
from tmatui.tasks.method import Method
from tmatui.tasks.task import BACKGROUND, NUCLEI, UNSURE, Task

EXAMPLES_PER_AREA = 40
"""An area that gives its nuclei a class teaches this many, so that it does not drown the single labels."""


@dataclass(frozen=True, slots=True, eq=False)
class Lesson:
    """What the marks of one image teach."""

    held: list[Held]
    examples: Examples
    label_count: int
    """So many of the examples, the first ones, come from labels; the rest, from areas."""
    times: Array
    classes: frozenset[str]
    """Also those of labels that have no segment."""
    radius_px: float


@dataclass(frozen=True, eq=False)
class Training:
    """A model, and what it was fitted from."""

    task: Task
    method: Method
    settings: Settings
    examples: Examples
    """In an order that does not depend on when each label was given."""
    times: Array
    model: Model
    classes: tuple[str, ...]
    """The classes other than background that have been taught."""
    cutoffs: Triple
    """The settings' cut-offs, moved by the reader's stain calls."""

    @classmethod
    def fit(cls, task: Task, settings: Settings, examples: Examples, times: Array, labelled: set[str]) -> "Training":
        method = task.method(settings.method_of(task))
        named = [name for name in task.classes if name != BACKGROUND]
        classes = [name for name in named if name in examples.labels] or [name for name in named if name in labelled]
        called = examples.stained >= 0
        cutoffs = learn_cutoffs(examples.segments.dab[called], examples.stained[called], settings.cutoffs)
        model = method.fit(examples, settings.options())
        return cls(task, method, settings, examples, times, model, tuple(classes), cutoffs)

    def in_image(self, lesson: Lesson | None) -> "Training":
        """With the model swayed by the labels of one image. Areas have edges, and so sway nothing."""
        if not (lesson and self.method.sway_radii and len(self.classes) == 2):
            return self
        own = lesson.examples[: lesson.label_count]
        own = own[np.isin(own.labels, self.classes)]
        is_malignant = own.labels == self.classes[0]
        weights = own.segments.prior * np.where(is_malignant, *self._class_weights)
        reach_px = self.method.sway_radii * lesson.radius_px
        return replace(self, model=Swayed.by(self.model, own.segments, is_malignant, weights, reach_px))

    @cached_property
    def _class_weights(self) -> tuple[float, float]:
        return self.examples.class_weights()

    def oldest_first(self) -> Examples:
        return self.examples[np.argsort(self.times, kind="stable")]

    def after(self, count: int) -> "Training":
        """As it was after the first `count` examples."""
        rows = np.sort(np.argsort(self.times, kind="stable")[:count])
        return self.fit(self.task, self.settings, self.examples[rows], self.times[rows], set())


class Learner:
    """`given` are a saved model's examples, which count as though they were this study's."""

    def __init__(
        self, task: Task, layout: Callable[[], Layout], analyses: Analyses, marks: MarkIndex, given: Examples | None
    ) -> None:
        self.task, self._layout, self._analyses, self._marks, self._given = task, layout, analyses, marks, given
        self._lessons: dict[str, tuple[object, Lesson]] = {}
        self._training: tuple[object, Training] | None = None
        self._fitting = threading.Lock()

    def lesson(self, image: Image, entry: Entry | None = None) -> Lesson | None:
        """For the image's present analysis, or for `entry`. None for an image without marks."""
        marks = self._marks.of(image)
        if not (marks.areas or any(label.task == self.task.name for label in marks.labels)):
            return None
        entry, readers = entry or self._analyses.entries(self.task)[image.name], self._layout().settings.readers
        known = self._lessons.get(image.name)
        if known is None or known[0] != (marks, entry, readers):
            try:
                segments = self._analyses.load(entry).segments
            except TmatuiError as error:
                raise TmatuiError(f"{error}. Every score depends on the labels in {image.name}") from error
            lesson = _lesson(self.task, marks, segments, entry.recipe.calibration.radius_px, readers)
            known = self._lessons[image.name] = (marks, entry, readers), lesson
        return known[1]

    def training(self) -> Training:
        """The model that reflects every label so far. It is fitted again only when something has changed."""
        with self._fitting:
            layout = self._layout()
            marked = [(image.name, number, image) for number, image in enumerate(layout.usable())]
            lessons = [(number, lesson) for _, number, image in sorted(marked) if (lesson := self.lesson(image))]
            key = (layout.settings, lessons)
            if self._training is None or self._training[0] != key:
                self._training = key, self._fit(layout, lessons)
            return self._training[1]

    def _fit(self, layout: Layout, lessons: Sequence[tuple[int, Lesson]]) -> Training:
        parts = [replace(lesson.examples, images=np.full(len(lesson.examples), number)) for number, lesson in lessons]
        times = [lesson.times for _, lesson in lessons]
        if self._given is not None:
            parts.append(replace(self._given, images=self._given.images + len(layout.images)))
            times.append(np.zeros(len(self._given)))
        if not parts:
            parts, times = [Examples.none()], [np.zeros(0)]
        labelled = {name for _, lesson in lessons for name in lesson.classes}
        return Training.fit(self.task, layout.settings, Examples.join(parts), np.concatenate(times), labelled)


def _lesson(task: Task, marks: Marks, segments: Segments, radius_px: float, readers: Sequence[str]) -> Lesson:
    held = hold(marks.labels, segments, task, radius_px, readers)
    taught = [
        (one.row, one.label.label, -1 if one.label.stained is None else one.label.stained, one.label.time)
        for one in held
        if one.row >= 0 and one.label.label != UNSURE
    ]
    label_count, classes = len(taught), {one.label.label for one in held}
    for index, area in enumerate(marks.areas if task is NUCLEI else ()):
        if area.kind in task.classes:
            classes.add(area.kind)
            # The areas drawn later lie on top.
            scored, given = in_areas(marks.areas[index:], segments.xy)
            inside = scored & (given == area.kind) & (in_areas([area], segments.xy)[1] == area.kind)
            inside[[one.row for one in held if one.row >= 0] + [row for row, *_ in taught]] = False
            rows = np.random.default_rng(0).permutation(np.flatnonzero(inside & (segments.prior > 0.7)))
            taught += [(row, area.kind, -1, area.time) for row in rows[:EXAMPLES_PER_AREA]]
    rows, labels, stained, times = (
        np.array([example[column] for example in taught], dtype)
        for column, dtype in enumerate((int, np.str_, np.int8, float))
    )
    examples = Examples(segments[rows], labels, stained, np.zeros(len(rows), int))
    return Lesson(held, examples, label_count, times, frozenset(classes), radius_px)
