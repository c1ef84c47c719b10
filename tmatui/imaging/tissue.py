"""Telling tissue from glass, and glass from what was never scanned."""

from math import ceil

import cv2
import numpy as np

from tmatui.arrays import Array, Rgb, Triple
from tmatui.imaging.picture import Box, Picture

_BLACK = 24
"""No channel of an unscanned pixel is brighter, even after JPEG compression."""
_VOID = 3
_TISSUE_DENSITY = 0.05
"""The optical density, in the channel where it is highest, from which a pixel is tissue."""
_DIMMEST_GLASS = 150


def overview(picture: Picture, box: Box | None = None, side_px: int = 512) -> tuple[Rgb, float]:
    """`box`, or else the whole picture, shrunk by a power of two to at most twice `side_px`; and that power."""
    box = box or Box(0, 0, picture.width, picture.height)
    downsample = 2 ** max(0, (max(box.width, box.height) // side_px).bit_length() - 1)
    shrunk = Box(box.x // downsample, box.y // downsample, ceil(box.width / downsample), ceil(box.height / downsample))
    return picture.read(shrunk, downsample), downsample


def white_point(rgb: Rgb) -> Triple:
    """The colour of an image's glass, from an overview of it; of its palest tissue where it shows no glass."""
    step = max(1, round(np.sqrt(rgb.shape[0] * rgb.shape[1] / 60_000)))
    sample = np.ascontiguousarray(rgb[::step, ::step])
    padding = cv2.dilate(cv2.inRange(sample, (255,) * 3, (255,) * 3), np.ones((3, 3), np.uint8))
    colours = sample[padding == 0]
    brightness = colours.sum(axis=1, dtype=np.int32)
    if len(colours) < 16:
        return 255.0, 255.0, 255.0
    red, green, blue = np.maximum(
        np.median(colours[brightness >= np.percentile(brightness, 98)], axis=0), _DIMMEST_GLASS
    )
    return float(red), float(green), float(blue)


def tissue_mask(rgb: Rgb, white: Triple) -> Array:
    """Where there is tissue, bool (height, width)."""
    palest = tuple(float(level) for level in np.asarray(white) * 10**-_TISSUE_DENSITY)
    smooth = cv2.blur(as_glass(rgb, white), (3, 3))
    return np.asarray(cv2.inRange(smooth, palest, (255.0,) * 3) == 0)


def as_glass(rgb: Rgb, white: Triple) -> Rgb:
    """`rgb` with its black unscanned areas in the colour of glass. Looks no farther than 40 px."""
    void = cv2.inRange(rgb, (0,) * 3, (_VOID,) * 3)
    if not cv2.countNonZero(void):
        return rgb
    unscanned = cv2.dilate(cv2.erode(void, np.ones((25, 25), np.uint8)), np.ones((29, 29), np.uint8))
    result = rgb.copy()
    result[unscanned > 0] = np.rint(white)
    return result
