"""What the viewer knows of one image, and what a key means at a point of it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tmatui.arrays import Array, Triple
from tmatui.store.records import SETTLED, Area, Label
from tmatui.study.areas import in_areas
from tmatui.study.nuclei import Nuclei
from tmatui.study.predictions import Prediction, best_classes
from tmatui.study.study import Study
from tmatui.tasks.task import BACKGROUND, NUCLEI, TASKS


@dataclass(frozen=True, slots=True)
class Spot:
    """What lies at a point. A label goes to (x, y), so that a nucleus is never labelled twice over."""

    x: float
    y: float
    label: str = BACKGROUND
    """The class in force."""
    guess: tuple[str, float] | None = None
    """The model's own class and its probability; None where the method found no segment."""
    dab: float | None = None
    grade: int | None = None
    """None, like `dab`, for anything but a counted nucleus in an image of haematoxylin and DAB."""
    holder: Label | None = None
    """The label that holds here, whoever gave it."""
    scored: bool = True


@dataclass(frozen=True, slots=True, eq=False)
class Scene:
    image: str
    radius_px: float
    white: Triple
    areas: tuple[Area, ...]
    prediction: Prediction
    guesses: Array
    """The model's own class for each segment."""
    nuclei: Nuclei | None
    """None for the patterns task. In an image that is signed off they are the frozen ones."""

    def spot_at(self, x: float, y: float) -> Spot:
        point, segments = np.array([[x, y]]), self.prediction.segments
        row, counted = int(segments.locate(point)[0]), self._nucleus_near(x, y)
        if self.nuclei is not None and row >= 0 and row in self.nuclei.rows:
            counted = int(np.flatnonzero(self.nuclei.rows == row)[0])
        spot = Spot(x, y, scored=bool(in_areas(self.areas, point)[0][0]))
        if self.nuclei is not None and counted is not None:
            nucleus, row = self.nuclei[counted], int(self.nuclei.rows[counted])
            spot = Spot(nucleus.x, nucleus.y, nucleus.label, dab=nucleus.dab, grade=nucleus.grade)
        elif row >= 0 and (self.nuclei is None or self.prediction.classes[row] != BACKGROUND):
            x, y = segments.xy[row].astype(float).round(2).tolist()
            spot = replace(spot, x=x, y=y, label=str(self.prediction.classes[row]))
        holder = self._holder(row, spot.x, spot.y)
        return replace(
            spot,
            x=holder.x if holder else spot.x,
            y=holder.y if holder else spot.y,
            guess=(str(self.guesses[row]), float(self.prediction.confidence[row])) if row >= 0 else None,
            holder=holder,
        )

    def _nucleus_near(self, x: float, y: float) -> int | None:
        if not self.nuclei:
            return None
        away = np.hypot(*(self.nuclei.xy - (x, y)).T)
        return int(away.argmin()) if away.min() <= self.radius_px else None

    def _holder(self, row: int, x: float, y: float) -> Label | None:
        for one in self.prediction.held:
            if one.row == row and (row >= 0 or math.dist((x, y), (one.label.x, one.label.y)) <= self.radius_px):
                return one.label
        return None


def scene_of(study: Study, image: str, task: str) -> Scene:
    """Waits for the image's analysis and for the model."""
    layout, training = study.layout(), study.training(task)
    record = layout.image(image)
    prediction = study.results.prediction(record, training)
    return Scene(
        image,
        layout.calibration(record).radius_px,
        study.analyses.get(record, TASKS[task]).quality.white,
        study.areas(image),
        prediction,
        best_classes(prediction.probabilities, training)[0],
        study.results.nuclei(record, training) if task == NUCLEI.name else None,
    )


def own_labels(study: Study, image: str, task: str) -> list[Label]:
    """The present reader's, with those that settle a disagreement last."""
    labels = study.marks.of(study.layout().image(image)).labels
    own = (label for label in labels if (label.reader, label.task) == (study.reader, task))
    return sorted(own, key=lambda label: label.source == SETTLED)


def area_at(study: Study, image: str, x: float, y: float) -> Area | None:
    """The topmost of the image's areas that holds a point."""
    areas = reversed(study.areas(image))
    return next((area for area in areas if in_areas([replace(area, kind="include")], np.array([[x, y]]))[0][0]), None)
