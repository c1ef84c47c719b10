"""What the study says of an image now: its predictions, its nuclei and its row of the table."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from tmatui.arrays import Array, Triple
from tmatui.store.contents import as_tuples
from tmatui.store.records import Image
from tmatui.study.analyses import Analyses, Entry, Progress
from tmatui.study.flags import grid_flags, quality_flags
from tmatui.study.layout import Layout, is_usable
from tmatui.study.learner import Learner, Training
from tmatui.study.marks import NO_MARKS, MarkIndex
from tmatui.study.nuclei import Nuclei, count_nuclei
from tmatui.study.predictions import Prediction, predict
from tmatui.study.scores import ImageScore, score_nuclei
from tmatui.study.sources import Sources
from tmatui.tasks.analysis import measure_dab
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
        return self._predict(image, self._analyses.entries(training.task)[image.name], training)

    def nuclei(self, image: Image, training: Training) -> Nuclei:
        if sign_off := self._layout().sign_offs.get(image.name):
            return Nuclei.unpack(sign_off.nuclei)
        entry = self._analyses.entries(NUCLEI)[image.name]
        return self._count(image, entry, self._predict(image, entry, training), training)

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
        marks, entry = self._marks.of(image), self._analyses.entries(NUCLEI)[image.name]
        key = (training, marks, entry)
        known = self._rows.get(image.name)
        if known is None or known[0] != key:
            analysis, prediction = self._analyses.load(entry), self._predict(image, entry, training)
            nuclei = self._count(image, entry, prediction, training)
            row = replace(
                score_nuclei(image.name, nuclei, prediction, training, analysis.has_dab),
                labels=sum(label.task == NUCLEI.name and label.label != UNSURE for label in marks.labels),
                radius_px=entry.recipe.calibration.radius_px,
            )
            row = replace(row, flags=tuple(quality_flags(row, nuclei, analysis, training)))
            known = self._rows[image.name] = key, row
        return known[1]

    @staticmethod
    def with_details(image: Image, row: ImageScore) -> ImageScore:
        """With what the reader and the grid say of the image."""
        row = replace(row, image=image.name, case=image.case, control=image.control)
        return replace(row, by_eye_percent=image.by_eye_percent, flags=(*grid_flags(image), *row.flags))

    def _predict(self, image: Image, entry: Entry, training: Training) -> Prediction:
        self._sources.path(entry.file)  # a cached analysis must not hide a changed file
        lesson = self._learners[training.task.name].lesson(image, entry)
        segments = self._analyses.load(entry).segments
        return predict(segments, training.in_image(lesson), lesson.held if lesson else (), self._marks.of(image).areas)

    def _count(self, image: Image, entry: Entry, prediction: Prediction, training: Training) -> Nuclei:
        analysis = self._analyses.load(entry)

        def dab_at(points: Array) -> Array:
            return np.array([self._dab_at(entry, analysis.quality.white, x, y) for x, y in points.tolist()])

        areas, radius_px = self._marks.of(image).areas, entry.recipe.calibration.radius_px
        return count_nuclei(prediction, training, areas, radius_px, dab_at, analysis.has_dab)

    def _measure_dab(self, entry: Entry, white: Triple, x: float, y: float) -> float:
        return measure_dab(self._sources.picture(entry.file), entry.recipe, white, x, y)
