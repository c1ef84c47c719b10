"""The TMARKER paper's evaluations of a study's method against one reader's points."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.segments import Segments
from tmatui.learning.model import Examples
from tmatui.learning.queues import QUEUES
from tmatui.learning.validation import MOST_FOLDS, even_folds, folds_of, shuffled_evenly, simulate_labelling
from tmatui.scoring.agreement import Confusion, Detection, confusion
from tmatui.study.learner import Training
from tmatui.study.study import Study
from tmatui.study.validation.readings import CLASSES, Reading, examples_of, find_nuclei, segments_of, train
from tmatui.study.validation.tables import Section
from tmatui.tasks.analysis import analyse
from tmatui.tasks.task import BACKGROUND, NUCLEI

_TRAINING_PERCENTS = (5, 10, 15, 25, 50, 75, 100)
_RADIUS_FACTORS = (0.5, 0.67, 0.83, 1.0, 1.2, 1.5, 2.0)
_MOST_SWEPT_IMAGES = 8
_QUEUE_STEP, _QUEUE_MOST, _QUEUE_REPEATS = 20, 360, 3
_SAMPLE_NOTE = (
    "Where only a sample of the nuclei is marked, precision and F-score do not apply. If the queue chose that "
    "sample, it is of hard cases, and the other figures are lower than they would be over all nuclei."
)


@dataclass(frozen=True, slots=True)
class _Outcome:
    """A model's nuclei against one reading."""

    complete: bool
    detection: Detection
    marked_classes: Array
    called_classes: Array


@dataclass(frozen=True)
class Validation:
    study: Study
    readings: Sequence[Reading]

    def by_image(self) -> Section:
        title = "Each image, by a model that has seen none of its labels"
        (outcomes,) = self._left_out([100])
        rows = [
            {"image": reading.image.name, "marking": _marking([outcome]), **_figures([outcome])}
            for reading, outcome in zip(self.readings, outcomes, strict=True)
        ]
        if len(rows) > 1:
            rows.append({"image": "total", "marking": _marking(outcomes), **_figures(outcomes)})
        notes = {
            "Sensitivity is the share of the matched malignant nuclei called malignant; specificity, of benign.": True,
            _SAMPLE_NOTE: not all(reading.complete for reading in self.readings),
            "Classes cannot be tested until a second image has labels.": len(self.readings) == 1,
            f"Images are left out in {MOST_FOLDS} groups.": len(self.readings) > MOST_FOLDS,
        }
        return Section(title, rows, " ".join(note for note, applies in notes.items() if applies))

    def by_training_size(self) -> Section:
        title = "By the share of the other images' labels that the model is taught"
        if len(self.readings) < 2:
            return Section(title, note="This needs labels in at least two images.")
        others = len(self._examples) * (1 - 1 / len(set(self._folds)))
        rows = [
            {"percent_taught": percent, "labels": round(others * percent / 100), **_figures(outcomes)}
            for percent, outcomes in zip(_TRAINING_PERCENTS, self._left_out(_TRAINING_PERCENTS), strict=True)
        ]
        return Section(title, rows, plotted=("f_score", "accuracy", "balanced_accuracy"))

    def by_queue(self) -> Section:
        title = "Balanced accuracy of the classes, by the order in which labels are asked for"
        examples, settings = self._examples, self.study.settings
        if len(examples) < 3 * _QUEUE_STEP or min(np.sum(examples.labels == kind) for kind in CLASSES) < 10:
            return Section(title, note=f"This needs {3 * _QUEUE_STEP} labels, with 10 malignant and 10 benign.")
        thirds = even_folds(examples.labels, _QUEUE_REPEATS, settings.seed)
        tables: dict[int, dict[str, list[Confusion]]] = defaultdict(lambda: defaultdict(list))
        for third in range(_QUEUE_REPEATS):
            test = examples[thirds == third]
            for name, queue in QUEUES.items():
                for count, model in simulate_labelling(
                    examples[thirds != third],
                    lambda taught: train(self.study, taught).model,
                    queue,
                    NUCLEI.classes.index(BACKGROUND),
                    settings.seed + third,
                    step=_QUEUE_STEP,
                    most=_QUEUE_MOST,
                ):
                    called = np.array(CLASSES)[model.probabilities(test.segments)[:, : len(CLASSES)].argmax(axis=1)]
                    tables[count][name].append(confusion(test.labels, called, CLASSES))
        rows = [
            {"labels": count}
            | {name: Confusion(CLASSES, np.sum([t.counts for t in runs[name]], 0)).balanced_accuracy for name in QUEUES}
            for count, runs in tables.items()
            if len(runs["random"]) == _QUEUE_REPEATS
        ]
        note = "Each third of the labels in turn is the test, and the queue asks among the other two."
        if not all(reading.complete for reading in self.readings):
            note += " If a queue chose these labels in the first place, the orders will differ little."
        return Section(title, rows, note, plotted=tuple(QUEUES))

    def by_radius(self) -> Section:
        title = "Detection without labels, by the nucleus radius that the method is given"
        readings = [reading for reading in self.readings if reading.complete][:_MOST_SWEPT_IMAGES]
        if not readings:
            return Section(title, note="This needs an image in which every nucleus is marked.")
        unlabelled, rows = train(self.study, Examples.none()), []
        for factor in _RADIUS_FACTORS:
            figures = _figures(
                [_compare(reading, self._at_radius(reading, factor), unlabelled) for reading in readings]
            )
            radius_px = factor * float(np.median([reading.radius_px for reading in readings]))
            detection = {name: figures[name] for name in ("marked", "found", "precision", "recall", "f_score")}
            rows.append({"radius_px": round(radius_px, 1), "times_own_radius": factor, **detection})
        note = f"On {len(readings)} fully marked. Points always match within twice the study's own radius."
        return Section(title, rows, note, plotted=("precision", "recall", "f_score"))

    @cached_property
    def _examples(self) -> Examples:
        return examples_of(self.study, self.readings)

    @cached_property
    def _folds(self) -> Array:
        return folds_of(np.arange(len(self.readings)))

    def _left_out(self, percents: Sequence[int]) -> list[Sequence[_Outcome]]:
        """For each percentage of the other folds' labels, the outcome in each image."""
        outcomes = {}
        for fold in np.unique(self._folds).tolist():
            others = self._examples[self._folds[self._examples.images] != fold]
            order = shuffled_evenly(others.labels, self.study.settings.seed + fold)
            parts = (np.sort(order[: round(len(order) * percent / 100)]) for percent in percents)
            trainings = [train(self.study, others[rows]) for rows in parts]
            for number in np.flatnonzero(self._folds == fold).tolist():
                segments = segments_of(self.study, self.readings[number])
                outcomes[number] = [_compare(self.readings[number], segments, training) for training in trainings]
        return list(zip(*(outcomes[number] for number in sorted(outcomes)), strict=True))

    def _at_radius(self, reading: Reading, factor: float) -> Segments:
        if factor == 1:
            return segments_of(self.study, reading)
        recipe = self.study.layout().recipe(reading.image, NUCLEI)
        calibration = replace(recipe.calibration, radius_px=factor * reading.radius_px)
        return analyse(self.study.picture(reading.image.name), replace(recipe, calibration=calibration)).segments


def _compare(reading: Reading, segments: Segments, training: Training) -> _Outcome:
    rows, classes = find_nuclei(segments, training, reading.areas)
    marked, found = reading.match(segments.xy[rows])
    detection = Detection(len(marked), len(rows), int(reading.is_nucleus.sum()))
    return _Outcome(reading.complete, detection, reading.labels[marked], classes[found])


def _marking(outcomes: Sequence[_Outcome]) -> str:
    kinds = {"all" if outcome.complete else "sample" for outcome in outcomes}
    return kinds.pop() if len(kinds) == 1 else "mixed"


def _figures(outcomes: Sequence[_Outcome]) -> dict[str, object]:
    """Of the images together. Detection is over the fully marked ones, if there are any."""
    complete = [outcome for outcome in outcomes if outcome.complete]
    detection = Detection.total([outcome.detection for outcome in complete or outcomes])
    classes = confusion(
        np.concatenate([outcome.marked_classes for outcome in outcomes]),
        np.concatenate([outcome.called_classes for outcome in outcomes]),
        CLASSES,
    )
    return {
        "marked": detection.marked,
        "found": detection.found if complete else None,
        "precision": detection.precision if complete else None,
        "recall": detection.recall,
        "f_score": detection.f_score if complete else None,
        "sensitivity": classes.recall("malignant"),
        "specificity": classes.recall("benign"),
        "accuracy": classes.accuracy,
        "balanced_accuracy": classes.balanced_accuracy,
    }
