"""Trying a radius, thresholds and cut-offs on a part of an image, without touching the study."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from tmatui.arrays import Array, Triple
from tmatui.imaging.picture import Box
from tmatui.imaging.segments import Segments
from tmatui.learning.model import Examples
from tmatui.nuclei.grading import learn_cutoffs
from tmatui.nuclei.maxima import LOWEST_PEAK
from tmatui.scoring.scores import StainScores, stain_scores
from tmatui.study.learner import Training
from tmatui.study.marks import hold
from tmatui.study.nuclei import Nuclei, count_nuclei
from tmatui.study.predictions import predict
from tmatui.study.scores import is_counted
from tmatui.study.settings import RADIUS_RANGE_PX, Settings
from tmatui.study.study import Study
from tmatui.tasks import deconvolution
from tmatui.tasks.analysis import analyse_part, measure_dab
from tmatui.tasks.task import NUCLEI

RADIUS, THRESHOLDS, CUTOFFS = 0, (1, 2), (3, 4, 5)
"""Where each value stands in `Values`."""
Values = tuple[float, ...]

_MARGIN_RADII = 3


@dataclass(frozen=True, slots=True)
class Control:
    name: str
    step: float
    lowest: float
    highest: float


CONTROLS = (
    Control("radius", 0.5, *RADIUS_RANGE_PX),
    *(Control(stain, 0.005, LOWEST_PEAK, 1.0) for stain in ("haematoxylin", "DAB")),
    *(Control(f"{grade}+", 0.01, 0.01, 2.0) for grade in (1, 2, 3)),
)


@dataclass(frozen=True, slots=True)
class Preview:
    """The nuclei whose centres lie in a box."""

    nuclei: Nuclei
    scores: StainScores | None
    """None in an image that is not haematoxylin and DAB."""
    cutoffs: Triple
    """As they act, once the reader's stain calls have moved them."""
    peak_heights: Array
    """(candidates, 2): what the deconvolution method compares with its thresholds. Empty for other methods."""


def values_of(study: Study, image: str) -> Values:
    """What is in force, in the order of `CONTROLS`."""
    layout = study.layout()
    radius_px = layout.calibration(layout.image(image)).radius_px
    return radius_px, *deconvolution.thresholds_of(layout.settings.options()), *layout.settings.cutoffs


def applies(study: Study, control: int) -> bool:
    """Only the deconvolution method has thresholds."""
    return control not in THRESHOLDS or study.settings.method == "deconvolution"


def stepped(values: Values, control: int, steps: int) -> Values:
    """With one value moved to a round number, within its range. A cut-off stops short of its neighbours."""
    step, lowest, highest = CONTROLS[control].step, CONTROLS[control].lowest, CONTROLS[control].highest
    if control in CUTOFFS:
        lowest = values[control - 1] + step if control - 1 in CUTOFFS else lowest
        highest = values[control + 1] - step if control + 1 in CUTOFFS else highest
    value = round(min(max((round(values[control] / step) + steps) * step, lowest), highest), 3)
    return (*values[:control], value, *values[control + 1 :]) if lowest <= highest + 1e-9 else values


def apply(study: Study, image: str, values: Values) -> None:
    """One edit. The radius is that of the images calibrated with `image`; the rest holds for the whole study."""
    batch = study.layout().batch(study.layout().image(image))
    resized = [replace(batch, radius_px=values[RADIUS], radius_source="given")] * (values[RADIUS] != batch.radius_px)
    study.commit("tuning", [*resized, *_settings(study.settings, values).records()])


class Trial:
    """Previews of one image under the study as it stood when this was made. Thread-safe."""

    def __init__(self, study: Study, image: str) -> None:
        layout = study.layout()
        record = layout.image(image)
        self._picture, self._recipe = study.picture(image), layout.recipe(record, NUCLEI)
        self._analysis, self._marks = study.analyses.get(record, NUCLEI), study.marks.of(record)
        self._training = study.training().in_image(study.learners[NUCLEI.name].lesson(record))
        self._candidates = lru_cache(16)(self._find_candidates)
        self._dab_at = lru_cache(None)(lambda x, y: measure_dab(self._picture, self._recipe, self._white, x, y))
        self.preview = lru_cache(8)(self._preview)

    @property
    def _white(self) -> Triple:
        return self._analysis.quality.white

    def _preview(self, box: Box, values: Values) -> Preview:
        segments, probabilities = self._candidates(box, values[RADIUS])
        settings, examples = _settings(self._training.settings, values), self._training.examples
        peak_heights = np.zeros((0, 2))
        if settings.method == "deconvolution" and len(segments):
            peak_heights = segments.features[_within(box, segments.xy), deconvolution.PEAK_HEIGHTS]
            # The thresholds alone say what is a nucleus, so the classifier need not be fitted again.
            background = self._training.method.fit(Examples.none(), settings.options()).probabilities(segments)[:, -1:]
            shares = probabilities[:, :-1] / np.maximum(probabilities[:, :-1].sum(axis=1, keepdims=True), 1e-12)
            probabilities = np.hstack([shares * (1 - background), background])
        cutoffs = learn_cutoffs(examples.segments.dab, examples.stained, settings.cutoffs)
        training = replace(self._training, model=_Answers(probabilities), cutoffs=cutoffs)
        nuclei = self._count(box, segments, training, values[RADIUS])
        counted = is_counted(nuclei.labels)
        scores = stain_scores(nuclei.xy[counted], nuclei.grades[counted]) if self._analysis.has_dab else None
        return Preview(nuclei, scores, cutoffs, peak_heights)

    def _count(self, box: Box, segments: Segments, training: Training, radius_px: float) -> Nuclei:
        near = _grown(box, 2 * radius_px)
        labels = [label for label in self._marks.labels if _within(near, np.array([[label.x, label.y]]))[0]]
        held = hold(labels, segments, NUCLEI, radius_px, training.settings.readers)
        nuclei = count_nuclei(
            predict(segments, training, held, self._marks.areas),
            training,
            self._marks.areas,
            radius_px,
            lambda points: np.array([self._dab_at(x, y) for x, y in points.tolist()]),
            self._analysis.has_dab,
        )
        inside = _within(box, nuclei.xy)
        return Nuclei(*(getattr(nuclei, column)[inside] for column in Nuclei.__dataclass_fields__))

    def _find_candidates(self, box: Box, radius_px: float) -> tuple[Segments, Array]:
        """The segments in and around the box, and the model's probabilities for them."""
        around, recipe = _grown(box, _MARGIN_RADII * radius_px), self._recipe
        if radius_px == recipe.calibration.radius_px:
            segments = self._analysis.segments[_within(around, self._analysis.segments.xy)]
        else:
            recipe = replace(recipe, calibration=replace(recipe.calibration, radius_px=radius_px))
            segments = analyse_part(self._picture, recipe, self._white, around)
        classes = len(NUCLEI.classes)
        return segments, self._training.model.probabilities(segments) if len(segments) else np.zeros((0, classes))


@dataclass(frozen=True, slots=True)
class _Answers:
    """A model of one set of segments, whose answers are known."""

    known: Array

    def probabilities(self, segments: Segments) -> Array:
        return self.known

    def draws(self, segments: Segments, count: int) -> Array:
        return np.tile(self.known, (count, 1, 1))


def _settings(settings: Settings, values: Values) -> Settings:
    _, haematoxylin, dab, first, second, third = values
    if (haematoxylin, dab) != deconvolution.thresholds_of(settings.options()):
        settings = replace(settings, haematoxylin_threshold=haematoxylin, dab_threshold=dab)
    return replace(settings, cutoffs=(first, second, third))


def _within(box: Box, xy: Array) -> Array:
    corner = np.array([box.x, box.y]) - 0.5
    return np.asarray(((xy >= corner) & (xy < corner + np.array([box.width, box.height]))).all(axis=1))


def _grown(box: Box, margin_px: float) -> Box:
    margin = round(margin_px)
    return Box(box.x - margin, box.y - margin, box.width + 2 * margin, box.height + 2 * margin)
