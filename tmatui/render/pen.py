"""Lines, fills and lettering on a picture, in place. Coordinates are its own pixels, and may be fractional."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from tmatui.arrays import Array, Rgb
from tmatui.render.themes import Colour

_FRACTION_BITS = 4
_FARTHEST_PX = 2**26
_UNIT_RING = np.exp(2j * np.pi * np.arange(64) / 64).view(float).reshape(-1, 2)


def plain(width: int, height: int, colour: Colour) -> Rgb:
    rgb = np.empty((height, width, 3), np.uint8)
    cv2.rectangle(rgb, (0, 0), (width, height), colour, cv2.FILLED)
    return rgb


def stroke(rgb: Rgb, rings: Array | Sequence[Array], colour: Colour, width: int = 1, *, smooth: bool = True) -> None:
    """A closed line through each ring's (k, 2) corners."""
    cv2.polylines(rgb, _fixed_point(rings), True, colour, width, cv2.LINE_AA if smooth else cv2.LINE_8, _FRACTION_BITS)


def fill(target: Array, rings: Array | Sequence[Array], value: Sequence[float]) -> None:
    """One polygon; a ring within another is a hole."""
    cv2.fillPoly(target, _fixed_point(rings), value, cv2.LINE_8, _FRACTION_BITS)


def fill_each(target: Array, rings: Array, values: Array) -> None:
    """Many small polygons, (n, k, 2), each with its row of `values`."""
    for corners, value in zip(_fixed_point(rings), values.tolist(), strict=True):
        cv2.fillPoly(target, [corners], value, cv2.LINE_8, _FRACTION_BITS)


def dots(target: Array, xy: Array, colours: ArrayLike, radius_px: float) -> None:
    """A disc at each of the (n, 2) points, in one colour or a row for each. Quick for tens of thousands."""
    reach = int(radius_px)
    down, across = np.nonzero(np.hypot(*np.mgrid[-reach : reach + 1, -reach : reach + 1]) <= radius_px)
    centres = np.rint(xy).astype(int) - reach
    x, y = centres[:, :1] + across, centres[:, 1:] + down
    inside = (x >= 0) & (x < target.shape[1]) & (y >= 0) & (y < target.shape[0])
    paint = np.broadcast_to(np.asarray(colours, np.uint8), (len(xy), target.shape[2]))
    target[y[inside], x[inside]] = paint[np.nonzero(inside)[0]]


def overlay(rgb: Rgb, layer: Array) -> None:
    """Lays a uint8 (height, width, 4) picture over `rgb`; its last channel is its opacity."""
    wash(rgb, np.asarray(cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB)), layer[..., 3])


def wash(rgb: Rgb, paint: Rgb | Colour, opacity: Array) -> None:
    """Mixes one colour, or a picture of them, into `rgb` by the uint8 (height, width) opacity."""
    if isinstance(paint, tuple):
        paint = plain(rgb.shape[1], rgb.shape[0], paint)
    share = opacity.astype(np.float32) * np.float32(1 / 255)
    rgb[:] = cv2.blendLinear(paint, rgb, share, 1 - share)


def ring(x: float, y: float, radius_px: float) -> Array:
    return np.asarray(radius_px * _UNIT_RING + (x, y))


def rectangle(corners: ArrayLike) -> Array:
    """The ring of the rectangle with these two opposite corners."""
    (left, top), (right, bottom) = np.asarray(corners)
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])


def write(rgb: Rgb, text: str, x: float, y: float, height_px: int, colour: Colour, ground: Colour) -> None:
    """A line of text on a plate, centred on the point. Left out unless all of it is within the picture."""
    ink = _lettering(text, height_px)
    height, width = ink.shape
    left, top = round(x - width / 2), round(y - height / 2)
    if 0 <= left <= rgb.shape[1] - width and 0 <= top <= rgb.shape[0] - height:
        rgb[top : top + height, left : left + width] = ground + ink[..., None] / 255 * np.subtract(colour, ground)


def width_of(text: str, height_px: int) -> int:
    return int(_lettering(text, height_px).shape[1])


@lru_cache(2048)
def _lettering(text: str, height_px: int) -> Array:
    font, plain, pad = ImageFont.load_default(height_px), text.replace("µ", "u"), height_px // 4
    plate = Image.new("L", (round(font.getlength(plain)) + 2 * pad, height_px + pad))
    pencil = ImageDraw.Draw(plate)
    pencil.text((pad, height_px - 1), plain, 255, font, "ls")
    if "µ" in text:  # Pillow's own font has no micro sign, which is a "u" with a tail
        stem = pad + font.getlength(plain[: text.index("µ")]) + 0.11 * height_px
        pencil.line([(stem, 0.6 * height_px), (stem, 1.15 * height_px)], 255, max(height_px // 11, 1))
    return np.asarray(plate)


def _fixed_point(rings: Array | Sequence[Array]) -> list[Array]:
    def fixed(corners: Array) -> Array:
        return np.asarray(np.rint(np.clip(corners, -_FARTHEST_PX, _FARTHEST_PX) * 2**_FRACTION_BITS), np.int32)

    return list(fixed(rings)) if isinstance(rings, np.ndarray) else [fixed(np.asarray(one)) for one in rings]
