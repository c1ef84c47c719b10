"""What to ask the reader next."""

import threading
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.segments import Segments, outlines
from tmatui.learning.model import Pool
from tmatui.learning.queues import QUEUES
from tmatui.nuclei.grading import grades
from tmatui.store.records import Image
from tmatui.study.analyses import Analyses, Entry
from tmatui.study.areas import in_areas
from tmatui.study.layout import Layout
from tmatui.study.learner import Learner, Training
from tmatui.study.marks import MarkIndex, labels_on, own_candidates
from tmatui.study.predictions import best_classes, circle_rays
from tmatui.tasks.task import BACKGROUND, NUCLEI, UNSURE

POOL_SIZE = 20_000
"""The queue chooses among about this many segments, however large the study."""


@dataclass(frozen=True, slots=True)
class Query:
    """A segment to label, in the full-resolution pixels of its file."""

    image: str
    x: float
    y: float
    task: str
    guess: str
    """The model's class for it; "nucleus" until a malignant or benign label has been given."""
    confidence: float
    """The model's probability for `guess`."""
    probabilities: tuple[float, ...]
    """In the task's order of classes."""
    outline: tuple[tuple[float, float], ...]
    dab: float
    stained: bool | None
    """The model's stain call; None for a patch, and in an image that is not haematoxylin and DAB."""


class Queries:
    def __init__(self, learner: Learner, layout: Callable[[], Layout], analyses: Analyses, marks: MarkIndex) -> None:
        self._learner, self._task, self._layout, self._analyses = learner, learner.task, layout, analyses
        self._marks = marks
        self._shares: dict[str, tuple[object, Segments]] = {}
        self._has_dab: dict[str, bool] = {}
        self._choosing = threading.Lock()

    def images(self) -> list[Image]:
        """Those that the reader may be asked about."""
        layout = self._layout()
        return [image for image in layout.usable() if not image.control and image.name not in layout.sign_offs]

    def next(self, count: int) -> list[Query]:
        """The best questions about the images that are ready."""
        with self._choosing:
            layout, training = self._layout(), self._learner.training()
            images, entries = self.images(), self._analyses.entries(self._task)
            quota = max(POOL_SIZE // max(len(images), 1), 1)
            usable = layout.usable()
            numbers = {image.name: number for number, image in enumerate(usable)}
            ready = [image for image in images if self._analyses.is_ready(entries[image.name])]
            shares = [self._share(image, entries[image.name], layout.settings.seed, quota) for image in ready]
            if not any(map(len, shares)):
                return []
            owners = np.repeat([numbers[image.name] for image in ready], list(map(len, shares)))
            pool = Pool(Segments.join(shares), owners)
            background = self._task.classes.index(BACKGROUND)
            queue = QUEUES[layout.settings.queue]
            rows = queue(pool, training.model, training.oldest_first(), background, layout.settings.seed, count)
            return [self._describe(usable[owners[row]], pool.segments[[row]], training) for row in rows]

    def for_second_reading(self, reader: str, count: int) -> list[Query]:
        """The points that others have labelled and `reader` has not, shuffled by the study's seed."""
        layout, questions = self._layout(), []
        for image in self.images():
            labels = [label for label in self._marks.of(image).labels if label.task == self._task.name]
            answered = {(label.x, label.y) for label in labels if label.reader == reader}
            asked = {(label.x, label.y) for label in labels if label.label != UNSURE} - answered
            questions += [(_shuffled(layout.settings.seed, image.name, *point), image.name, point) for point in asked]
        queries: list[Query] = []
        for _, name, point in sorted(questions):
            if len(queries) < count and not self._has_read(reader, layout.images[name], point):
                queries.append(self.at(layout.images[name], *point, snap=False))
        return queries

    def at(self, image: Image, x: float, y: float, *, snap: bool) -> Query:
        """The segment that holds a point, or else a disc around it. With `snap`, placed at the segment's centre."""
        training, segments = self._learner.training(), self._segments(image)
        row = segments.locate(np.array([[x, y]]))
        if row[0] < 0:
            chances = tuple(float(name == BACKGROUND) for name in self._task.classes)
            disc = outlines(np.array([[x, y]]), circle_rays(1, self._layout().calibration(image).radius_px))
            return Query(image.name, x, y, self._task.name, BACKGROUND, 1, chances, _corners(disc[0]), 0, None)
        query = self._describe(image, segments[row], training)
        return query if snap else replace(query, x=x, y=y)

    def _has_read(self, reader: str, image: Image, point: tuple[float, float]) -> bool:
        """Whether the reader has labelled the point's segment, at another point of it."""
        own = own_candidates(self._marks.of(image).labels, reader, self._task, *point)
        return bool(labels_on(own, *point, self._segments(image), self._layout().calibration(image).radius_px))

    def _share(self, image: Image, entry: Entry, seed: int, quota: int) -> Segments:
        """An image's part of the pool: the first unlabelled segments of a seeded shuffle."""
        lesson = self._learner.lesson(image, entry)
        key, known = (entry, seed, quota, lesson), self._shares.get(image.name)
        if known is None or known[0] != key:
            segments = self._segments(image, entry)
            is_open, given_class = in_areas(self._marks.of(image).areas, segments.xy)
            if self._task is NUCLEI:
                is_open &= given_class == ""
            is_open[[one.row for one in (lesson.held if lesson else ()) if one.row >= 0]] = False
            order = np.random.default_rng(_shuffled(seed, image.name)).permutation(len(segments))
            known = self._shares[image.name] = key, segments[order[is_open[order]][:quota]]
        return known[1]

    def _segments(self, image: Image, entry: Entry | None = None) -> Segments:
        analysis = self._analyses.load(entry or self._analyses.entries(self._task)[image.name])
        self._has_dab[image.name] = analysis.has_dab
        return analysis.segments

    def _describe(self, image: Image, segment: Segments, training: Training) -> Query:
        probabilities = training.in_image(self._learner.lesson(image)).model.probabilities(segment)
        (guess,), (confidence,) = best_classes(probabilities, training)
        x, y = segment.xy[0].tolist()
        has_stain = self._task is NUCLEI and self._has_dab[image.name]
        return Query(
            image.name,
            round(x, 2),
            round(y, 2),
            self._task.name,
            str(guess),
            float(confidence),
            tuple(probabilities[0].tolist()),
            _corners(outlines(segment.xy, segment.rays)[0]),
            float(segment.dab[0]),
            bool(grades(segment.dab, training.cutoffs)[0]) if has_stain else None,
        )


def _shuffled(*parts: object) -> int:
    return zlib.crc32(ascii(parts).encode())


def _corners(outline: Array) -> tuple[tuple[float, float], ...]:
    return tuple((x, y) for x, y in outline.tolist())
