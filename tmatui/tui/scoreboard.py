"""Every image's scores, worked out a few at a time behind a screen, so that a large study never holds it up."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from tmatui.errors import TmatuiError
from tmatui.store.records import Image
from tmatui.study.layout import is_usable
from tmatui.study.learner import Training
from tmatui.study.patterns import ImagePattern, image_pattern
from tmatui.study.results import Results
from tmatui.study.scores import ImageScore
from tmatui.tasks.task import NUCLEI
from tmatui.tui.screens.base import StudyScreen

Score: TypeAlias = ImageScore | ImagePattern

_BATCH_S = 0.3


class Scoreboard:
    """Of the task at hand. `changed` is called after each batch of rows."""

    def __init__(self, screen: StudyScreen, changed: Callable[[], object]) -> None:
        self._screen, self._changed = screen, changed
        self.rows: dict[str, Score] = {}
        """The newest of each image, which may be from before the last edit."""
        self._revisions: dict[str, int] = {}
        self._first: list[str] = []

    def is_fresh(self, image: str) -> bool:
        return self._revisions.get(image) == self._screen.study.revision

    def follow(self, first: Iterable[str] = ()) -> None:
        """Brings the rows up to date, beginning with those named, for as long as the screen is in use."""
        self._first = list(first) or self._first
        screen, images = self._screen, self._screen.study.layout().images
        preparation, revision = screen.shell.preparation, screen.study.revision
        if screen.shell.study_screen is not screen:
            return
        due = [
            images[name]
            for name in dict.fromkeys([*self._first, *images])
            if name in images and not self.is_fresh(name)
            if name in preparation.ready or name in preparation.failed or not is_usable(images[name])
        ]
        if due:
            screen.work(
                "scores",
                lambda: self._batch(due, preparation.failed, revision),
                lambda rows: self._take(rows, revision),
            )

    def _batch(self, images: Sequence[Image], failed: dict[str, str], revision: int) -> dict[str, Score]:
        try:
            training = self._screen.study.training(self._screen.shell.labelling.name)
        except TmatuiError as error:
            return {image.name: self._unscored(image, str(error)) for image in images}
        rows, until_s = {}, time.monotonic() + _BATCH_S
        for image in images:
            if self._screen.study.revision != revision:
                break
            try:
                reason = failed.get(image.name) if is_usable(image) else None
                rows[image.name] = self._unscored(image, reason) if reason else self._score(image, training)
            except TmatuiError as error:
                rows[image.name] = self._unscored(image, str(error))
            if time.monotonic() > until_s:
                break
        return rows

    def _take(self, rows: dict[str, Score], revision: int) -> None:
        self.rows |= rows
        self._revisions |= dict.fromkeys(rows, revision)
        self._changed()
        self.follow()

    def _score(self, image: Image, training: Training) -> Score:
        study = self._screen.study
        return study.results.score(image, training) if training.task is NUCLEI else image_pattern(study, image.name)

    def _unscored(self, image: Image, error: str) -> Score:
        if self._screen.shell.labelling is NUCLEI:
            return Results.with_details(image, ImageScore(image.name, flags=("not scored",), error=error))
        return ImagePattern(image.name, flags=("not scored",), error=error)
