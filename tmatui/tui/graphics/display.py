"""Puts text and pictures on the terminal, sending only what it does not show already.

Textual lays a picture out as "holes": cells of a private character that names its slot. They never reach the
terminal. Whatever else is composed over them, a dialog say, simply leaves fewer holes to paint. After each picture
the terminal is asked for a receipt. That tells when the reader can see it, and holds back the slot's next picture,
so that a slow link carries only the newest one.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count, groupby

import numpy as np
from rich.cells import cell_len
from rich.console import Console
from textual._compositor import ChopsUpdate, LayoutUpdate
from textual.geometry import Offset, Region, Size
from textual.strip import Strip

from tmatui.arrays import Array
from tmatui.tui.graphics.renderer import Frame, move_to

_FIRST_HOLE = 0xF0000
_RUNS = re.compile(r"([\U000f0001-\U000f00ff])\1*")
_RECEIPT_NUMBERS = 20
"""They are columns, so the narrowest terminal limits them."""


@dataclass(eq=False)
class Slot:
    """One widget's picture, and how far it has got."""

    number: int
    on_drawn: Callable[[Frame, float], None]
    on_hidden: Callable[[], None]
    frame: Frame | None = None
    region: Region = field(default_factory=Region)
    """Where `frame` lies on the screen."""
    backdrop: str = ""
    """The sequence that sets the colours of the cells behind the picture."""
    sent: Frame | None = None
    receipt: int | None = None
    """The receipt that is awaited."""

    @property
    def hole(self) -> str:
        return chr(_FIRST_HOLE + self.number)


class Display:
    def __init__(self, write: Callable[[str], None], ask_receipt: Callable[[int], None]) -> None:
        self._write = write
        self._ask_receipt = ask_receipt
        self._slots: dict[int, Slot] = {}
        self._receipts = 0
        self.reset(Size(0, 0))

    def open(self, on_drawn: Callable[[Frame, float], None], on_hidden: Callable[[], None]) -> Slot:
        number = next(number for number in count(1) if number not in self._slots)
        self._slots[number] = Slot(number, on_drawn, on_hidden)
        return self._slots[number]

    def close(self, slot: Slot) -> None:
        del self._slots[slot.number]
        if slot.sent:
            self._write(slot.sent.canvas.renderer.release(slot.number))

    def move(self, slot: Slot, region: Region) -> None:
        if region != slot.region:
            slot.region = region
            self._painted[self._owner == slot.number] = False

    def reset(self, size: Size) -> None:
        """Forgets what the terminal shows, as it has been resized, cleared or replaced."""
        self.size = size
        self._text: list[dict[tuple[int, int], str]] = [{} for _ in range(size.height)]
        self._owner = np.zeros((size.height, size.width), np.uint8)
        self._painted = np.zeros((size.height, size.width), bool)
        for slot in self._slots.values():
            slot.sent = slot.receipt = None

    def write_text(self, update: LayoutUpdate | ChopsUpdate, console: Console) -> None:
        output = []
        for x, y, strip in _strips(update):
            if y < self.size.height and x < self.size.width:
                for start, piece, number in _split_at_holes(strip):
                    output.append(self._place(x + start, y, piece, number, console))
        self._write("".join(output))
        for slot in self._slots.values():
            if slot.number not in self._owner:
                slot.on_hidden()

    def write_pictures(self) -> None:
        """Sends what is new or has been uncovered, for every slot whose last picture has arrived."""
        for slot in self._slots.values():
            if slot.frame and slot.receipt is None and (output := self._picture(slot, slot.frame)):
                self._write(output)
                self._receipts += 1
                slot.receipt = self._receipts
                self._ask_receipt(self._receipts % _RECEIPT_NUMBERS)

    @property
    def awaited(self) -> int | None:
        """The newest receipt that has not come."""
        return max((slot.receipt for slot in self._slots.values() if slot.receipt is not None), default=None)

    def ask_again(self) -> None:
        self._ask_receipt(self._receipts % _RECEIPT_NUMBERS)

    def receive(self, number: int, time_s: float) -> None:
        """The terminal has shown everything up to this receipt."""
        receipt = self._receipts - (self._receipts - number) % _RECEIPT_NUMBERS
        for slot in list(self._slots.values()):
            if slot.sent and slot.receipt is not None and slot.receipt <= receipt:
                slot.receipt = None
                if slot.number in self._owner:
                    slot.on_drawn(slot.sent, time_s)
        self.write_pictures()

    def _place(self, x: int, y: int, strip: Strip, number: int, console: Console) -> str:
        """What writes a run of text, or blanks a run of the holes of slot `number`, unless it is there already."""
        end = x + strip.cell_length
        owner = self._owner[y, x:end]
        if number:
            if (owner == number).all():
                return ""
            text = Strip.blank(strip.cell_length, next(iter(strip)).style).render(console)
            self._painted[y, x:end] = False
            if slot := self._slots.get(number):
                slot.backdrop = text.partition(" ")[0]
        elif (text := strip.render(console)) == self._text[y].get((x, end)):
            return ""
        if owner.any():
            self._note_overwritten(y, x, end)
        owner[:] = number
        self._text[y] = {span: old for span, old in self._text[y].items() if span[1] <= x or span[0] >= end}
        if not number:
            self._text[y][x, end] = text
        return move_to(Offset(x, y)) + text

    def _note_overwritten(self, y: int, x: int, end: int) -> None:
        """Writing over some cells of a picture can harm others."""
        for slot in self._slots.values():
            if slot.sent and slot.number in self._owner[y, x:end]:
                renderer = slot.sent.canvas.renderer
                if renderer.text_erases_picture:
                    self._painted[self._owner == slot.number] = False
                elif renderer.cells_follow_upload:  # The next cell knew its place only from its left neighbour.
                    self._painted[y, end : end + 1] = False

    def _picture(self, slot: Slot, frame: Frame) -> str:
        x, y, width, height = slot.region
        window = np.s_[y : y + height, x : x + width]
        holes = self._owner[window] == slot.number
        if slot.region.size != frame.cells or x < 0 or y < 0 or not holes.any():
            return ""
        painted, output = self._painted[window], ""
        if frame is not slot.sent:
            renderer, before = frame.canvas.renderer, slot.sent
            if not (before and renderer.cells_follow_upload and before.canvas.renderer == renderer):
                painted[holes] = False
            output = frame.encoded.upload(slot.number)
            slot.sent = frame
        if parts := _rectangles(holes & ~painted):
            cells = (frame.encoded.paint(slot.number, part, part.offset + Offset(x, y)) for part in parts)
            output = "".join([output, slot.backdrop, *cells, "\x1b[0m"])
        painted[holes] = True
        return output


def _strips(update: LayoutUpdate | ChopsUpdate) -> Iterator[tuple[int, int, Strip]]:
    """The column, row and content of each piece of a line that Textual wants written."""
    if isinstance(update, LayoutUpdate):
        for y, line in enumerate(update.strips, update.region.y):
            x = update.region.x
            for strip in line:
                yield x, y, strip
                x += strip.cell_length
        return
    for y, left, right in update.spans:
        for end, (x, chop) in zip(update.chop_ends[y], update.chops[y].items(), strict=False):
            if chop is not None and x < right and end > left:
                yield x, y, chop


def _split_at_holes(strip: Strip) -> Iterator[tuple[int, Strip, int]]:
    """The start, content and slot (0 for text) of each run of `strip`."""
    text, start = strip.text, 0
    for run in _RUNS.finditer(text):
        left = cell_len(text[: run.start()])
        if left > start:
            yield start, strip.crop(start, left), 0
        start = left + len(run[0])
        yield left, strip.crop(left, start), ord(run[1]) - _FIRST_HOLE
    if start < strip.cell_length:
        yield start, strip.crop(start), 0


def _rectangles(mask: Array) -> list[Region]:
    """Rectangles that cover the true cells exactly."""
    if not mask.any():
        return []
    if mask.all():
        return [Region(0, 0, mask.shape[1], mask.shape[0])]
    rectangles, top = [], 0
    for edges, rows in groupby(np.flatnonzero(np.diff(row, prepend=False, append=False)).tolist() for row in mask):
        height = len(list(rows))
        rectangles += [
            Region(left, top, right - left, height) for left, right in zip(edges[::2], edges[1::2], strict=True)
        ]
        top += height
    return rectangles
