"""Shrinking and enlarging that gives each pixel the same value in whatever box it is read."""

from collections.abc import Callable
from typing import TypeAlias

import cv2
import numpy as np

from tmatui.arrays import Array, Rgb
from tmatui.imaging.picture import Box

Source: TypeAlias = Callable[[Box], Rgb]
"""Gives the pixels of any box, perhaps as a view that must not be written to."""

_WHOLE = 256
"""The sum of a pixel's weights along an axis. They are whole numbers and 255 × 256² < 2²⁴, so float32
arithmetic is exact, whatever the order in which the matrix product adds its terms."""

_BAND = 16
"""Pixels made by one matrix product. A wider band multiplies more zeros; a narrower one makes more calls."""

_STRIP = 2 * _BAND
_PIECE_PX = 4096
"""No more than this, squared, is asked of the source at once."""


def resample(source: Source, box: Box, downsample: float) -> Rgb:
    """`box` of the shrunk source: the mean over each pixel's area, or linear interpolation when enlarging."""
    result = np.empty((box.height, box.width, 3), np.uint8)
    step = max(1, int(_PIECE_PX / max(downsample, 1)))
    for top in range(0, box.height, step):
        for left in range(0, box.width, step):
            piece = result[top : top + step, left : left + step]
            fill = _fill_by_blocks if downsample in (1, 2) else _fill_by_weights
            fill(piece, source, box.x + left, box.y + top, downsample)
    return result


def _fill_by_blocks(piece: Rgb, source: Source, x: int, y: int, downsample: float) -> None:
    height, width = piece.shape[:2]
    pixels = source(Box(*(int(downsample) * length for length in (x, y, width, height))))
    piece[:] = pixels if downsample == 1 else cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)


def _fill_by_weights(piece: Rgb, source: Source, x: int, y: int, downsample: float) -> None:
    height, width = piece.shape[:2]
    left, across, columns = _bands(x, width, downsample)
    top, down, rows = _bands(y, height, downsample)
    pixels = source(Box(left, top, across, down)).reshape(down, -1)
    for row in range(0, height, _STRIP):
        shorter = _weigh_rows(pixels, rows[row // _BAND : (row + _STRIP) // _BAND])
        planes = _weigh_rows(shorter.reshape(across, -1), columns)
        planes = cv2.convertScaleAbs(planes, alpha=_WHOLE**-2).reshape(3, -1, planes.shape[1])
        piece[row : row + _STRIP] = cv2.merge(list(planes))[: height - row, :width]


def _bands(first: int, count: int, downsample: float) -> tuple[int, int, list[tuple[int, Array]]]:
    """Along one axis: the first source pixel needed, how many are, and each band's offset and weights."""
    reach = max(downsample, 1)
    pixels = np.minimum(np.arange(-(-count // _BAND) * _BAND), count - 1).reshape(-1, _BAND) + first
    starts = (pixels + 0.5) * downsample - reach / 2
    lows, highs = np.floor(starts[:, 0]).astype(int), np.ceil(starts[:, -1] + reach).astype(int)
    edges = lows[:, None] + np.arange((highs - lows).max() + 1)
    covered = np.rint(np.clip((edges[:, :, None] - starts[:, None]) / reach, 0, 1) * _WHOLE)
    weights = np.diff(covered, axis=1).astype(np.float32)
    bands = [(int(low - lows[0]), band[: high - low]) for low, high, band in zip(lows, highs, weights, strict=True)]
    return int(lows[0]), int(highs[-1] - lows[0]), bands


def _weigh_rows(matrix: Array, bands: list[tuple[int, Array]]) -> Array:
    """Weighted sums of the rows of `matrix`, as the columns of the result."""
    result = np.empty((matrix.shape[1], len(bands) * _BAND), np.float32)
    for index, (offset, weights) in enumerate(bands):
        rows = matrix[offset : offset + len(weights)].astype(np.float32, copy=False)
        np.matmul(rows.T, weights, out=result[:, index * _BAND : (index + 1) * _BAND])
    return result
