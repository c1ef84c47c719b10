"""Panels that lie over a screen until they are closed."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Static

from tmatui.exchange.cell_text import printable
from tmatui.tasks.task import UNSURE
from tmatui.tui.screens.base import StudyScreen
from tmatui.tui.widgets.bars import bound_keys, key_text


class Dialog(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss")]
    DEFAULT_CSS = """
    Dialog {
        align: center middle;
        background: $background 70%;
        & > VerticalScroll {
            width: 78; max-width: 100%; height: auto; max-height: 100%; padding: 1 2;
            background: $panel; border: round $faint; scrollbar-size-vertical: 1; scrollbar-background: $panel;
            border-title-color: $accent; border-title-style: bold; border-subtitle-color: $muted;
        }
    }
    """

    def panel(self, title: str, hint: str, parts: Iterable[Widget]) -> VerticalScroll:
        panel = VerticalScroll(*parts)
        panel.border_title, panel.border_subtitle = title, hint
        return panel

    def on_click(self) -> None:
        self.dismiss()


class Help(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,f1,q", "dismiss")]
    DEFAULT_CSS = """
    Help {
        .heading { color: $accent; text-style: bold; margin-top: 1; }
        .heading:first-child { margin-top: 0; }
        Horizontal { height: auto; }
        .term { width: 17; }
        .meaning { width: 1fr; }
    }
    """

    def __init__(self, subject: StudyScreen) -> None:
        super().__init__()
        self._subject = subject

    def compose(self) -> ComposeResult:
        yield self.panel("Help", "↑↓ scroll · esc close", self._parts())

    def _parts(self) -> Iterator[Widget]:
        yield Static("Classes", classes="heading")
        meanings = {**self._subject.shell.labelling.meanings, UNSURE: "not asked again, and not learned from"}
        for name, meaning in meanings.items():
            yield _row(Content.assemble(("● ", f"$overlay-{name}"), name), meaning)
        bound = bound_keys(self._subject)
        shared = [name for name in bound if name.startswith(("app.", "go."))]
        for heading, names in ("This screen", [name for name in bound if name not in shared]), ("Everywhere", shared):
            yield Static(heading, classes="heading")
            for meaning, group in groupby(names, lambda name: self._subject.explain(bound[name][0])):
                keys = " ".join(key_text(binding.key) for name in group for binding in bound[name])
                yield _row(Content.styled(keys, "bold"), meaning)


class Failure(Dialog):
    """An edit was not saved. Only Escape goes on, so that a reader in full flow cannot miss it."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("q", "app.quit")]
    DEFAULT_CSS = "Failure > VerticalScroll { border: round $error; border-title-color: $error; }"

    def __init__(self, error: Exception) -> None:
        super().__init__()
        self._error = error

    def compose(self) -> ComposeResult:
        text = f"{printable(str(self._error))}\n\nThat last change was not saved. Everything before it is."
        yield self.panel("Not saved", "esc go back · q quit", [Static(Content(text))])


def _row(term: Content, meaning: str) -> Widget:
    return Horizontal(Static(term, classes="term"), Static(Content(meaning), classes="meaning"))
