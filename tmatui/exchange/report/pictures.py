"""A core's two pictures in the report: all of it, and a close-up in which the outlines can be checked."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import PIL.Image

from tmatui.arrays import Array, Rgb
from tmatui.imaging.picture import Box, Picture
from tmatui.render import guides, overlay
from tmatui.render.patch import Window
from tmatui.render.themes import Theme
from tmatui.store.records import Area

_CLOSE_UP_RADII = 32
"""The close-up's side, in nucleus radii."""


@dataclass(frozen=True, slots=True)
class Overlay:
    """A row for each nucleus, as `overlay.draw_nuclei` takes them, and the image's areas."""

    xy: Array
    rays: Array
    labels: Array
    grades: Array
    areas: Sequence[Area]


def side_px(images: int) -> int:
    """Smaller with more images, so that a report of several hundred can still be sent by e-mail."""
    return 480 if images <= 40 else 320 if images <= 400 else 224


def core_pictures(
    picture: Picture, box: Box, marks: Overlay, radius_px: float, mpp: float | None, side: int, theme: Theme
) -> tuple[str, str]:
    """Both as data URIs."""
    whole = Window.onto(box, (side, side))
    span_px = min(_CLOSE_UP_RADII * radius_px, min(box.width, box.height) / 2)
    close_up = Window.around(*_busiest_place(marks.xy, box, span_px), (side, side), span_px)
    pixels = [window.read(picture) for window in (whole, close_up)]
    for rgb, window in zip(pixels, (whole, close_up), strict=True):
        overlay.draw_areas(rgb, window, marks.areas, theme)
        overlay.draw_nuclei(rgb, window, marks.xy, marks.rays, marks.labels, marks.grades, theme)
        guides.blank_beyond(rgb, window, box, (255, 255, 255))
        guides.draw_scale_bar(rgb, window, mpp, text_px=max(side // 34, 10))
    guides.draw_locator(pixels[0], whole, close_up, theme)
    return _data_uri(pixels[0]), _data_uri(pixels[1])


def _busiest_place(xy: Array, box: Box, span_px: float) -> tuple[float, float]:
    """The centre of the square, of a grid over the box, that holds the most nuclei."""
    sides = [(box.x, box.width), (box.y, box.height)]
    edges = [np.linspace(start, start + size, max(1, int(size / span_px)) + 1) - 0.5 for start, size in sides]
    counts = np.histogram2d(xy[:, 0], xy[:, 1], edges)[0]
    column, row = np.unravel_index(counts.argmax(), counts.shape) if len(xy) else np.array(counts.shape) // 2
    return float(edges[0][column : column + 2].mean()), float(edges[1][row : row + 2].mean())


def _data_uri(rgb: Rgb) -> str:
    data = io.BytesIO()
    PIL.Image.fromarray(rgb).save(data, "WEBP", quality=60, method=2)
    return "data:image/webp;base64," + base64.b64encode(data.getvalue()).decode()
