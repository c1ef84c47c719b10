"""Telling tissue from glass, and glass from what was never scanned."""

from math import ceil, sqrt

import cv2
import numpy as np

from tmatui.arrays import Array, Rgb, Triple
from tmatui.imaging.picture import Box, Picture

PURE_WHITE = (255.0, 255.0, 255.0)

_BLACK = 16
"""No channel of an unscanned pixel is brighter, even after JPEG compression."""
_UNSCANNED_SHAPES_PX = ((3, 129), (129, 3), (65, 65))
"""Black that holds one of these is not tissue. Strongly stained nuclei are as black, over up to 40 px."""
_TISSUE_DENSITY = 0.05
"""The optical density, in the channel where it is highest, from which a pixel is tissue."""
_DIMMEST_GLASS = 100
_SAMPLE_PIXELS = 60_000


def overview(picture: Picture, box: Box | None = None, side_px: int = 512) -> tuple[Rgb, int]:
    """`box`, or else the whole picture, shrunk by a power of two to at most twice `side_px`; and that power."""
    box = box or Box(0, 0, picture.width, picture.height)
    downsample = 2 ** max(0, (max(box.width, box.height) // side_px).bit_length() - 1)
    shrunk = Box(box.x // downsample, box.y // downsample, ceil(box.width / downsample), ceil(box.height / downsample))
    return picture.read(shrunk, downsample), downsample


def thinned(rgb: Rgb) -> Rgb:
    """Evenly spaced pixels, enough for statistics of colour."""
    step = max(1, round(sqrt(rgb.shape[0] * rgb.shape[1] / _SAMPLE_PIXELS)))
    return np.ascontiguousarray(rgb[::step, ::step])


def white_point(rgb: Rgb) -> Triple:
    """The colour of an image's glass, from an overview; that of its palest gaps where it shows no open glass.

    Pure white is passed over where there is other glass, as it is mostly padding or was transparent.
    """
    sample = thinned(rgb)
    is_white = cv2.inRange(sample, PURE_WHITE, PURE_WHITE)
    colours = sample[cv2.dilate(is_white, np.ones((3, 3), np.uint8)) == 0]
    brightness = colours @ np.ones(3, np.int32)
    scanned = brightness[brightness > 3 * _BLACK]
    if len(scanned) < 16:
        return PURE_WHITE
    palest = np.median(colours[brightness >= np.percentile(scanned, 98)], axis=0)
    red, green, blue = np.maximum(palest, _DIMMEST_GLASS).tolist()
    is_stained = max(red, green, blue) < 160 or blue - red > 30 or red - green > 20
    if is_stained and cv2.countNonZero(is_white) > 0.01 * is_white.size:
        return PURE_WHITE
    # Lamps and sensors cast yellow, blue or grey. A lack of green is stain.
    return red, max(green, (red + blue) / 2 - 3), blue


def tissue_mask(rgb: Rgb, white: Triple) -> Array:
    """Where there is tissue, bool (height, width)."""
    palest = tuple(level * 10**-_TISSUE_DENSITY for level in white)
    smooth = cv2.blur(as_glass(rgb, white), (3, 3))
    return np.asarray(cv2.inRange(smooth, palest, PURE_WHITE) == 0)


def as_glass(rgb: Rgb, white: Triple) -> Rgb:
    """`rgb` with its black unscanned areas in the colour of glass. Looks no farther than 134 px."""
    # Any of the shapes covers a pixel of this sparse lattice, and so most images are passed after a glance.
    if not cv2.countNonZero(_black(np.ascontiguousarray(rgb[::3, ::3]))):
        return rgb
    black = _black(rgb)
    unscanned = np.zeros_like(black)
    for shape in _UNSCANNED_SHAPES_PX:
        kernel = np.ones(shape, np.uint8)
        centres = cv2.erode(black, kernel, borderValue=0)
        if cv2.countNonZero(centres):
            unscanned |= cv2.dilate(centres, kernel)
    if not cv2.countNonZero(unscanned):
        return rgb
    with_corners = cv2.dilate(unscanned, np.ones((9, 9), np.uint8)) & black
    with_blurred_edge = cv2.dilate(with_corners, np.ones((5, 5), np.uint8))
    return np.where(with_blurred_edge[..., None] > 0, np.rint(white).astype(np.uint8), rgb)


def _black(rgb: Rgb) -> Array:
    return cv2.inRange(rgb, (0,) * 3, (_BLACK,) * 3)
