"""The app's shell: it holds the study, moves between screens, and deals with errors and signals."""

import asyncio
import gc
import signal
import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from textual import events
from textual.app import SystemCommand
from textual.screen import Screen

from tmatui.errors import TmatuiError
from tmatui.exchange.cell_text import printable
from tmatui.render.themes import Theme
from tmatui.study.study import Study
from tmatui.tasks.task import TASKS, Task
from tmatui.tui.config import Config, load_config, textual_theme
from tmatui.tui.graphics.host import PictureHost
from tmatui.tui.graphics.terminal import Terminal, probe
from tmatui.tui.graphics.tmux import passthrough_allowed
from tmatui.tui.preparation import Preparation, Prepared
from tmatui.tui.presses import CLICK
from tmatui.tui.screens import SCREENS
from tmatui.tui.screens.base import StudyScreen
from tmatui.tui.widgets.bars import bound_keys, key_text

_FIRST_PICTURE_S = 0.5
"""Analysis waits for the first picture, which it would delay; but no longer than this."""
_MOST_NAMED = 3
"""Beyond so many unreadable images the title bar only counts them; the tables have each one's cause."""
_REFRESH_WHILE_PREPARING_S = 1.0
_SWITCH_INTERVAL_S = 0.0002
"""How long a worker may keep the interpreter from a key press. Python's 5 ms would be paid at every hand-over."""


def run(
    study: Study, graphics: str = "auto", task: str = "nuclei", blind: bool = False, theme: str | None = None
) -> None:
    """Runs the app on an open study until the reader quits or the terminal goes away."""
    config = load_config(theme)
    put_keys_first()
    with passthrough_allowed():
        app = Tmatui(study, probe(), graphics=graphics, task=task, blind=blind, config=config)
        app.run()
    app.preparation.stop(wait=True)
    if app.return_code:
        raise TmatuiError("the app stopped on the fault shown above. Every label that it acknowledged is saved")


def put_keys_first() -> None:
    """Sets the interpreter up to answer a key while workers run."""
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    gc.freeze()  # Or a full collection would walk all that has been imported, in the middle of a key press.


class Tmatui(PictureHost):
    TITLE = "tmatui"
    # The screens have the keys, so that a dialog silences them and the user can remap them all.
    ENABLE_COMMAND_PALETTE = False
    CSS = """
    CommandPalette { background: $background 70%; }
    CommandPalette > Vertical { width: 72; max-width: 100%; margin-top: 2; }
    CommandPalette #--input, CommandList { background: $panel; }
    SearchIcon { display: none; }
    ToastRack { margin-bottom: 2; }
    Toast { background: $panel; }
    """

    def __init__(
        self,
        study: Study,
        terminal: Terminal | None = None,
        *,
        graphics: str = "auto",
        task: str = "nuclei",
        blind: bool = False,
        config: Config | None = None,
        start: str = "label",
    ) -> None:
        super().__init__(terminal or Terminal(truecolour=True), graphics)
        self.study: Study = study
        self.labelling: Task = TASKS[task]
        self.blind = blind
        self.config, self._start = config or Config(), start
        self.key_press = events.Key("", None)
        """The key or click that is being acted on. Its time says what the reader could see."""
        self.animation_level = "none"
        self._refresh_is_due = False
        self._lost: set[str] = set()
        for theme in self.config.themes.values():
            self.register_theme(textual_theme(theme))
        self.theme = self.config.theme
        for name in self.available_themes.keys() - self.config.themes.keys():
            self.unregister_theme(name)

    @property
    def colours(self) -> Theme:
        return self.config.themes[self.theme]

    @property
    def epoch(self) -> object:
        return self.study.layout()

    @property
    def study_screen(self) -> StudyScreen | None:
        """The screen in use, even if a dialog lies over it."""
        return next((screen for screen in self.screen_stack if isinstance(screen, StudyScreen)), None)

    async def on_mount(self) -> None:  # type: ignore[override]
        self.preparation = Preparation(self.study, self.labelling.name, self.post_message)
        self.set_timer(0.001 if self.is_headless else _FIRST_PICTURE_S, self.preparation.begin)
        self.set_keymap(self.config.keys)
        self.theme_changed_signal.subscribe(self, lambda _: self.refresh_study())
        if not self.is_headless:
            for number in signal.SIGHUP, signal.SIGTERM, signal.SIGINT:
                asyncio.get_running_loop().add_signal_handler(number, self.exit)
        await self.go(self._start)

    def on_picture_view_drawn(self) -> None:
        self.preparation.begin()

    def on_unmount(self) -> None:
        self.preparation.stop()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            self.key_press = event
        elif isinstance(event, events.MouseDown) and not event.is_forwarded:
            self.key_press = events.Key(CLICK, None)
            self.key_press.time = event.time
        await super().on_event(event)

    def offers(self, name: str) -> bool:
        return SCREENS[name].suits(self)

    async def go(self, name: str, image: str | None = None, point: tuple[float, float] | None = None) -> None:
        """Brings up a screen of the table, and has it show an image, at a point of its file."""
        if not self.is_screen_installed(name):
            self.install_screen(SCREENS[name].load()(name), name)
        screen = self.get_screen(name, StudyScreen)
        if screen is not self.screen:
            await (self.switch_screen(screen) if self.study_screen else self.push_screen(screen))
        if image is not None:
            screen.visit(image, point)
        self.refresh_study()

    def refresh_study(self) -> None:
        """Brings the screen in use up to date, and analyses whatever a changed radius or grid calls for."""
        if self.preparation.layout is not self.study.layout():
            entries = self.study.analyses.entries(self.labelling)
            if not all(self.study.analyses.is_ready(entries[image.name]) for image in self.study.layout().usable()):
                self._prepare_again()
        if screen := self.study_screen:
            screen.show_notes()
            screen.refresh_study()

    def lose(self, image: str, error: TmatuiError) -> None:
        """An image that was ready cannot be read any more. A new pass over the files takes it out of the queue."""
        if image not in self._lost:
            self._lost.add(image)
            self.report(error)
            self._prepare_again()

    def notes(self) -> tuple[str, ...]:
        """For the title bar, the most important first."""
        preparation = self.preparation
        done, failed = len(preparation.ready) + len(preparation.failed), len(preparation.failed)
        notes = (
            "" if preparation.finished else f"preparing {done}/{preparation.total}",
            f"{failed} unreadable" if failed else "",
            "second reading" if self.study.second_reading else "",
            "blind" if self.blind else "",
            self.study.path.name if self.study.path else "",
            self.study.reader,
        )
        return tuple(filter(None, notes))

    def on_prepared(self, message: Prepared) -> None:
        step = message.outcome
        if isinstance(step, Exception):
            self.report(step)
        elif step.error and step.image not in self._lost and len(self.preparation.failed) <= _MOST_NAMED:
            self._lost.add(step.image)
            self.report(TmatuiError(step.error))
        if isinstance(step, Exception) or step.done in (1, step.total):
            self.refresh_study()
        elif not self._refresh_is_due:
            self._refresh_is_due = True
            self.set_timer(_REFRESH_WHILE_PREPARING_S, self._refresh_when_due)

    def save(self, change: Callable[[], object]) -> bool:
        """Makes an edit. False if it was not saved, which the reader then has to acknowledge."""
        try:
            change()
        except (TmatuiError, OSError) as error:
            from tmatui.tui.screens.dialogs import Failure

            self.push_screen(Failure(error))
            return False
        return True

    def report(self, error: Exception) -> None:
        """The one handler for workers' errors. Any but the user's own is a fault, and ends the app."""
        if not isinstance(error, TmatuiError | OSError):
            super().report(error)
        elif (message := printable(str(error))) not in [shown.message for shown in self._notifications]:
            self.notify(message, severity="error", timeout=10, markup=False)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if isinstance(screen, StudyScreen):
            for name, (binding, *_) in bound_keys(screen).items():
                if name != "app.palette":
                    title = f"{screen.explain(binding)} ({key_text(binding.key)})"
                    yield SystemCommand(title, "", partial(self._command, screen, binding.action))
        for name in self.config.themes:
            yield SystemCommand(f"Theme: {printable(name)}", "", partial(setattr, self, "theme", name))

    def action_help_quit(self) -> None:
        self.exit()

    async def _command(self, screen: StudyScreen, action: str) -> None:
        self.key_press = events.Key("", None)
        await self.run_action(action, screen)

    def _prepare_again(self) -> None:
        self.preparation.stop()
        self.preparation = Preparation(self.study, self.labelling.name, self.post_message)
        self.preparation.begin()

    def _refresh_when_due(self) -> None:
        self._refresh_is_due = False
        self.refresh_study()
