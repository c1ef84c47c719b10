"""The grid of whole patches that starts at an image's top-left corner."""

import numpy as np

from tmatui.arrays import Array

PATCH_PX = 64
PATCH_MPP = 0.5
"""Microns per pixel of the paper's images, which others are brought to."""


def grid_shape(image: Array) -> tuple[int, int]:
    """Rows and columns of whole patches."""
    return image.shape[0] // PATCH_PX, image.shape[1] // PATCH_PX


def centres(rows: int, columns: int) -> Array:
    """(rows * columns, 2) float32 x and y, row by row."""
    row, column = np.indices((rows, columns), np.float32).reshape(2, -1)
    return np.stack([column, row], axis=1) * PATCH_PX + (PATCH_PX - 1) / 2


def square_rays(count: int) -> Array:
    """The outlines of so many patches, as in `Segments.rays`: to each side and each corner."""
    return np.tile(np.array([1, np.sqrt(2)]) * PATCH_PX / 2, (count, 4)).astype(np.float16)
