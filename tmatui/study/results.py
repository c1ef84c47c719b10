"""What the study says of an image now: its predictions, its nuclei and its row of the table."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from tmatui.arrays import Array, Triple
from tmatui.store.contents import as_tuples
from tmatui.store.records import File, Image
from tmatui.study.analyses import Analyses, Progress
from tmatui.study.flags import grid_flags, quality_flags
from tmatui.study.layout import Layout, is_usable
from tmatui.study.learner import Learner, Training
from tmatui.study.marks import NO_MARKS, MarkIndex
from tmatui.study.nuclei import Nuclei, count_nuclei
from tmatui.study.predictions import Prediction, predict
from tmatui.study.scores import ImageScore, score_nuclei
from tmatui.study.sources import Sources
from tmatui.tasks.analysis import Recipe, measure_dab
from tmatui.tasks.task import NUCLEI, UNSURE


class Results:
    def __init__(
        self,
        layout: Callable[[], Layout],
        sources: Sources,
        analyses: Analyses,
        marks: MarkIndex,
        learners: dict[str, Learner],
    ) -> None:
        self._layout, self._sources, self._analyses, self._marks = layout, sources, analyses, marks
        self._learners = learners
        self._rows: dict[str, tuple[object, ImageScore]] = {}
        self._dab_at = lru_cache(100_000)(self._measure_dab)

    def prediction(self, image: Image, training: Training) -> Prediction:
        self._sources.path(self._layout().file_of(image))  # a cached analysis must not hide a changed file
        lesson = self._learners[training.task.name].lesson(image)
        segments = self._analyses.get(image, training.task).segments
        return predict(segments, training, lesson.held if lesson else (), self._marks.of(image).areas)

    def nuclei(self, image: Image, training: Training) -> Nuclei:
        if sign_off := self._layout().sign_offs.get(image.name):
            return Nuclei.unpack(sign_off.nuclei)
        return self._count(image, self.prediction(image, training), training)

    def score(self, image: Image, training: Training) -> ImageScore:
        layout = self._layout()
        if not is_usable(image):
            return self.with_details(image, ImageScore(image.name))
        self._sources.path(layout.file_of(image))
        if sign_off := layout.sign_offs.get(image.name):
            frozen = {column: as_tuples(value) for column, value in json.loads(sign_off.scores).items()}
            return self.with_details(image, replace(ImageScore(**frozen), signed_off=True))
        return self.with_details(image, self.measured(image, training))

    def table(self, on_progress: Callable[[Progress], None]) -> list[ImageScore]:
        layout, learner = self._layout(), self._learners[NUCLEI.name]
        # The model needs the labelled images; each of the others is scored while its analysis is still in memory.
        taught = {image.name for image in layout.usable() if self._marks.of(image) != NO_MARKS}
        stages = [[image for image in layout.usable() if (image.name in taught) == first] for first in (True, False)]
        errors: dict[str, str] = {}
        training = None
        for images in stages:
            for step in self._analyses.prepare(images, NUCLEI):
                errors[step.image] = step.error
                if training and not step.error and step.image not in layout.sign_offs:
                    self.measured(layout.images[step.image], training)
                on_progress(replace(step, done=len(errors), total=sum(map(len, stages))))
            training = training or learner.training()
        assert training
        return [
            self.with_details(image, ImageScore(name, flags=("not scored",), error=errors[name]))
            if errors.get(name)
            else self.score(image, training)
            for name, image in layout.images.items()
        ]

    def measured(self, image: Image, training: Training) -> ImageScore:
        """The columns that a sign-off freezes."""
        marks = self._marks.of(image)
        key = (training, marks, self._analyses.entries(NUCLEI)[image.name])
        known = self._rows.get(image.name)
        if known is None or known[0] != key:
            analysis, prediction = self._analyses.get(image, NUCLEI), self.prediction(image, training)
            nuclei = self._count(image, prediction, training)
            row = replace(
                score_nuclei(image.name, nuclei, prediction, training, analysis.has_dab),
                labels=sum(label.task == NUCLEI.name and label.label != UNSURE for label in marks.labels),
                radius_px=self._layout().calibration(image).radius_px,
            )
            row = replace(row, flags=tuple(quality_flags(row, nuclei, analysis, training)))
            known = self._rows[image.name] = key, row
        return known[1]

    @staticmethod
    def with_details(image: Image, row: ImageScore) -> ImageScore:
        """With what the reader and the grid say of the image."""
        row = replace(row, image=image.name, case=image.case, control=image.control)
        return replace(row, by_eye_percent=image.by_eye_percent, flags=(*grid_flags(image), *row.flags))

    def _count(self, image: Image, prediction: Prediction, training: Training) -> Nuclei:
        layout, analysis = self._layout(), self._analyses.get(image, NUCLEI)

        def dab_at(points: Array) -> Array:
            if not len(points):
                return np.zeros(0)
            where = layout.file_of(image), layout.recipe(image, NUCLEI), analysis.quality.white
            return np.array([self._dab_at(*where, x, y) for x, y in points.tolist()])

        areas, radius_px = self._marks.of(image).areas, layout.calibration(image).radius_px
        return count_nuclei(prediction, training, areas, radius_px, dab_at, analysis.has_dab)

    def _measure_dab(self, file: File, recipe: Recipe, white: Triple, x: float, y: float) -> float:
        return measure_dab(self._sources.picture(file), recipe, white, x, y)
