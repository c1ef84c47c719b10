"""The labelling screen's live figures. They follow the labels, and never hold up the next question."""

import time
from collections.abc import Callable
from contextlib import suppress

from tmatui.errors import TmatuiError
from tmatui.study.patterns import ImagePattern, image_pattern
from tmatui.study.scores import ImageScore, total
from tmatui.tasks.task import NUCLEI
from tmatui.tui.screens.base import StudyScreen

_REST_FACTOR = 3
"""After scoring the whole study, rest so many times as long: a large one would keep a core busy for good."""


class Tally:
    def __init__(self, screen: StudyScreen, changed: Callable[[], object]) -> None:
        self._screen, self._changed = screen, changed
        self.scores: dict[str, ImageScore] = {}
        self.patterns: dict[str, ImagePattern] = {}
        self.study: ImageScore | None = None
        self.settled = False
        self._totalled: object = None
        self._resting = False

    def follow(self, image: str | None) -> None:
        """Brings the image's figures up to date, and then the study's."""
        screen = self._screen
        if screen.shell.labelling is not NUCLEI:
            if image:
                screen.work("image", lambda: image_pattern(screen.study, image), self._take_pattern)
        elif image:
            screen.work("image", lambda: screen.study.score(image), self._take_score)
        else:
            self._total()

    def _take_pattern(self, pattern: ImagePattern) -> None:
        self.patterns[pattern.image] = pattern
        self._changed()

    def _take_score(self, score: ImageScore) -> None:
        self.scores[score.image] = score
        self._changed()
        self._total()

    def _total(self) -> None:
        screen = self._screen
        preparation = screen.shell.preparation
        state = screen.study.revision, preparation.ready
        busy = self._resting or screen.shell.jobs.is_busy(f"{screen.name}.study")
        # A total of some of the images would pass for the study's.
        if state != self._totalled and not busy and preparation.finished and screen.is_current:
            self._totalled = state
            screen.work("study", lambda: self._score_all(preparation.ready), self._take_total)

    def _score_all(self, names: frozenset[str]) -> tuple[list[ImageScore] | None, bool, float]:
        study, started_s, rows = self._screen.study, time.monotonic(), []
        # The question's own worker reports what is wrong; here it only leaves the column open.
        with suppress(TmatuiError):
            training = study.training()
            for image in study.layout().usable():
                if not self._screen.is_running:
                    return None, False, 0
                if image.name in names:
                    rows.append(study.results.score(image, training))
            return rows, study.is_settled(), time.monotonic() - started_s
        return None, False, 0

    def _take_total(self, outcome: tuple[list[ImageScore] | None, bool, float]) -> None:
        rows, self.settled, took_s = outcome
        self.study = None if rows is None else total(rows)
        self.scores = {row.image: row for row in rows or ()} | self.scores
        self._changed()
        self._resting = True
        self._screen.set_timer(_REST_FACTOR * took_s + 0.01, self._rested)

    def _rested(self) -> None:
        self._resting = False
        self._total()
