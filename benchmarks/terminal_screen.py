"""What a terminal would show for a stream of bytes: pyte for the text, and decoders for sixel and kitty pictures.

Written from the two protocols, and sharing no code with the encoders that it checks.
"""

import base64
import io
import re
from dataclasses import dataclass

import numpy as np
import pyte
from PIL import Image
from pyte.graphics import FG_BG_256

from benchmarks.terminal_pty import CELL_PX
from tmatui.arrays import Rgb
from tmatui.tui.graphics.stock import DIACRITICS

_STRING = re.compile(rb"\x1bPtmux;((?:[^\x1b]|\x1b\x1b)*)\x1b\\|\x1b([P_])([^\x1b]*)\x1b\\")
_UNFINISHED = re.compile(rb"\x1b(?:[P_][^\x1b]*\x1b?|\[[0-?]*[ -/]*)?\Z")
_UNKNOWN_TO_PYTE = re.compile(rb"\x1b\[(?:[<>][\d;]*[a-z]|\?[\d;]*(?:S|\$p))")
_PLACEHOLDER, _SIXEL_CELL = "\U0010eeee", "\ue000"


def decode_sixel(body: bytes) -> Rgb:
    """`body` is what lies between DCS and ST."""
    header = re.match(rb'[\d;]*q"\d+;\d+;(\d+);(\d+)', body)
    assert header, body[:40]
    width, height = int(header[1]), int(header[2])
    indices, palette = np.zeros((height + 6, width), np.uint8), np.zeros((256, 3))
    data = re.sub(rb"!(\d+)(.)", lambda run: run[2] * int(run[1]), body[header.end() :])
    top = left = colour = 0
    for token in re.finditer(rb"#(\d+)(?:;2;(\d+);(\d+);(\d+))?|([?-~]+)|[$-]", data):
        if token[1]:
            colour = int(token[1])
            if token[2]:
                palette[colour] = [int(percent) * 2.55 for percent in token.group(2, 3, 4)]
        elif token[5]:
            bits = (np.frombuffer(token[5], np.uint8) - 63) >> np.arange(6)[:, None] & 1
            indices[top : top + 6, left : left + bits.shape[1]][bits == 1] = colour
            left += bits.shape[1]
        else:
            top, left = top + 6 * (token[0] == b"-"), 0
    return palette.round().astype(np.uint8)[indices[:height]]


@dataclass(frozen=True)
class Shown:
    """A picture that was sent, and its size on the screen in pixels."""

    rgb: Rgb
    width: int
    height: int

    def enlarged(self) -> Rgb:
        return np.asarray(Image.fromarray(self.rgb).resize((self.width, self.height), Image.Resampling.BILINEAR))


class Screen:
    def __init__(self, size: tuple[int, int]) -> None:
        self._screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self._screen)
        self._sixels = np.zeros((size[1] * CELL_PX[1], size[0] * CELL_PX[0], 3), np.uint8)
        self._held = self._payload = b""
        self._keys: dict[bytes, bytes] = {}
        self.kitty_images: dict[int, Shown] = {}
        self.pictures: list[Shown] = []
        """All that have been sent, in order."""

    def feed(self, data: bytes) -> None:
        data, start = self._held + data, 0
        for string in _STRING.finditer(data):
            self._text(data[start : string.start()])
            start = string.end()
            if string[1] is not None:
                self._kitty(string[1].replace(b"\x1b\x1b", b"\x1b")[2:-2])
            elif string[2] == b"_":
                self._kitty(string[3])
            elif not string[3].startswith(b"$"):
                self._sixel(string[3])
        unfinished = _UNFINISHED.search(data, start)
        end = unfinished.start() if unfinished else len(data)
        self._text(data[start:end])
        self._held = data[end:]

    @property
    def text(self) -> str:
        rows = (self._screen.buffer[y] for y in range(self._screen.lines))
        return "\n".join("".join(row[x].data[:1] for x in range(self._screen.columns)) for row in rows)

    def pixels(self) -> tuple[Rgb, np.ndarray]:
        """The screen's pictures on black, and which cells show one."""
        rgb, pictured = np.zeros_like(self._sixels), np.zeros((self._screen.lines, self._screen.columns), bool)
        images = {FG_BG_256[number]: shown.enlarged() for number, shown in self.kitty_images.items()}
        for y in range(self._screen.lines):
            row = column = -1
            for x in range(self._screen.columns):
                cell, area = self._screen.buffer[y][x], _area(x, y)
                if not cell.data.startswith(_PLACEHOLDER):
                    row = column = -1
                if cell.data == _SIXEL_CELL:
                    rgb[area] = self._sixels[area]
                elif cell.data == "▀":
                    halves = np.array([list(bytes.fromhex(colour)) for colour in (cell.fg, cell.bg)])
                    rgb[area] = halves.repeat(CELL_PX[1] // 2, axis=0)[:, None]
                elif cell.data.startswith(_PLACEHOLDER) and cell.fg in images:
                    marks = [DIACRITICS.index(ord(mark)) for mark in cell.data[1:3]]
                    row, column = marks or (max(row, 0), column + 1)
                    rgb[area] = images[cell.fg][_area(column, row)]
                else:
                    continue
                pictured[y, x] = True
        return rgb, pictured

    def _text(self, data: bytes) -> None:
        self._stream.feed(_UNKNOWN_TO_PYTE.sub(b"", data))

    def _sixel(self, body: bytes) -> None:
        rgb, cursor = decode_sixel(body), self._screen.cursor
        height, width = rgb.shape[:2]
        self.pictures.append(Shown(rgb, width, height))
        self._sixels[cursor.y * CELL_PX[1] :, cursor.x * CELL_PX[0] :][:height, :width] = rgb
        for y in range(cursor.y, cursor.y + -(-height // CELL_PX[1])):
            for x in range(cursor.x, cursor.x + -(-width // CELL_PX[0])):
                self._screen.buffer[y][x] = pyte.screens.Char(_SIXEL_CELL)

    def _kitty(self, command: bytes) -> None:
        control, _, payload = command[1:].partition(b";")
        keys = self._keys = self._keys | dict(pair.split(b"=") for pair in control.split(b","))
        self._payload += payload
        if keys.get(b"m") == b"1":
            return
        if keys.get(b"a") == b"d":
            self.kitty_images.pop(int(keys[b"i"]), None)
        elif keys.get(b"a") == b"T":
            rgb = np.asarray(Image.open(io.BytesIO(base64.b64decode(self._payload))).convert("RGB"))
            self.pictures.append(Shown(rgb, int(keys[b"c"]) * CELL_PX[0], int(keys[b"r"]) * CELL_PX[1]))
            self.kitty_images[int(keys[b"i"])] = self.pictures[-1]
        self._keys, self._payload = {}, b""


def _area(x: int, y: int) -> tuple[slice, slice]:
    return np.s_[y * CELL_PX[1] : (y + 1) * CELL_PX[1], x * CELL_PX[0] : (x + 1) * CELL_PX[0]]
