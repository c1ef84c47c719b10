"""The two kinds of picture: decoded whole and kept, or read tile by tile from a pyramid."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from math import ceil, floor, log2
from pathlib import Path
from threading import RLock

import numpy as np

from tmatui.arrays import Rgb
from tmatui.errors import TmatuiError
from tmatui.imaging.picture import Box
from tmatui.imaging.resampling import resample

MAX_WHOLE_PIXELS = 250_000_000
"""The most that is ever decoded in one piece."""
MAX_SLIDE_SIDE_PX = 1_000_000

_REDUCED_FROM = 4
"""Finer reads, as for analysis, come from full resolution, so that no result depends on a file's pyramid."""
_TILE_CACHE_BYTES = 48 * 2**20


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns whatever a decoder raises on a bad file, and they raise nearly anything, into a user's error."""
    try:
        yield
    except TmatuiError:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or f"it is damaged, cut short or of an unsupported kind ({error})"
        raise TmatuiError(f"{path}: cannot read the image: {cause}") from error


def check_whole_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_WHOLE_PIXELS:
        raise TmatuiError(
            f"{path}: {width} × {height} px in one piece is over the limit of {MAX_WHOLE_PIXELS // 10**6} "
            "megapixels; save it as a tiled TIFF"
        )


class WholePicture:
    """An image that is decoded on its first read and kept, with such halved copies as have been needed."""

    def __init__(self, path: Path, width: int, height: int, mpp: float | None, decode: Callable[[], Rgb]) -> None:
        check_whole_size(path, width, height)
        self.width, self.height, self.mpp = width, height, mpp
        self._path, self._decode = path, decode
        self._copies: dict[int, Rgb] = {}
        self._lock = RLock()

    def read(self, box: Box, downsample: float = 1.0) -> Rgb:
        halvings = floor(log2(downsample)) if downsample >= _REDUCED_FROM else 0
        return resample(partial(_crop, self._halved(halvings)), box, downsample / 2**halvings)

    def _halved(self, times: int) -> Rgb:
        with self._lock:
            if times not in self._copies:
                self._copies[times] = _halve(self._halved(times - 1)) if times else self._decoded()
            return self._copies[times]

    def _decoded(self) -> Rgb:
        with reading(self._path):
            return self._decode()


@dataclass(frozen=True, slots=True)
class Level:
    """One resolution of a slide."""

    downsample: float
    width: int
    height: int
    tile_width: int
    tile_height: int
    tile: Callable[[int, int], Rgb]
    """Decodes the tile at a row and column."""

    def read(self, box: Box) -> Rgb:
        pixels = np.full((box.height, box.width, 3), 255, np.uint8)
        for row, rows_in_tile, rows in _spans(box.y, box.height, self.height, self.tile_height):
            for column, columns_in_tile, columns in _spans(box.x, box.width, self.width, self.tile_width):
                pixels[rows, columns] = self.tile(row, column)[rows_in_tile, columns_in_tile]
        return pixels


class TiledPicture:
    """A slide, of which only the tiles that were read last are in memory."""

    def __init__(self, path: Path, levels: Sequence[Level], mpp: float | None) -> None:
        full = levels[0]
        if max(full.width, full.height) > MAX_SLIDE_SIDE_PX:
            raise TmatuiError(
                f"{path}: {full.width} × {full.height} px is over the limit of {MAX_SLIDE_SIDE_PX:,} a side"
            )
        for level in levels:
            check_whole_size(path, level.tile_width, level.tile_height)
        self.width, self.height, self.mpp = full.width, full.height, mpp
        self._path = path
        capacity = ceil(_TILE_CACHE_BYTES / max(3 * level.tile_width * level.tile_height for level in levels))
        cached = lru_cache(capacity)(lambda index, row, column: levels[index].tile(row, column))
        self._levels = [replace(level, tile=partial(cached, index)) for index, level in enumerate(levels)]

    def read(self, box: Box, downsample: float = 1.0) -> Rgb:
        # Scanners state factors such as 4.0003, which are meant for a reader who asks for 4.
        coarsest = downsample * 1.01 if downsample >= _REDUCED_FROM else 1
        level = max((level for level in self._levels if level.downsample <= coarsest), key=lambda it: it.downsample)
        with reading(self._path):
            return resample(level.read, box, downsample / level.downsample)


def _spans(start: int, length: int, limit: int, tile: int) -> Iterator[tuple[int, slice, slice]]:
    """Along one axis: each tile that a box meets, and where the two overlap in the tile and in the box."""
    first, end = max(start, 0), min(start + length, limit)
    for index in range(first // tile, -(-end // tile) if end > first else 0):
        low, high = max(first, index * tile), min(end, (index + 1) * tile)
        yield index, slice(low - index * tile, high - index * tile), slice(low - start, high - start)


def _crop(rgb: Rgb, box: Box) -> Rgb:
    height, width = rgb.shape[:2]
    if 0 <= box.x <= width - box.width and 0 <= box.y <= height - box.height:
        return rgb[box.y : box.y + box.height, box.x : box.x + box.width]
    return Level(1, width, height, width, height, lambda row, column: rgb).read(box)


def _halve(rgb: Rgb) -> Rgb:
    return resample(partial(_crop, rgb), Box(0, 0, ceil(rgb.shape[1] / 2), ceil(rgb.shape[0] / 2)), 2)
