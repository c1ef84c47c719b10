import asyncio
import sys
import time
from contextlib import ExitStack, asynccontextmanager

import pytest
from textual import events

from benchmarks.terminal_pty import Pty
from benchmarks.terminal_screen import Screen
from tmatui.tui.app import Tmatui
from tmatui.tui.graphics.terminal import Terminal


@pytest.fixture
def until():
    """`await until(lambda: ...)` waits for the app's workers to make something true, and gives its value."""

    async def until(condition):
        deadline = time.monotonic() + 20
        while not (value := condition()):
            assert time.monotonic() < deadline, "it never happened"
            await asyncio.sleep(0.01)
        return value

    return until


@pytest.fixture
def open_app(until):
    """`async with open_app(study, start="label") as pilot` runs the app headless, with every image analysed."""

    @asynccontextmanager
    async def open_app(study, size=(80, 24), **options):
        app = Tmatui(study, Terminal(truecolour=True, sixel=True), **options)
        async with app.run_test(size=size, notifications=True) as pilot:
            await until(lambda: app.study_screen and app.preparation.finished)
            yield pilot

    return open_app


@pytest.fixture
def press():
    """`await press(pilot, "1", "2")` presses keys as a reader does, a second apart by the events' own clock."""
    clock = time.monotonic()

    async def press(pilot, *keys, gap_s=1.0):
        nonlocal clock
        for key in keys:
            event = events.Key(key, key if len(key) == 1 else None)
            clock = event.time = (max(clock, event.time) if gap_s >= 1 else clock) + gap_s
            pilot.app.post_message(event)
            await pilot.pause()

    return press


@pytest.fixture
def screen_text():
    """`screen_text(app)` is all that the screen says, a line for each row."""
    return lambda app: "\n".join(strip.text for strip in app.screen._compositor.render_strips())


class Session(Pty):
    """A program on a pseudo-terminal, with the screen that its output makes."""

    _screen, _fed = None, 0

    @property
    def screen(self):
        self._screen = self._screen or Screen(self.size)
        chunks, self._fed = self.chunks[self._fed : (count := len(self.chunks))], count
        self._screen.feed(b"".join(data for _, data in chunks))
        return self._screen

    def resize(self, size):
        self._screen, self._fed = None, len(self.chunks)
        super().resize(size)

    def see(self, text):
        self.wait_for(lambda: text in self.screen.text)


@pytest.fixture
def terminal():
    """`terminal("sixel", "label", path)` starts tmatui on a pseudo-terminal of that kind."""
    with ExitStack() as sessions:
        yield lambda kind, *words, size=(80, 24), **options: sessions.enter_context(
            Session([sys.executable, "-m", "tmatui", *words], kind, size, **options)
        )
