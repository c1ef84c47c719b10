"""Analysing the study's images behind the screens."""

import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from textual.message import Message

from tmatui.study.analyses import Progress
from tmatui.study.study import Study

_STOP_PATIENCE_S = 2.0


@dataclass
class Prepared(Message):
    """One more image is ready or has failed; or, with an exception, the preparation itself has."""

    outcome: Progress | Exception


class Preparation:
    """One pass over the images as they stand. It reports through `post`, from a thread of its own."""

    def __init__(self, study: Study, task: str, post: Callable[[Prepared], object]) -> None:
        self.layout = study.layout()
        self.total = len(self.layout.usable())
        self.ready: frozenset[str] = frozenset()
        self.failed: dict[str, str] = {}
        self.finished = False
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(study, task, post), daemon=True)

    def begin(self) -> None:
        if self._thread.ident is None and not self._stopping.is_set():
            self._thread.start()

    def stop(self, *, wait: bool = False) -> None:
        self._stopping.set()
        if wait and self._thread.is_alive():
            self._thread.join(_STOP_PATIENCE_S)

    def _run(self, study: Study, task: str, post: Callable[[Prepared], object]) -> None:
        try:
            with closing(study.prepare(task)) as steps:
                for step in steps:
                    if self._stopping.is_set():
                        return
                    if step.error:
                        self.failed = self.failed | {step.image: step.error}
                    else:
                        self.ready |= {step.image}
                    self.finished = step.done == step.total
                    post(Prepared(step))
            self.finished = True
        except Exception as error:
            self.finished = True
            post(Prepared(error))
