"""The pictures of the labelling screen: a segment in its surroundings, and where it lies."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from tmatui.arrays import Array, Rgb
from tmatui.imaging.picture import Box, Picture
from tmatui.render import pen
from tmatui.render.themes import Theme

_TINY_PX = 40
"""Cross-hairs would hide much of an overview this small."""


@dataclass(frozen=True, slots=True)
class Window:
    """A picture of `width` by `height` pixels, centred on the point (x, y) of a file."""

    x: float
    y: float
    width: int
    height: int
    downsample: float
    """Pixels of the file per pixel of the picture; below 1 where it magnifies."""

    @classmethod
    def around(cls, x: float, y: float, size: tuple[int, int], span_px: float) -> "Window":
        """Whose shorter side shows `span_px` pixels of the file."""
        return cls(x, y, *size, span_px / min(size))

    @classmethod
    def onto(cls, box: Box, size: tuple[int, int]) -> "Window":
        """Which shows all of `box`."""
        downsample = max(box.width / size[0], box.height / size[1])
        return cls(box.x + (box.width - 1) / 2, box.y + (box.height - 1) / 2, *size, downsample)

    def to_picture(self, points: Array) -> Array:
        """Points of the file, (..., 2), in pixels of the picture."""
        middle = np.array([self.width - 1, self.height - 1]) / 2
        return np.asarray((points - np.array([self.x, self.y])) / self.downsample + middle)

    def to_file(self, x: float, y: float) -> tuple[float, float]:
        return (
            self.x + (x - (self.width - 1) / 2) * self.downsample,
            self.y + (y - (self.height - 1) / 2) * self.downsample,
        )

    def read(self, picture: Picture) -> Rgb:
        level = 2 ** max(0, round(math.log2(self.downsample)))
        step = self.downsample / level
        corner = (np.array(self.to_file(0, 0)) + 0.5) / level - 0.5
        left, top = (np.floor(corner).astype(int) - 2).tolist()
        box = Box(left, top, math.ceil(self.width * step) + 5, math.ceil(self.height * step) + 5)
        mapping = np.array([[step, 0, corner[0] - left], [0, step, corner[1] - top]])
        flags = (cv2.INTER_CUBIC if step < 1 else cv2.INTER_LINEAR) | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(picture.read(box, level), mapping, (self.width, self.height), flags=flags))


def outlined(rgb: Rgb, corners: Array, theme: Theme, *, coarse: bool = False) -> Rgb:
    """`rgb` with a line around the polygon `corners`, (k, 2) in its pixels. No pixel inside the polygon changes.

    The line keeps a little distance, so that the nuclear membrane can be judged, and has a dark edge,
    so that it shows on glass as on dense stain. Where pixels are `coarse` there is room for the line alone.
    """
    drawn, outside = rgb.copy(), np.ones(rgb.shape[:2], np.uint8)
    pen.fill(outside, [corners], [0])
    distance = cv2.distanceTransform(outside, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    if coarse:
        drawn[(distance > 0) & (distance < 1.2)] = theme.overlay["outline"]
        return drawn
    # Smoothing the distances hides the steps of the filled polygon.
    distance = cv2.GaussianBlur(distance, (0, 0), 1.0) * outside
    pen.wash(drawn, theme.overlay["halo"], 140 * np.clip(1.5 - np.abs(distance - 4.2), 0, 1))
    pen.wash(drawn, theme.overlay["outline"], 255 * np.clip(1.2 - np.abs(distance - 3.5), 0, 1))
    return drawn


def located(overview: Rgb, x: float, y: float, half_side: float, theme: Theme) -> Rgb:
    """`overview` with a square around the point (x, y), and cross-hairs that lead the eye to it."""
    column, row, half = round(x), round(y), max(round(half_side), min(overview.shape[:2]) // 30)
    height, width = overview.shape[:2]
    drawn, shade = overview.copy(), np.zeros((height, width), np.uint8)
    corners = (column - half, row - half), (column + half, row + half)
    if min(height, width) > _TINY_PX:
        cv2.line(shade, (column, 0), (column, height), 100)
        cv2.line(shade, (0, row), (width, row), 100)
    cv2.rectangle(shade, *corners, 0, cv2.FILLED)
    cv2.rectangle(shade, (column - half - 1, row - half - 1), (column + half + 1, row + half + 1), 230)
    pen.wash(drawn, theme.overlay["halo"], shade)
    cv2.rectangle(drawn, *corners, theme.overlay["outline"])
    return drawn
