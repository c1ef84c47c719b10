"""How well each two readers of a study agree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from tmatui.arrays import Array
from tmatui.nuclei.grading import grades
from tmatui.scoring.agreement import Detection, confusion, intraclass_correlation
from tmatui.scoring.matching import match_points
from tmatui.study.scores import is_counted
from tmatui.study.study import Study
from tmatui.study.validation.readings import CLASSES, Reading
from tmatui.study.validation.tables import Section
from tmatui.tasks.analysis import measure_dab
from tmatui.tasks.task import NUCLEI

_TITLE = "Agreement between readers"
_FEWEST_FOR_A_SCORE = 10


@dataclass(frozen=True, slots=True)
class _Pair:
    """Two readings of one image."""

    first: Reading
    second: Reading

    @property
    def complete(self) -> bool:
        return self.first.complete and self.second.complete

    def matched(self) -> tuple[Array, Array]:
        """Rows of each. Unless both marked every nucleus, these are the points that both labelled, as anything."""
        if not self.complete:
            return match_points(self.first.xy, self.second.xy, self.first.radius_px)
        nuclei = np.flatnonzero(self.second.is_nucleus)
        own, theirs = self.first.match(self.second.xy[nuclei])
        return own, nuclei[theirs]


def between_readers(study: Study, readings: Mapping[str, Sequence[Reading]]) -> Section:
    """A row for each two readers, or two rows if they marked some images fully and sampled others."""
    rows = []
    for (first, ones), (second, others) in combinations(readings.items(), 2):
        by_image = {other.image.name: other for other in others}
        pairs = [_Pair(one, by_image[one.image.name]) for one in ones if one.image.name in by_image]
        for marking, complete in (("all", True), ("sample", False)):
            if chosen := [pair for pair in pairs if pair.complete == complete]:
                rows.append({"reader": first, "other_reader": second, "marking": marking} | _figures(study, chosen))
    if not rows:
        return Section(_TITLE, note="This needs an image that two readers have labelled.")
    note = (
        "Agreement and kappa are of the matched nuclei that both gave a class. ICC is of the percentage stained, "
        f"over the images in which each counted at least {_FEWEST_FOR_A_SCORE} nuclei."
    )
    if any(row["marking"] == "sample" for row in rows):
        note += " In a sample, every figure is of the points that both labelled."
    return Section(_TITLE, rows, note)


def _figures(study: Study, pairs: Sequence[_Pair]) -> dict[str, object]:
    detections, firsts, seconds, percents, any_background = [], [], [], [], False
    for pair in pairs:
        first, second, (own, theirs) = pair.first, pair.second, pair.matched()
        in_first, in_second = (
            (np.flatnonzero(first.is_nucleus), np.flatnonzero(second.is_nucleus)) if pair.complete else (own, theirs)
        )
        both = first.is_nucleus[own] & second.is_nucleus[theirs]
        any_background |= not both.all()
        found, marked = int(second.is_nucleus[in_second].sum()), int(first.is_nucleus[in_first].sum())
        detections.append(Detection(int(both.sum()), found, marked))
        firsts.append(first.labels[own])
        seconds.append(second.labels[theirs])
        percents.append([_percent_stained(study, first, in_first), _percent_stained(study, second, in_second)])
    detection = Detection.total(detections)
    classes = confusion(np.concatenate(firsts), np.concatenate(seconds), CLASSES)
    scores = np.array([both_scores for both_scores in percents if None not in both_scores], float)
    return {
        "images": len(pairs),
        "marked": detection.marked,
        "other_marked": detection.found,
        "matched": detection.matched,
        # Shared points that are all nuclei would give a perfect score that says nothing.
        "f_score": detection.f_score if pairs[0].complete or any_background else None,
        "class_agreement": classes.accuracy,
        "kappa": classes.kappa,
        "icc": intraclass_correlation(scores),
        "icc_images": len(scores),
    }


def _percent_stained(study: Study, reading: Reading, rows: Array) -> float | None:
    """Of the rows that count, by the reader's stain calls or else by the measured density."""
    has_classes = np.isin(reading.labels, CLASSES).any()
    rows = rows[reading.labels[rows] == "malignant" if has_classes else is_counted(reading.labels[rows])]
    analysis = study.analyses.get(reading.image, NUCLEI)
    if len(rows) < _FEWEST_FOR_A_SCORE or not analysis.has_dab:
        return None
    where = study.picture(reading.image.name), study.layout().recipe(reading.image, NUCLEI), analysis.quality.white
    dab = [
        analysis.segments.dab[segment] if segment >= 0 else measure_dab(*where, x, y)
        for segment, (x, y) in zip(reading.rows[rows], reading.xy[rows], strict=True)
    ]
    calls = reading.calls[rows]
    return 100 * float(np.where(calls < 0, grades(np.array(dab), study.settings.cutoffs) > 0, calls).mean())
