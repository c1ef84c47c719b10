"""The interface that kitty, sixel and half-cell graphics share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import cv2
import numpy as np
from textual.geometry import Offset, Region, Size

from tmatui.arrays import Rgb
from tmatui.tui.graphics.stock import CellSize, ImageSize


class Encoded(Protocol):
    """A picture ready for the terminal. `slot` is a small number that stands for its widget."""

    def upload(self, slot: int) -> str:
        """What the terminal needs once, before any cell of this picture is painted."""

    def paint(self, slot: int, part: Region, at: Offset) -> str:
        """What shows the cells `part` of the picture, with their corner at the screen cell `at`."""


class Renderer(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def cell_px(self) -> Size:
        """How many pixels of a picture a cell shows."""

    @property
    def cells_follow_upload(self) -> bool:
        """Whether painted cells show a new picture of the same size as soon as it is uploaded."""

    @property
    def text_erases_picture(self) -> bool:
        """Whether text written over a part of a picture takes the rest of it away too."""

    def encode(self, rgb: Rgb, cells: Size) -> Encoded:
        """`rgb` stretched over `cells`. Thread-safe."""

    def release(self, slot: int) -> str:
        """What frees the terminal's copy of the slot's picture."""


Source: TypeAlias = Rgb | Callable[["Canvas"], Rgb]
"""A picture, or a thread-safe function that draws one to suit a canvas."""


@dataclass(frozen=True, slots=True)
class Canvas:
    """The room that a widget has for a picture."""

    renderer: Renderer
    cells: Size

    @property
    def coarse(self) -> bool:
        """Whether pixels are half cells, so that fine lines and lettering are lost."""
        return self.renderer.name == "halfcell"

    def size_px(self, enlargement: int = 1) -> Size:
        """The size of an array that fills the canvas when enlarged so many times.

        An enlarged picture costs far fewer bytes. Half cells are never enlarged.
        """
        step = 1 if self.coarse else enlargement
        cell = self.renderer.cell_px
        return Size(-(-self.cells.width * cell.width // step), -(-self.cells.height * cell.height // step))

    def encode(self, source: Source) -> "Frame":
        """The picture as large as it fits, in whole cells. Thread-safe."""
        rgb = source(self) if callable(source) else source
        height, width = rgb.shape[:2]
        columns, rows = ImageSize(width, height, "auto", "auto").get_cell_size(
            *self.cells, CellSize(*self.renderer.cell_px)
        )
        cells = Size(min(max(columns, 1), self.cells.width), max(rows, 1))
        return Frame(source, self, rgb, cells, self.renderer.encode(rgb, cells))


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """A picture encoded for one canvas. It keeps its source, to be drawn anew for another."""

    source: Source
    canvas: Canvas
    rgb: Rgb
    cells: Size
    encoded: Encoded


def at_most(rgb: Rgb, width: int, height: int) -> Rgb:
    """`rgb`, shrunk by averaging if it has more pixels than can be shown."""
    if rgb.shape[1] <= width and rgb.shape[0] <= height:
        return rgb
    return np.asarray(cv2.resize(rgb, (width, height), interpolation=cv2.INTER_AREA))


def move_to(at: Offset) -> str:
    return f"\x1b[{at.y + 1};{at.x + 1}H"
