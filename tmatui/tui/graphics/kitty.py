"""Kitty graphics: a palette PNG at the picture's own size, which the terminal scales onto placeholder cells.

The protocol is described at https://sw.kovidgoyal.net/kitty/graphics-protocol/.
"""

import io
from base64 import b64encode
from dataclasses import dataclass
from typing import ClassVar

from PIL import Image
from textual.geometry import Offset, Region, Size

from tmatui.arrays import Rgb
from tmatui.tui.graphics.palette import quantise
from tmatui.tui.graphics.renderer import at_most, move_to
from tmatui.tui.graphics.stock import DIACRITICS

COLOURS = 64
_PLACEHOLDER = "\U0010eeee"
_CHUNK = 4096


@dataclass(frozen=True, slots=True)
class Kitty:
    cell_px: Size
    tmux_pane: int | None = None

    name: ClassVar[str] = "kitty"
    cells_follow_upload: ClassVar[bool] = True
    text_erases_picture: ClassVar[bool] = False

    def encode(self, rgb: Rgb, cells: Size) -> "KittyPicture":
        shown = at_most(rgb, cells.width * self.cell_px.width, cells.height * self.cell_px.height)
        indices, palette = quantise(shown, COLOURS)
        image = Image.fromarray(indices)
        image.putpalette(palette.tobytes())
        png = io.BytesIO()
        image.save(png, "png", compress_level=3)
        return KittyPicture(self, b64encode(png.getvalue()).decode(), cells)

    def release(self, slot: int) -> str:
        return self.command(f"a=d,d=I,i={self.image_id(slot)},q=2")

    def image_id(self, slot: int) -> int:
        """Eight bits, as a cell's colour carries it and SSH does not announce more. Panes share the terminal's ids."""
        return 16 + ((self.tmux_pane or 0) * 16 + slot) % 240

    def command(self, body: str) -> str:
        sequence = f"\x1b_G{body}\x1b\\"
        if self.tmux_pane is None:
            return sequence
        return "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + "\x1b\\"


@dataclass(frozen=True, slots=True)
class KittyPicture:
    renderer: Kitty
    png_base64: str
    cells: Size

    def upload(self, slot: int) -> str:
        columns, rows = self.cells
        first = f"a=T,U=1,f=100,i={self.renderer.image_id(slot)},c={columns},r={rows},"
        size = len(self.png_base64)
        return "".join(
            self.renderer.command(
                f"{'' if start else first}q=2,m={int(start + _CHUNK < size)};{self.png_base64[start : start + _CHUNK]}"
            )
            for start in range(0, size, _CHUNK)
        )

    def paint(self, slot: int, part: Region, at: Offset) -> str:
        # A placeholder without marks continues its left neighbour, so only a row's first cell has them.
        column = chr(DIACRITICS[min(part.x, len(DIACRITICS) - 1)])
        rows = "".join(
            f"{move_to(at + Offset(0, line))}{_PLACEHOLDER}{chr(row)}{column}{_PLACEHOLDER * (part.width - 1)}"
            for line, row in enumerate(DIACRITICS[part.y : part.bottom])
        )
        return f"\x1b[38;5;{self.renderer.image_id(slot)}m{rows}\x1b[39m"
