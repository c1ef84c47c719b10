"""Half-cell graphics, for any terminal: a cell's two colours show two pixels."""

import io
from dataclasses import dataclass
from typing import ClassVar

import cv2
from PIL import Image
from rich.color import ColorSystem
from rich.console import Console
from rich.segment import Segment
from textual.geometry import Offset, Region, Size

from tmatui.arrays import Rgb
from tmatui.tui.graphics.renderer import move_to
from tmatui.tui.graphics.stock import HalfcellImage


@dataclass(frozen=True, slots=True)
class Halfcell:
    truecolour: bool = True

    name: ClassVar[str] = "halfcell"
    cell_px: ClassVar[Size] = Size(1, 2)
    cells_follow_upload: ClassVar[bool] = False
    text_erases_picture: ClassVar[bool] = False

    def encode(self, rgb: Rgb, cells: Size) -> "HalfcellPicture":
        pixels = cv2.resize(rgb, (cells.width, 2 * cells.height), interpolation=cv2.INTER_AREA)
        console = Console(file=io.StringIO(), width=cells.width, height=cells.height)
        segments = console.render(HalfcellImage(Image.fromarray(pixels), *cells))
        return HalfcellPicture([[self._cell(cell) for cell in line] for line in Segment.split_lines(segments)])

    def release(self, slot: int) -> str:
        return ""

    def _cell(self, cell: Segment) -> str:
        assert cell.style and cell.style.color and cell.style.bgcolor
        upper, lower = cell.style.color, cell.style.bgcolor
        if not self.truecolour:
            upper, lower = upper.downgrade(ColorSystem.EIGHT_BIT), lower.downgrade(ColorSystem.EIGHT_BIT)
        return f"\x1b[{';'.join(upper.get_ansi_codes() + lower.get_ansi_codes(foreground=False))}m{cell.text}"


@dataclass(frozen=True, slots=True)
class HalfcellPicture:
    rows: list[list[str]]

    def upload(self, slot: int) -> str:
        return ""

    def paint(self, slot: int, part: Region, at: Offset) -> str:
        rows = enumerate(self.rows[part.y : part.bottom])
        return (
            "".join(move_to(at + Offset(0, line)) + "".join(row[part.x : part.right]) for line, row in rows) + "\x1b[0m"
        )
