"""How the scores moved as the labels came in, and whether they have come to rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.segments import Segments
from tmatui.study.learner import Training
from tmatui.study.predictions import best_classes
from tmatui.study.scores import is_counted

STEP = 10
"""Labels between the points of the curve that `settled` looks at."""
STEPS_AT_REST = 3
FEWEST_LABELS = 60
AT_REST_POINTS = 1.0
"""On average over the images; no single image may move by more than three times this."""
MOST_IMAGES = 12


@dataclass(frozen=True, slots=True)
class CurvePoint:
    labels: int
    percent_stained: float | None
    """Of the sampled images together, by the model of that time."""
    change: float | None
    """How far an image's percentage then lies from today's, in points, on average."""
    largest_change: float | None


def learning_curve(training: Training, images: Sequence[Segments], counts: Sequence[int]) -> list[CurvePoint]:
    today = _percents(_tally(training, images))
    points = []
    for count in counts:
        tally = _tally(training.after(count), images)
        change = np.abs(_percents(tally) - today)
        change, together = change[~np.isnan(change)], _percents(tally.sum(axis=0))
        points.append(
            CurvePoint(
                count,
                None if np.isnan(together) else float(together),
                *((float(change.mean()), float(change.max())) if len(change) else (None, None)),
            )
        )
    return points


def is_settled(training: Training, images: Sequence[Segments]) -> bool:
    """Whether the last thirty labels have left the percentages where they were."""
    count = len(training.examples)
    if count < FEWEST_LABELS:
        return False
    recent = learning_curve(training, images, [count - STEP * back for back in range(1, STEPS_AT_REST + 1)])
    return all(
        point.change is not None
        and point.change <= AT_REST_POINTS
        and (point.largest_change or 0) <= 3 * AT_REST_POINTS
        for point in recent
    )


def _tally(training: Training, images: Sequence[Segments]) -> Array:
    """(images, 2): stained and counted nuclei."""
    tally = np.zeros((len(images), 2))
    for row, segments in enumerate(images):
        if len(segments):
            counted = is_counted(best_classes(training.model.probabilities(segments), training)[0])
            tally[row] = (segments.dab[counted] > training.cutoffs[0]).sum(), counted.sum()
    return tally


def _percents(tally: Array) -> Array:
    return np.where(tally[..., 1] > 0, 100 * tally[..., 0] / np.maximum(tally[..., 1], 1), np.nan)
