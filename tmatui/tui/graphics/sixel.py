"""Sixel graphics: quantised at the picture's own size, then enlarged, so that runs are long."""

from dataclasses import dataclass, field
from functools import cache
from typing import ClassVar

import numpy as np
from textual.geometry import Offset, Region, Size

from tmatui.arrays import Array, Rgb
from tmatui.tui.graphics.palette import quantise
from tmatui.tui.graphics.renderer import at_most, move_to

COLOURS = 48
_MOST_BYTES = 900_000
"""tmux drops a sequence of more than 1 MiB without a word."""


@dataclass(frozen=True, slots=True)
class Sixel:
    cell_px: Size
    registers: int = 256
    largest_px: Size = field(default=Size(1000, 1000))
    """The terminal crops anything larger; this is xterm's default."""
    text_erases_picture: bool = False

    name: ClassVar[str] = "sixel"
    cells_follow_upload: ClassVar[bool] = False

    def encode(self, rgb: Rgb, cells: Size) -> "SixelPicture":
        width, height = cells.width * self.cell_px.width, cells.height * self.cell_px.height
        indices, palette = quantise(at_most(rgb, width, height), min(COLOURS, self.registers))
        return SixelPicture(self, indices, palette, cells)

    def release(self, slot: int) -> str:
        return ""


class SixelPicture:
    def __init__(self, renderer: Sixel, indices: Array, palette: Array, cells: Size) -> None:
        self._renderer = renderer
        self._indices = indices
        self._registers = "".join(
            f"#{index};2;{red};{green};{blue}"
            for index, (red, green, blue) in enumerate(np.rint(palette / 2.55).astype(int).tolist())
        )
        self._columns = _sources(indices.shape[1], cells.width * renderer.cell_px.width)
        self._rows = _sources(indices.shape[0], cells.height * renderer.cell_px.height)
        self._region = cells.region
        self._whole = self._pieces(cells.region)

    def upload(self, slot: int) -> str:
        return ""

    def paint(self, slot: int, part: Region, at: Offset) -> str:
        pieces = self._whole if part == self._region else self._pieces(part)
        return "".join(move_to(at + corner - part.offset) + sequence for corner, sequence in pieces)

    def _pieces(self, part: Region) -> list[tuple[Offset, str]]:
        """The corner and the sequence of each of the pieces that `part` has to be sent in."""
        cell, largest = self._renderer.cell_px, self._renderer.largest_px
        if part.width > 1 and part.width * cell.width > largest.width:
            halves = part.split_vertical(part.width // 2)
        elif part.height > 1 and part.height * cell.height > largest.height:
            halves = part.split_horizontal(part.height // 2)
        else:
            rows = self._rows[part.y * cell.height : part.bottom * cell.height]
            columns, widths = np.unique(
                self._columns[part.x * cell.width : part.right * cell.width], return_counts=True
            )
            body = _bands(self._indices[:, columns[0] : columns[-1] + 1][rows], widths)
            if part.height == 1 or len(body) < _MOST_BYTES:
                return [(part.offset, f'\x1bP0;1q"1;1;{widths.sum()};{len(rows)}{self._registers}{body}\x1b\\')]
            halves = part.split_horizontal(part.height // 2)
        return [piece for half in halves for piece in self._pieces(half)]


def _sources(count: int, shown: int) -> Array:
    """Which of `count` pixels each of `shown` repeats. A whole factor is kept exact, in step with the bands."""
    factor = -(-shown // count)
    return (
        np.arange(shown) // factor
        if -(-shown // factor) == count
        else (2 * np.arange(shown) + 1) * count // (2 * shown)
    )


def _bands(indices: Array, widths: Array) -> str:
    """Sixel data for (height, columns) palette indices, whose columns are `widths` pixels wide."""
    height, columns = indices.shape
    colours = int(indices.max()) + 1
    # A line is one colour of one six-row band. Its extra column marks its end.
    stride = columns + 1
    bits = np.zeros((-(-height // 6) * colours, stride), np.uint8)
    flat = bits.reshape(-1)
    for row in range(6):
        rows = indices[row::6].astype(np.intp)
        flat[(rows + np.arange(len(rows))[:, None] * colours) * stride + np.arange(columns)] += 1 << row
    lines = np.flatnonzero(bits.any(axis=1))
    bits = bits[lines]
    bits[:, -1] = 64
    flat = bits.reshape(-1)

    starts = np.flatnonzero(np.concatenate([[True], flat[1:] != flat[:-1]]))
    values = flat[starts]
    edges = np.concatenate([[0], np.cumsum(widths)])[starts % stride]
    lengths = np.diff(edges, append=0)
    ends = np.flatnonzero(values == 64)
    lengths[ends] = 0
    lengths[ends[values[ends - 1] == 0] - 1] = 0

    # A run is eight bytes, padded with zeros that are dropped at the end.
    counts, places = _run_forms()
    runs = counts[lengths] + places[lengths] * (values + 63)
    band, colour = np.divmod(lines, colours)
    openings = [
        f"{'-' if new_band else '$'}#{index}"
        for new_band, index in zip(np.diff(band), colour[1:].tolist(), strict=True)
    ]
    runs[ends] = np.array([*openings, ""], "S8").view("<u8")
    return f"#{colour[0]}" + bytes(runs).translate(None, b"\0").decode()


@cache
def _run_forms() -> tuple[Array, Array]:
    """For each length of run: its repeat count as text, and a 1 wherever its character goes."""
    lengths = range(10_000)
    counts = np.array([f"!{length}" if length > 3 else "" for length in lengths], "S8")
    places = np.array([b"\0" * 7 + b"\1" if length > 3 else b"\1" * length for length in lengths], "S8")
    return counts.view("<u8"), places.view("<u8")
