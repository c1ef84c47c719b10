"""A model's answer for each segment of an image, with the reader's marks laid over it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.segments import Segments
from tmatui.learning.model import Model
from tmatui.store.records import Area
from tmatui.study.areas import in_areas
from tmatui.study.learner import Training
from tmatui.study.marks import Held
from tmatui.tasks.task import BACKGROUND, NUCLEI, NUCLEUS, UNSURE

CLASS_TEXT = "U11"
"""Wide enough for the name of any class."""


@dataclass(frozen=True, slots=True)
class Prediction:
    """A row for each segment of one image."""

    segments: Segments
    model: Model
    probabilities: Array
    """(n, classes): the model's own, even where a label or an area overrides it."""
    classes: Array
    """(n,) str: the class in force. A label or an area overrides the model."""
    confidence: Array
    """(n,): the model's probability for its own guess."""
    labelled: Array
    """(n,) bool: the segment has a label other than "unsure"."""
    class_given: Array
    """(n,) bool: a label or an area gave it its class."""
    scored: Array
    """(n,) bool: no area leaves it out."""
    held: Sequence[Held]
    """The labels that hold, each with its row."""


def predict(segments: Segments, training: Training, held: Sequence[Held], areas: Sequence[Area]) -> Prediction:
    task = training.task
    probabilities = training.model.probabilities(segments) if len(segments) else np.zeros((0, len(task.classes)))
    classes, confidence = best_classes(probabilities, training)
    scored, area_classes = in_areas(areas, segments.xy)
    answers = np.full(len(segments), "", CLASS_TEXT)
    for one in held:
        if one.row >= 0 and one.label.label != UNSURE:
            answers[one.row] = one.label.label
    labelled = answers != ""
    class_given = labelled & (answers != NUCLEUS)
    if task is NUCLEI and len(segments):
        chance = np.where(labelled, answers != BACKGROUND, np.clip(1 - probabilities[:, -1], 1e-6, 1 - 1e-6))
        is_nucleus = np.where(labelled, chance == 1, training.method.select(segments, chance))
        classes = np.where(area_classes == "", _nucleus_classes(probabilities, training), area_classes)
        classes = np.where(is_nucleus, classes, BACKGROUND)
    classes = np.where(class_given, answers, classes)
    if task is NUCLEI:
        class_given |= area_classes != ""
    return Prediction(segments, training.model, probabilities, classes, confidence, labelled, class_given, scored, held)


def best_classes(probabilities: Array, training: Training) -> tuple[Array, Array]:
    """Each row's class and its probability. A nucleus is first told from background, then given a class."""
    if training.task is not NUCLEI:
        return np.array(training.task.classes)[probabilities.argmax(axis=1)], probabilities.max(axis=1)
    background = probabilities[:, -1]
    as_nucleus = probabilities[:, :-1].max(axis=1) if len(training.classes) == 2 else 1 - background
    is_nucleus = background < 0.5
    classes = np.where(is_nucleus, _nucleus_classes(probabilities, training), BACKGROUND)
    return classes, np.where(is_nucleus, as_nucleus, background)


def circle_rays(count: int, radius_px: float, corners: int = 16) -> Array:
    """Outlines for points that no segment holds."""
    return np.full((count, corners), radius_px, np.float16)


def _nucleus_classes(probabilities: Array, training: Training) -> Array:
    if len(training.classes) == 2:
        return np.asarray(np.take(training.classes, probabilities[:, :-1].argmax(axis=1)))
    return np.full(len(probabilities), training.classes[0] if training.classes else NUCLEUS, CLASS_TEXT)
