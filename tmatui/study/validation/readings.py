"""One reader's labels in one image, as the reference that validation measures against."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.segments import Segments
from tmatui.learning.model import Examples
from tmatui.scoring.matching import match_points
from tmatui.store.records import SETTLED, Area, Image
from tmatui.study.areas import in_areas
from tmatui.study.learner import Training
from tmatui.study.marks import hold, points_of
from tmatui.study.predictions import predict
from tmatui.study.study import Study
from tmatui.tasks.task import BACKGROUND, NUCLEI, UNSURE

CLASSES = ("malignant", "benign")
MATCH_RADII = 2
"""Two points this many nucleus radii apart, or less, can be the same nucleus."""

_MARKED_SHARE = 0.8
"""An image is taken as fully marked if the reader has marked this share of its more obvious nuclei."""
_MARKED_SHARE_BY_HABIT = 0.4
"""Enough for a reader who marks other images fully, or those where the method does worst would drop out."""


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    """A row for each label, background included, in the part of the image that is scored."""

    image: Image
    radius_px: float
    areas: tuple[Area, ...]
    """Those that decide which part is scored."""
    xy: Array
    labels: Array
    calls: Array
    """The reader's stain call: 1, 0, or -1 for none."""
    rows: Array
    """Of the image's segments, or -1."""
    complete: bool = False
    """Every nucleus is marked, rather than a sample."""

    @property
    def is_nucleus(self) -> Array:
        return np.asarray(self.labels != BACKGROUND)

    def match(self, xy: Array) -> tuple[Array, Array]:
        """The rows of this reading's nuclei, and those of the (n, 2) points, that pair up.

        In a sample the reach is halved: a missed nucleus could otherwise pair with an unmarked neighbour.
        """
        nuclei = np.flatnonzero(self.is_nucleus)
        own, theirs = match_points(self.xy[nuclei], xy, self.radius_px * (MATCH_RADII if self.complete else 1))
        return nuclei[own], theirs


def readings_of(study: Study, reader: str, complete: bool | None) -> list[Reading]:
    """For each image that the reader has labelled. `complete` is judged for each, unless given."""
    unlabelled, readings, shares = train(study, Examples.none()), [], []
    for image in study.layout().usable():
        if reading := _reading(study, image, reader):
            readings.append(reading)
            shares.append(_marked_share(reading, segments_of(study, reading), unlabelled))
    enough = _MARKED_SHARE_BY_HABIT if max(shares, default=0) >= _MARKED_SHARE else _MARKED_SHARE
    return [
        replace(reading, complete=share >= enough if complete is None else complete)
        for reading, share in zip(readings, shares, strict=True)
    ]


def segments_of(study: Study, reading: Reading) -> Segments:
    return study.analyses.get(reading.image, NUCLEI).segments


def examples_of(study: Study, readings: Sequence[Reading]) -> Examples:
    """The labels that have a segment. An example's image is its reading's index."""
    parts = []
    for number, reading in enumerate(readings):
        placed = reading.rows >= 0
        segments = segments_of(study, reading)[reading.rows[placed]]
        parts.append(Examples(segments, reading.labels[placed], reading.calls[placed], np.full(len(segments), number)))
    return Examples.join(parts)


def train(study: Study, examples: Examples) -> Training:
    """The study's method and settings, taught by these examples alone."""
    return Training.fit(NUCLEI, study.settings, examples, np.zeros(len(examples)), set())


def find_nuclei(segments: Segments, training: Training, areas: Sequence[Area]) -> tuple[Array, Array]:
    """The rows of the segments that the model alone counts, and their classes."""
    prediction = predict(segments, training, (), areas)
    rows = np.flatnonzero((prediction.classes != BACKGROUND) & prediction.scored)
    return rows, prediction.classes[rows]


def _reading(study: Study, image: Image, reader: str) -> Reading | None:
    marks, radius_px = study.marks.of(image), study.layout().calibration(image).radius_px
    areas = tuple(area for area in marks.areas if area.kind not in CLASSES)
    own = [
        label
        for label in marks.labels
        if (label.task, label.reader) == (NUCLEI.name, reader) and label.label != UNSURE and label.source != SETTLED
    ]
    own = [label for label, scored in zip(own, in_areas(areas, points_of(own))[0], strict=True) if scored]
    if not own:
        return None
    segments = study.analyses.get(image, NUCLEI).segments
    held = hold(own, segments, NUCLEI, radius_px, [reader])
    xy, labels = points_of([one.label for one in held]), np.array([one.label.label for one in held])
    calls = np.array([-1 if one.label.stained is None else one.label.stained for one in held], np.int8)
    return Reading(image, radius_px, areas, xy, labels, calls, np.array([one.row for one in held]))


def _marked_share(reading: Reading, segments: Segments, unlabelled: Training) -> float:
    """Of the surer half of the nuclei that the method finds by itself."""
    found, _ = find_nuclei(segments, unlabelled, reading.areas)
    obvious = found[np.argsort(-segments.prior[found], kind="stable")[: (len(found) + 1) // 2]]
    marked, _ = match_points(segments.xy[obvious], reading.xy[reading.is_nucleus], MATCH_RADII * reading.radius_px)
    return len(marked) / max(len(obvious), 1)
