"""Work off the UI thread."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from tmatui.tui.graphics.host import PictureHost

Result = TypeVar("Result")


class Jobs:
    """A group runs one job at a time. A job that is overtaken before it has started is dropped."""

    def __init__(self, app: "PictureHost") -> None:
        self._app = app
        self._waiting: dict[str, tuple[Callable[[], Any], Callable[[Any], object], object]] = {}
        self._running: set[str] = set()

    def start(self, group: str, job: Callable[[], Result], then: Callable[[Result], object]) -> None:
        """Runs `job` on a thread, and `then` with its result on the UI thread. An error goes to the app's handler."""
        self._waiting[group] = job, then, self._app.epoch
        if group not in self._running:
            self._running.add(group)
            self._app.run_worker(self._work_off(group), group=group)

    def is_busy(self, group: str) -> bool:
        return group in self._running

    async def _work_off(self, group: str) -> None:
        while group in self._waiting:
            job, then, epoch = self._waiting.pop(group)
            try:
                result = await asyncio.to_thread(job)
                if self._app.is_running and not self._app._exit:
                    then(result)
            except Exception as error:
                if epoch is self._app.epoch:
                    self._app.report(error)
        self._running.discard(group)
