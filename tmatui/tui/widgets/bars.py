"""The lines at the top and bottom of every screen. Each leaves out what does not fit, and clips nothing."""

from ast import literal_eval
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from rich.cells import cell_len
from textual.binding import Binding
from textual.content import Content
from textual.keys import format_key
from textual.reactive import reactive
from textual.screen import Screen
from textual.style import Style
from textual.widget import Widget

from tmatui.exchange.cell_text import printable
from tmatui.tui.screens import SCREENS

_KEY_WORDS = {"enter": "enter", "backspace": "bksp", "escape": "esc", "pageup": "pgup", "pagedown": "pgdn"}


def key_text(key: str) -> str:
    *modifiers, last = key.split("+")
    return "+".join([*modifiers, _KEY_WORDS.get(last) or format_key(last)])


def bound_keys(screen: Screen[Any]) -> dict[str, list[Binding]]:
    """The bindings in force on a screen, after remapping, by id and in the order of their declaration."""
    nodes = screen.focused.ancestors_with_self if screen.focused else [screen]
    bound: dict[str, list[Binding]] = {}
    for node in nodes:
        for kind in type(node).__mro__:
            for binding in vars(kind).get("BINDINGS", ()):
                if isinstance(binding, Binding) and binding.id and binding.id not in bound:
                    name, _, arguments = binding.action.partition("(")
                    parameters = literal_eval(f"({arguments[:-1]},)") if arguments[:-1] else ()
                    if node.check_action(name, parameters):
                        keys = screen.app._keymap.get(binding.id, binding.key).split(",")
                        bound[binding.id] = [binding.with_key(key) for key in keys]
    return bound


def clickable(content: Content, action: str) -> Content:
    return content.stylize(Style.from_meta({"@click": f"screen.{action}"}))


def shortened(text: str, width: int) -> str:
    """A user's text made printable, and if need be without its middle, as names differ at either end."""
    text = printable(text)
    head = tail = max(width // 2, 0)
    while cell_len(shown := text if cell_len(text) <= width else f"{text[:head]}…{text[len(text) - tail :]}") > width:
        if head == tail == 0:
            return ""
        head, tail = (head - 1, tail) if head >= tail else (head, tail - 1)
    return shown


def spread(left: Content, right: Content, width: int) -> Content:
    """One line, with `right` at its right end."""
    return Content.assemble(left, " " * max(width - left.cell_length - right.cell_length, 0), right)


class Line(Widget):
    ALLOW_SELECT = False
    DEFAULT_CSS = "Line { height: 1; padding: 0 1; text-wrap: nowrap; }"

    def on_mount(self) -> None:
        self.auto_links = False


class TitleBar(Line):
    DEFAULT_CSS = "TitleBar { background: $panel; }"

    notes: reactive[tuple[str, ...]] = reactive(())
    """For the right-hand end, the most important first."""

    def __init__(self, current: str) -> None:
        super().__init__()
        self._current = current

    def render(self) -> Content:
        bound = bound_keys(self.screen)
        tabs = Content("  ").join(
            self._tab(name, key_text(bound[f"go.{name}"][0].key)) for name in SCREENS if f"go.{name}" in bound
        )
        room, notes = self.size.width - tabs.cell_length - 2, list(self.notes)
        while len(notes) > 1 and cell_len(" · ".join(notes)) > room:
            notes.pop()
        return spread(tabs, Content.styled(shortened(" · ".join(reversed(notes)), room), "$muted"), self.size.width)

    def _tab(self, name: str, key: str) -> Content:
        title, style = SCREENS[name].title, "bold $accent" if name == self._current else "$muted"
        place = title.lower().find(key)
        tab = Content.styled(title if place >= 0 else f"{title} ({key})", style)
        return clickable(tab.stylize("underline", place, place + len(key)) if place >= 0 else tab, f"go({name!r})")


class StatusLine(Line):
    """What has just happened, in a few words."""

    DEFAULT_CSS = "StatusLine { color: $muted; text-overflow: ellipsis; }"

    message = reactive(Content())
    remark = reactive("")

    def render(self) -> Content:
        if not self.remark or self.message.cell_length + len(self.remark) + 2 > self.size.width:
            return self.message
        return spread(self.message, Content.styled(self.remark, "$success"), self.size.width)


class KeyBar(Line):
    """The screen's shown bindings. Neighbours with one description share an entry, as in "+ - zoom"."""

    DEFAULT_CSS = "KeyBar { background: $panel; }"

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def render(self) -> Content:
        shown = {name: keys[0] for name, keys in bound_keys(self.screen).items() if keys[0].show}
        right = Content("  ").join(
            self._entries([shown.pop(name) for name in ("app.help", "app.quit") if name in shown])
        )
        entries = list(self._entries(list(shown.values())))
        while entries and sum(entry.cell_length + 2 for entry in entries) + right.cell_length > self.size.width:
            entries.pop()
        return spread(Content("  ").join(entries), right, self.size.width)

    def _entries(self, bindings: list[Binding]) -> Iterator[Content]:
        for description, neighbours in groupby(bindings, lambda binding: binding.description):
            group = list(neighbours)
            keys = (clickable(Content.styled(key_text(one.key), "bold $accent"), one.action) for one in group)
            words = clickable(Content.styled(f" {description.lower()}", "$muted"), group[0].action)
            yield Content("" if all(len(key_text(one.key)) == 1 for one in group) else " ").join(keys) + words
