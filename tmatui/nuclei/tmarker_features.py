"""The 642 features of a superpixel in TMARKER (Schüffler et al., J Pathol Inform 4, 2013)."""

import cv2
import numpy as np
from numba import njit

from tmatui.arrays import Array, Rgb

_ORIENTATIONS = 16
_CELL_PX = 6
"""The gradient pyramid's window is four of these wide: a nucleus and half a radius around it."""
_NEIGHBOURS = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


def describe(rgb: Rgb, labels: Array, xy: Array) -> Array:
    """(n, 642) uint8 for the superpixels of `labels` that hold the (n, 2) whole-numbered points.

    3 × 16 bins of colour, 256 of local binary patterns, and 338 of oriented gradients.
    """
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    rows = np.full(labels.max() + 2, -1)
    rows[labels[xy[:, 1], xy[:, 0]]] = np.arange(len(xy))
    planes = [(rgb[..., channel] >> 4, 16) for channel in range(3)] + [(local_binary_patterns(grey), 256)]
    histograms = [_as_bytes(_histograms(plane, bins, labels, rows, len(xy))) for plane, bins in planes]
    return np.hstack([*histograms, *_gradient_pyramid(grey, xy)])


def local_binary_patterns(grey: Array) -> Array:
    """A bit for each of a pixel's eight neighbours that is at least as bright (Ojala et al., 1996)."""
    height, width = grey.shape
    padded = np.pad(grey, 1, mode="edge")
    codes = np.zeros_like(grey)
    for bit, (top, left) in enumerate(_NEIGHBOURS):
        codes |= (padded[top : top + height, left : left + width] >= grey).view(np.uint8) << bit
    return codes


def _gradient_pyramid(grey: Array, xy: Array) -> list[Array]:
    """16 orientations in 1, 4 and 16 cells (Bosch et al., 2007), then the mean and spread of the cells' strength."""
    across, down = (cv2.Sobel(grey, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    fine = _cells(across, down, xy)
    levels = [fine.sum(axis=(1, 2)), fine.reshape(-1, 2, 2, 2, 2, _ORIENTATIONS).sum(axis=(2, 4)), fine]
    strength = fine.sum(axis=3) / _CELL_PX**2
    contrast = np.column_stack([strength.mean(axis=(1, 2)), strength.std(axis=(1, 2))])
    histograms = [_as_bytes(level.reshape(len(xy), np.prod(level.shape[1:]))) for level in levels]
    return [*histograms, np.minimum(np.rint(8 * contrast), 255).astype(np.uint8)]


def _as_bytes(histograms: Array) -> Array:
    """The square root of each bin's share, which keeps the rare bins' detail in eight bits."""
    shares = histograms / np.maximum(histograms.sum(axis=1, keepdims=True), 1)
    levels: Array = np.rint(255 * np.sqrt(shares)).astype(np.uint8)
    return levels


@njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def _histograms(plane: Array, bins: int, labels: Array, rows: Array, count: int) -> Array:
    counts = np.zeros((count, bins), np.float32)
    for y, x in np.ndindex(labels.shape):
        row = rows[labels[y, x]]
        if row >= 0:
            counts[row, plane[y, x]] += 1
    return counts


@njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def _cells(across: Array, down: Array, xy: Array) -> Array:
    """(n, 4, 4, orientations): summed gradient strength around each point."""
    height, width = across.shape
    strength = np.sqrt(across**2 + down**2)
    direction = np.floor(np.arctan2(down, across) * (_ORIENTATIONS / (2 * np.pi)) + 0.5).astype(np.int8) % _ORIENTATIONS
    cells = np.zeros((len(xy), 4, 4, _ORIENTATIONS), np.float32)
    for row in range(len(xy)):
        left, top = xy[row, 0] - 2 * _CELL_PX, xy[row, 1] - 2 * _CELL_PX
        for y in range(max(top, 0), min(top + 4 * _CELL_PX, height)):
            for x in range(max(left, 0), min(left + 4 * _CELL_PX, width)):
                cells[row, (y - top) // _CELL_PX, (x - left) // _CELL_PX, direction[y, x]] += strength[y, x]
    return cells
