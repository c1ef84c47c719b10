"""SLIC superpixels (Achanta et al., IEEE TPAMI 34, 2012) on a fixed grid.

A superpixel never leaves the square of two steps around its seed. Each iteration therefore carries a pixel's
influence one step farther, no more, and tiles that overlap by `ITERATIONS + 3` steps agree exactly.
"""

import cv2
import numpy as np
from numba import njit

from tmatui.arrays import Array, Rgb

STEP_PX = 16
ITERATIONS = 8
_FEWEST_PIXELS = STEP_PX**2 // 6
_COMPACTNESS = 14.0
"""The colour difference, in CIELAB units, that weighs as much as a distance of one step."""
_LAB_UNITS = np.array([100 / 255, 1, 1], np.float32)


def superpixels(rgb: Rgb) -> tuple[Array, int]:
    """Each pixel's superpixel, (height, width) int32, and how many there are: one for each square of the grid.

    A superpixel is connected. Crumbs and slivers belong to none (-1), which leaves a few empty.
    """
    lab = cv2.cvtColor(cv2.GaussianBlur(rgb, (0, 0), 1.2), cv2.COLOR_RGB2Lab) * _LAB_UNITS
    row_of, column_of = (np.arange(length, dtype=np.int32) // STEP_PX for length in rgb.shape[:2])
    rows, columns = int(row_of[-1]) + 1, int(column_of[-1]) + 1
    labels = row_of[:, None] * columns + column_of
    _cluster(lab, labels, rows, columns)
    _keep_largest_pieces(labels, rows * columns)
    return labels, rows * columns


@njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def _cluster(lab: Array, labels: Array, rows: int, columns: int) -> None:
    height, width = labels.shape
    nearest = np.empty((height, width), np.float32)
    weight = np.float32((_COMPACTNESS / STEP_PX) ** 2)
    for _ in range(ITERATIONS):
        centres = _centres(lab, labels, rows, columns)
        nearest[:] = np.inf
        for label in range(rows * columns):
            light, red, yellow, across, down, size = centres[label]
            if not size:
                continue
            left, top = label % columns * STEP_PX, label // columns * STEP_PX
            for y in range(max(top - STEP_PX // 2, 0), min(top + 3 * STEP_PX // 2, height)):
                for x in range(max(left - STEP_PX // 2, 0), min(left + 3 * STEP_PX // 2, width)):
                    colour = (lab[y, x, 0] - light) ** 2 + (lab[y, x, 1] - red) ** 2 + (lab[y, x, 2] - yellow) ** 2
                    place = (np.float32(x - left) - across) ** 2 + (np.float32(y - top) - down) ** 2
                    distance = colour + weight * place
                    if distance < nearest[y, x]:
                        nearest[y, x], labels[y, x] = distance, label


@njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def _centres(lab: Array, labels: Array, rows: int, columns: int) -> Array:
    """Mean colour, mean place and size. Places count from the seed's square, so that any tile rounds alike."""
    sums = np.zeros((rows * columns, 6))
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            label = labels[y, x]
            for channel in range(3):
                sums[label, channel] += lab[y, x, channel]
            sums[label, 3] += x
            sums[label, 4] += y
            sums[label, 5] += 1
    for label in range(rows * columns):
        sums[label, 3] -= label % columns * STEP_PX * sums[label, 5]
        sums[label, 4] -= label // columns * STEP_PX * sums[label, 5]
        sums[label, :5] /= max(sums[label, 5], 1)
    return sums.astype(np.float32)


@njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def _keep_largest_pieces(labels: Array, count: int) -> None:
    height, width = labels.shape
    pieces = np.zeros((height, width), np.int32)
    largest, sizes = np.zeros(count, np.int32), np.zeros(count, np.int32)
    queue = np.empty((4 * STEP_PX**2, 2), np.int64)
    piece = 0
    for top, left in np.ndindex(height, width):
        if pieces[top, left]:
            continue
        piece += 1
        label, done, size = labels[top, left], 0, 1
        queue[0, 0], queue[0, 1], pieces[top, left] = top, left, piece
        while done < size:
            row, column = queue[done, 0], queue[done, 1]
            done += 1
            for y, x in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
                if 0 <= y < height and 0 <= x < width and labels[y, x] == label and not pieces[y, x]:
                    queue[size, 0], queue[size, 1], pieces[y, x] = y, x, piece
                    size += 1
        if size > sizes[label]:
            sizes[label], largest[label] = size, piece
    for y, x in np.ndindex(height, width):
        if pieces[y, x] != largest[labels[y, x]] or sizes[labels[y, x]] < _FEWEST_PIXELS:
            labels[y, x] = -1


def means(labels: Array, count: int, values: Array) -> Array:
    """(count,): the mean of (height, width) `values` in each superpixel; 0 in an empty one."""
    bins = labels.ravel() + 1
    mean: Array = np.bincount(bins, values.ravel(), count + 1) / np.maximum(np.bincount(bins, None, count + 1), 1)
    return mean[1:]


@njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def middles(labels: Array, count: int) -> Array:
    """(count, 2) x and y: each superpixel's own pixel that is nearest to its centroid; -1 for an empty one."""
    sums = np.zeros((count, 3), np.int64)
    for y, x in np.ndindex(labels.shape):
        label = labels[y, x]
        if label >= 0:
            sums[label, 0] += x
            sums[label, 1] += y
            sums[label, 2] += 1
    xy, nearest = np.full((count, 2), -1), np.full(count, np.inf)
    for y, x in np.ndindex(labels.shape):
        label = labels[y, x]
        if label >= 0:
            distance = (x * sums[label, 2] - sums[label, 0]) ** 2 + (y * sums[label, 2] - sums[label, 1]) ** 2
            if distance < nearest[label]:
                nearest[label], xy[label, 0], xy[label, 1] = distance, x, y
    return xy


def rays(labels: Array, xy: Array, count: int = 16) -> Array:
    """(n, count): pixels from each of the (n, 2) whole-numbered points to the edge of its superpixel."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    reach = 3 * STEP_PX // 2
    padded = np.pad(labels, reach, constant_values=-1)
    x, y = (xy + reach).T[..., None]
    lengths, inside = np.full((len(xy), count), 0.5), np.ones((len(xy), count), bool)
    for step in range(1, reach + 1):
        across, down = np.rint(step * np.array([np.cos(angles), np.sin(angles)])).astype(int)
        inside &= padded[y + down, x + across] == padded[y, x]
        lengths += inside
    return lengths
