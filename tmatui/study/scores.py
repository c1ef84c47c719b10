"""A row of the count and stain table."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from tmatui.arrays import Array
from tmatui.scoring.intervals import DRAWS, Estimate, estimate_percent, pool
from tmatui.scoring.scores import stain_scores
from tmatui.study.learner import Training
from tmatui.study.nuclei import Nuclei
from tmatui.study.predictions import Prediction
from tmatui.tasks.task import BACKGROUND, NUCLEUS

MALIGNANT, BENIGN = "malignant", "benign"
ALL_NUCLEI = "all nuclei"
_BASES = {
    (): ALL_NUCLEI,
    (MALIGNANT,): "only malignant labelled",
    (BENIGN,): "only benign labelled",
    (MALIGNANT, BENIGN): "malignant nuclei",
}
BASIS_NOTES = {
    ALL_NUCLEI: "Percentages are of all nuclei: none is labelled malignant or benign yet.",
    "only malignant labelled": "Only malignant nuclei are labelled so far, so every nucleus counts as malignant.",
    "only benign labelled": "Only benign nuclei are labelled so far, so none counts as malignant.",
    "malignant nuclei": "Percentages are of malignant nuclei.",
}


@dataclass(frozen=True, slots=True)
class ImageScore:
    """None is a value that does not exist, never a zero. docs/scores.md explains each column."""

    image: str
    case: str = ""
    nuclei: int | None = None
    malignant: int | None = None
    benign: int | None = None
    counted: int | None = None
    """The nuclei that the stain scores are over."""
    stained: int | None = None
    percent_stained: float | None = None
    percent_low: float | None = None
    percent_high: float | None = None
    basis: str = ""
    """What `counted` is: "all nuclei", "malignant nuclei", or "only malignant (or benign) labelled"."""
    h_score: float | None = None
    allred: int | None = None
    hot_spot_percent: float | None = None
    grade_1: int | None = None
    grade_2: int | None = None
    grade_3: int | None = None
    by_eye_percent: float | None = None
    labels: int = 0
    radius_px: float | None = None
    control: bool = False
    signed_off: bool = False
    flags: tuple[str, ...] = ()
    error: str = ""
    """Why the image could not be scored."""

    def row(self) -> dict[str, object]:
        """For a file, without digits that mean nothing."""
        values = {column: getattr(self, column) for column in SCORE_COLUMNS}
        return {column: round(value, 3) if isinstance(value, float) else value for column, value in values.items()}

    @property
    def estimate(self) -> Estimate | None:
        if self.counted and self.stained is not None and self.percent_low is not None and self.percent_high is not None:
            return Estimate(self.counted, self.stained, self.percent_low, self.percent_high)
        return None


SCORE_COLUMNS = tuple(field.name for field in fields(ImageScore))


def is_counted(labels: Array) -> Array:
    """Which nuclei the stain scores are over."""
    return np.isin(labels, (MALIGNANT, NUCLEUS))


def score_nuclei(name: str, nuclei: Nuclei, prediction: Prediction, training: Training, has_dab: bool) -> ImageScore:
    counted, basis = is_counted(nuclei.labels), _BASES[training.classes]
    malignant, benign = (
        int((nuclei.labels == kind).sum()) if training.classes else None for kind in (MALIGNANT, BENIGN)
    )
    if not has_dab:
        return ImageScore(name, "", len(nuclei), malignant, benign, int(counted.sum()), basis=basis)
    scores = stain_scores(nuclei.xy[counted], nuclei.grades[counted])
    estimate = _estimate(nuclei, prediction, training)
    return ImageScore(
        name,
        nuclei=len(nuclei),
        malignant=malignant,
        benign=benign,
        counted=scores.counted,
        stained=scores.stained,
        percent_stained=scores.percent_stained,
        percent_low=estimate.low if estimate else None,
        percent_high=estimate.high if estimate else None,
        basis=basis,
        h_score=scores.h_score,
        allred=scores.allred,
        hot_spot_percent=scores.hot_spot_percent,
        grade_1=scores.grade_counts[1],
        grade_2=scores.grade_counts[2],
        grade_3=scores.grade_counts[3],
    )


def total(rows: Sequence[ImageScore]) -> ImageScore:
    """The rows' nuclei taken together, without control cores."""
    rows = [row for row in rows if row.nuclei is not None and not row.control]

    def sum_of(column: str) -> int | None:
        values = [value for row in rows if (value := getattr(row, column)) is not None]
        return sum(values) if values else None

    estimate = pool([row.estimate for row in rows if row.estimate])
    grade_1, grade_2, grade_3 = (sum_of(f"grade_{grade}") for grade in (1, 2, 3))
    grade_sum = (grade_1 or 0) + 2 * (grade_2 or 0) + 3 * (grade_3 or 0)
    bases = {row.basis for row in rows}
    return ImageScore(
        "total",
        nuclei=sum_of("nuclei"),
        malignant=sum_of("malignant"),
        benign=sum_of("benign"),
        counted=estimate.counted if estimate else None,
        stained=sum_of("stained"),
        percent_stained=estimate.percent if estimate else None,
        percent_low=estimate.low if estimate else None,
        percent_high=estimate.high if estimate else None,
        basis="mixed" if len(bases) > 1 else "".join(bases),
        h_score=100 * grade_sum / estimate.counted if estimate else None,
        grade_1=grade_1,
        grade_2=grade_2,
        grade_3=grade_3,
        labels=sum_of("labels") or 0,
    )


def _estimate(nuclei: Nuclei, prediction: Prediction, training: Training) -> Estimate | None:
    """Over the nuclei, and the other segments that might be nuclei too."""
    counted, segments = is_counted(nuclei.labels), prediction.segments
    if not counted.any():
        return None
    background = prediction.probabilities[:, -1]
    # Those that the model takes for nuclei but that do not count are parts of a nucleus that does.
    doubtful = (prediction.classes == BACKGROUND) & prediction.scored & ~prediction.labelled
    others = np.flatnonzero(doubtful & (background >= 0.5) & (background < 0.98))
    rows = np.append(nuclei.rows, others)
    is_counted_now = np.append(counted, np.zeros(len(others), bool))
    chances = np.tile(is_counted_now.astype(np.float32), (DRAWS, 1))
    is_open = rows >= 0
    is_open[is_open] = ~(prediction.labelled & prediction.class_given)[rows[is_open]]
    if is_open.any():
        chances[:, is_open] = _chances(
            prediction.model.draws(segments[rows[is_open]], DRAWS), rows[is_open], prediction, training
        )
    calls = np.append(np.where(nuclei.stain_called, nuclei.grades > 0, -1), np.full(len(others), -1))
    dab = np.append(nuclei.dab, segments.dab[others])
    return estimate_percent(is_counted_now, chances, dab, training.cutoffs[0], calls, len(training.examples))


def _chances(draws: Array, rows: Array, prediction: Prediction, training: Training) -> Array:
    """(draws, rows): the chance of being counted, given whatever the reader has settled."""
    as_nucleus = draws[..., :-1].sum(axis=-1)
    share = (
        draws[..., 0] / np.maximum(as_nucleus, 1e-9) if len(training.classes) == 2 else BENIGN not in training.classes
    )
    share = np.where(prediction.class_given[rows], prediction.classes[rows] == MALIGNANT, share)
    return np.asarray(np.where(prediction.labelled[rows], 1, as_nucleus) * share)
