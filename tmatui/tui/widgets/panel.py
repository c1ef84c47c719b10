"""The text beside a picture."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from tmatui.exchange.cell_text import printable
from tmatui.tasks.task import NUCLEI, Task
from tmatui.tui.widgets.bars import bound_keys, clickable, key_text, spread

Section: TypeAlias = Sequence[Content]

_MOST_KEPT_LINES = 500


class SidePanel(Widget):
    """Sections that `describe` makes for a width. Where they do not fit, gaps go first, then whole sections."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "SidePanel { width: 1fr; height: 1fr; }"

    def __init__(self, describe: Callable[[int], Iterable[Section]], id: str | None = None) -> None:
        super().__init__(id=id)
        self._describe = describe
        self._keys: dict[str, list[Binding]] = {}
        self._lines: list[Content] = []
        self._strips: dict[object, Strip] = {}
        self.auto_links = False

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips = {}

    def render_lines(self, crop: Region) -> list[Strip]:
        self._lines = self._fitting_lines()
        if len(self._strips) > _MOST_KEPT_LINES:
            self._strips = {}
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        """Lines are kept, as a step changes few of them and rendering the rest would hold up the picture."""
        line = self._lines[y] if y < len(self._lines) else Content()
        if (key := (line.plain, *line.spans, self.size.width)) not in self._strips:
            self._strips[key] = strip_of(self, line, self.size.width)
        return self._strips[key]

    def _fitting_lines(self) -> list[Content]:
        width, room = self.size
        kept: list[Section] = []
        for section in self._describe(width) if width else ():
            lines = [line for part in section for line in ([part] if part.cell_length <= width else part.wrap(width))]
            if lines and (len(lines) <= room or not kept):
                kept.append(lines)
                room -= len(lines)
        gaps = [[Content()] * (0 < index <= room) for index in range(len(kept))]
        return [line for gap, lines in zip(gaps, kept, strict=True) for line in (*gap, *lines)]

    def choice(self, binding_id: str, words: str | Content, state: Content | None = None) -> Content:
        """A line that names an action's key, shows its state, and can be clicked."""
        if binding_id not in self._keys:
            self._keys |= bound_keys(self.screen)
        binding = self._keys[binding_id][0]
        line = Content.assemble((key_text(binding.key), "bold $accent"), " ", words)
        return clickable(spread(line, state or Content(), self.size.width), binding.action)


def strip_of(widget: Widget, line: Content, width: int) -> Strip:
    return Content.to_strips(widget, line.truncate(width, pad=True), width, 1, widget.visual_style)[0]


def class_choices(panel: SidePanel, screen: str, task: Task) -> Section:
    """For a screen with a key for each class, and one to flip a stain call."""
    lines = [panel.choice(f"{screen}.class_{number}", swatch(name)) for number, name in enumerate(task.classes, 1)]
    return [*lines, panel.choice(f"{screen}.stain", swatch("stained", "flip the stain"))] if task is NUCLEI else lines


def heading(text: str) -> Content:
    return Content.styled(printable(text), "bold")


def remark(text: str, style: str = "$muted") -> Content:
    return Content.styled(printable(text), style)


def fact(name: str | Content, value: str, width: int) -> Content:
    return spread(remark(name) if isinstance(name, str) else name, Content(printable(value)), width)


def swatch(colour: str, words: str = "", sign: str = "●") -> Content:
    """An overlay colour and what it stands for, which is its own name unless given."""
    return Content.assemble((f"{sign} ", f"$overlay-{colour}"), printable(words or colour))


def number(value: float | None, digits: int = 0, unit: str = "") -> str:
    return "NA" if value is None else f"{value:,.{digits}f}{unit}"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
