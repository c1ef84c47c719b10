"""Tiles of tissue in rows, each with a caption."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.geometry import clamp
from textual.message import Message
from textual.widgets import Static

from tmatui.arrays import Rgb
from tmatui.render import pen
from tmatui.render.themes import Colour
from tmatui.tui.graphics.renderer import Canvas
from tmatui.tui.widgets.picture import PictureView

TilePainter: TypeAlias = Callable[[tuple[int, int], bool], Rgb]
"""Draws a tile of a width and height, coarse or not. Thread-safe, and equal only to one that draws the same."""

_MOST_ROWS = 6
_SHARP_UP_TO_PX = 150
"""A taller row is drawn at half its size."""


@dataclass(frozen=True, slots=True)
class Shape:
    """In cells. `width` includes the gap after a tile."""

    across: int = 0
    down: int = 0
    width: int = 0
    height: int = 0


class ContactSheet(Vertical):
    """Each row is one picture, so that moving the selection sends one or two rows and not the page."""

    DEFAULT_CSS = """
    ContactSheet { align-horizontal: center; Static { height: 1; text-wrap: nowrap; } }
    """

    @dataclass
    class Picked(Message):
        index: int

    class Reshaped(Message):
        """It holds another number of tiles."""

    def __init__(self) -> None:
        super().__init__()
        self.shape = Shape()
        self.rows = [PictureView() for _ in range(_MOST_ROWS)]
        self._captions = [Static() for _ in self.rows]
        self._shown: list[object] = [None] * _MOST_ROWS

    @property
    def capacity(self) -> int:
        return self.shape.across * self.shape.down

    def compose(self) -> ComposeResult:
        for row, caption in zip(self.rows, self._captions, strict=True):
            yield row
            yield caption

    def show(
        self, tiles: Sequence[TilePainter], captions: Sequence[Content], ground: Colour, *, same_page: bool
    ) -> None:
        """A caption is at most `shape.width - 1` long."""
        across, width = self.shape.across, self.shape.width
        for number, (row, caption) in enumerate(zip(self.rows, self._captions, strict=True)):
            part = slice(number * across, (number + 1) * across)
            if self._shown[number] != (state := (tuple(tiles[part]), ground, self.shape)) or not same_page:
                self._shown[number] = state
                row.show(partial(_draw_row, *state) if tiles[part] else None, same_subject=same_page)
            caption.update(Content().join(one.truncate(width, pad=True) for one in captions[part]), layout=False)

    def showed_all(self, count: int, time_s: float) -> bool:
        """Whether the first `count` tiles were all before the reader at that time."""
        rows = self.rows[: -(-count // max(self.shape.across, 1))]
        return count <= self.capacity and all(row.drawn_at is not None and row.drawn_at <= time_s for row in rows)

    def on_resize(self) -> None:
        self._arrange()

    def on_picture_view_canvas_changed(self, message: PictureView.CanvasChanged) -> None:
        message.stop()
        self._arrange()

    def on_click(self, event: events.Click) -> None:
        for number, pair in enumerate(zip(self.rows, self._captions, strict=True)):
            if event.widget in pair:
                column = (event.screen_x - pair[0].region.x) // self.shape.width
                self.post_message(self.Picked(number * self.shape.across + column))

    def _arrange(self) -> None:
        canvas, (columns, lines) = self.rows[0].canvas, self.size
        if not (columns and lines):
            return
        gap = int(lines >= 28)
        across = max(columns // (20 if canvas.coarse else clamp(columns // 8, 12, 24)), 1)
        width, cell = columns // across, canvas.renderer.cell_px
        down = clamp(round((lines + gap) / ((width - 1) * cell.width / cell.height + 1 + gap)), 1, _MOST_ROWS)
        shape = Shape(across, down, width, max((lines + gap) // down - 1 - gap, 1))
        if shape != self.shape:
            self.shape = shape
            for number, (row, caption) in enumerate(zip(self.rows, self._captions, strict=True)):
                row.display = caption.display = number < down
                row.styles.width = caption.styles.width = across * width
                row.styles.height, row.styles.margin = shape.height, (gap * (number > 0), 0, 0, 0)
            self.post_message(self.Reshaped())


def _draw_row(tiles: Sequence[TilePainter], ground: Colour, shape: Shape, canvas: Canvas) -> Rgb:
    full = canvas.size_px()
    # Never taller for its width than the canvas, or it would not line up with the captions.
    height = full.height if full.height <= _SHARP_UP_TO_PX else full.height // 2
    width = -(-full.width * height // full.height)
    rgb, cell_px = pen.plain(width, height, ground), width / (shape.across * shape.width)
    for column, tile in enumerate(tiles):
        left, side = round(column * shape.width * cell_px), max(int((shape.width - 1) * cell_px), 1)
        rgb[:, left : left + side] = tile((side, height), canvas.coarse)
    return rgb
