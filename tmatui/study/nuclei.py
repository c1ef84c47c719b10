"""The nuclei of one image: those that the model counts, and those that the reader added."""

import base64
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import NamedTuple, Self, overload

import numpy as np

from tmatui.arrays import Array
from tmatui.nuclei.grading import grades
from tmatui.store.records import Area
from tmatui.study.areas import in_areas
from tmatui.study.learner import Training
from tmatui.study.marks import is_nucleus, points_of
from tmatui.study.predictions import CLASS_TEXT, Prediction, circle_rays
from tmatui.tasks.task import BACKGROUND, NUCLEUS


class Nucleus(NamedTuple):
    x: float
    y: float
    label: str
    stained: bool | None
    """None, like `grade` and `dab`, in an image that is not haematoxylin and DAB."""
    grade: int | None
    dab: float | None
    confidence: float
    labelled: bool


@dataclass(frozen=True, slots=True, eq=False)
class Nuclei(Sequence[Nucleus]):
    """A sequence of `Nucleus`, kept as columns."""

    xy: Array
    rays: Array
    """As in `Segments`."""
    labels: Array
    dab: Array
    grades: Array
    """int8: 0 to 3, or -1 in an image that is not haematoxylin and DAB."""
    confidence: Array
    """The model's probability for the nucleus's class; 1 where the reader gave it."""
    labelled: Array
    stain_called: Array
    """The reader made the stain call."""
    rows: Array
    """Of the image's segments; -1 for a nucleus that the reader added."""

    def __len__(self) -> int:
        return len(self.xy)

    def __iter__(self) -> Iterator[Nucleus]:
        return iter(self[:])

    @overload
    def __getitem__(self, index: int) -> Nucleus: ...
    @overload
    def __getitem__(self, index: slice) -> list[Nucleus]: ...
    def __getitem__(self, index: int | slice) -> Nucleus | list[Nucleus]:
        rows = index if isinstance(index, slice) else [index]
        xy, dab, confidence = (
            column[rows].astype(float).round(digits)
            for column, digits in ((self.xy, 2), (self.dab, 4), (self.confidence, 3))
        )
        columns = (xy, self.labels[rows], self.grades[rows], dab, confidence, self.labelled[rows])
        nuclei = [
            Nucleus(x, y, label, grade > 0, grade, density, sure, labelled)
            if grade >= 0
            else Nucleus(x, y, label, None, None, None, sure, labelled)
            for (x, y), label, grade, density, sure, labelled in zip(*(c.tolist() for c in columns), strict=True)
        ]
        return nuclei if isinstance(index, slice) else nuclei[0]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def pack(self) -> str:
        """As text, for a sign-off. Outlines are rounded to whole pixels, which halves it."""
        buffer = io.BytesIO()
        frozen = replace(self, rays=self.rays.round(), rows=np.full(len(self), -1))
        np.savez_compressed(buffer, **{field.name: getattr(frozen, field.name) for field in fields(self)})
        return base64.b64encode(buffer.getvalue()).decode()

    @classmethod
    def unpack(cls, text: str) -> Self:
        return cls(**np.load(io.BytesIO(base64.b64decode(text))))


def count_nuclei(
    prediction: Prediction,
    training: Training,
    areas: Sequence[Area],
    radius_px: float,
    dab_at: Callable[[Array], Array],
    has_dab: bool,
) -> Nuclei:
    """`dab_at` measures the points that the method found no segment for."""
    segments, rows = prediction.segments, np.flatnonzero((prediction.classes != BACKGROUND) & prediction.scored)
    missed = [one.label for one in prediction.held if one.row < 0 and is_nucleus(one.label)]
    scored, area_classes = in_areas(areas, points_of(missed))
    added = [label for label, is_scored in zip(missed, scored, strict=True) if is_scored]
    classes = [
        label.label if label.label != NUCLEUS else area_class or _class_nearby(label.x, label.y, prediction, training)
        for label, area_class in zip(added, area_classes[scored], strict=True)
    ]
    calls = np.full(len(segments), -1)
    for one in prediction.held:
        if one.row >= 0 and one.label.stained is not None:
            calls[one.row] = one.label.stained
    calls = np.append(calls[rows], [-1 if label.stained is None else label.stained for label in added])
    dab = np.append(segments.dab[rows], dab_at(points_of(added)))
    measured = grades(dab, training.cutoffs)
    graded = np.where(calls < 0, measured, np.maximum(measured, 1) * calls) if has_dab else np.full(len(dab), -1)
    return Nuclei(
        xy=np.vstack([segments.xy[rows], points_of(added)]),
        rays=np.vstack([segments.rays[rows], circle_rays(len(added), radius_px, segments.rays.shape[1])]),
        labels=np.append(prediction.classes[rows], np.array(classes, CLASS_TEXT)),
        dab=dab.astype(np.float32),
        grades=graded.astype(np.int8),
        confidence=np.append(np.where(prediction.class_given, 1, prediction.confidence)[rows], np.ones(len(added))),
        labelled=np.append(prediction.labelled[rows], np.ones(len(added), bool)),
        stain_called=calls >= 0,
        rows=np.append(rows, np.full(len(added), -1)),
    )


def _class_nearby(x: float, y: float, prediction: Prediction, training: Training) -> str:
    """For an added nucleus of unknown class, which has no features to judge it by."""
    nuclei = np.flatnonzero(prediction.classes != BACKGROUND)
    if len(training.classes) < 2 or not len(nuclei):
        return training.classes[0] if training.classes else NUCLEUS
    return str(prediction.classes[nuclei[np.hypot(*(prediction.segments.xy[nuclei] - (x, y)).T).argmin()]])
