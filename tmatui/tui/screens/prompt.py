"""Asking for a line of text, at the foot of the screen so that the picture stays in sight."""

from collections.abc import Callable
from os.path import expanduser
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.suggester import Suggester
from textual.widgets import Input, Static

from tmatui.errors import TmatuiError
from tmatui.exchange.cell_text import printable


class Prompt(ModalScreen[None]):
    """`accept` gets the answer. If it raises, the reader sees why and can mend the answer."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("tab", "complete", priority=True),
    ]
    DEFAULT_CSS = """
    Prompt {
        background: transparent;
        Vertical { dock: bottom; height: auto; background: $panel; padding: 0 1; }
        Horizontal { height: 1; }
        #question { width: auto; color: $accent; text-style: bold; margin-right: 1; }
        #hint { color: $muted; }
        Input, Input:focus { width: 1fr; background: $panel; background-tint: transparent; }
    }
    """

    def __init__(
        self,
        question: str,
        hint: str,
        accept: Callable[[str], object],
        value: str = "",
        suggester: Suggester | None = None,
    ) -> None:
        super().__init__()
        self._question, self._accept = question, accept
        self._hint = Static(Content(f"{printable(hint)} · esc cancels"), id="hint")
        self._input = Input(printable(value), suggester=suggester, compact=True)
        self._input.cursor_blink = False

    def compose(self) -> ComposeResult:
        yield Vertical(self._hint, Horizontal(Static(Content(printable(self._question)), id="question"), self._input))

    def action_complete(self) -> None:
        self._input.action_end()
        self._input.action_cursor_right()

    def on_input_submitted(self, message: Input.Submitted) -> None:
        try:
            self._accept(message.value.strip())
        except (TmatuiError, OSError) as error:
            self._hint.update(Content.styled(printable(str(error)), "$error"))
        else:
            self.dismiss()


class PathSuggester(Suggester):
    def __init__(self) -> None:
        super().__init__(use_cache=False, case_sensitive=True)

    async def get_suggestion(self, value: str) -> str | None:
        start = value.rpartition("/")[2]
        try:
            folder = as_path(value.removesuffix(start))
            found = min(path for path in folder.iterdir() if path.name.startswith(start) and path.name.isprintable())
        except (OSError, ValueError):
            return None
        return value + found.name.removeprefix(start) + "/" * found.is_dir()


def as_path(text: str) -> Path:
    return Path(expanduser(text))  # noqa: PTH111 (Path's own raises for an unknown user)


def as_percent(text: str) -> float | None:
    """None for no text."""
    try:
        percent = float(text.removesuffix("%").replace(",", ".")) if text else None
    except ValueError:
        percent = -1
    if percent is not None and not 0 <= percent <= 100:
        raise TmatuiError(f"{text!r} is not a percentage from 0 to 100")
    return percent
