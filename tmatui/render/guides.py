"""What tells the reader where they are: scale bar, locator and cursor. Drawn in place, as overlays are."""

import math

import numpy as np

from tmatui.arrays import Array, Rgb
from tmatui.imaging.picture import Box
from tmatui.render import pen
from tmatui.render.patch import Window
from tmatui.render.themes import Colour, Theme

_INK, _PAPER = (20, 23, 28), (255, 255, 255)


def round_length(at_most_px: float, mpp: float | None) -> tuple[float, str]:
    """The longest round length within so many of the file's pixels: in those pixels, and in words."""
    most = at_most_px * (mpp or 1)
    decade = 10.0 ** math.floor(math.log10(most))
    length = max(step * decade for step in (1, 2, 5) if step * decade <= most * (1 + 1e-9))
    words = f"{length:g} px" if mpp is None else f"{length:g} µm" if length < 1000 else f"{length / 1000:g} mm"
    return length / (mpp or 1), words


def draw_scale_bar(rgb: Rgb, window: Window, mpp: float | None, text_px: int = 14) -> None:
    """In the bottom-left corner; in the file's pixels where their size is not known."""
    length_px, words = round_length(rgb.shape[1] * window.downsample / 5, mpp)
    length, left, bottom = round(length_px / window.downsample), text_px, rgb.shape[0] - text_px
    pen.write(
        rgb,
        words,
        max(left + length / 2, pen.width_of(words, text_px) / 2 + 2),
        bottom - 1.1 * text_px,
        text_px,
        _INK,
        _PAPER,
    )
    rgb[bottom - 4 : bottom + 1, left - 1 : left + length + 1] = _PAPER
    rgb[bottom - 3 : bottom, left : left + length] = _INK


def draw_locator(rgb: Rgb, whole: Window, part: Window, theme: Theme) -> None:
    """A frame around what `part` shows, on the pixels of `whole`."""
    middle = whole.to_picture(np.array([part.x, part.y]))
    reach = np.maximum(np.array([part.width, part.height]) * part.downsample / whole.downsample / 2, 1)
    frame = np.clip([middle - reach, middle + reach], 0, (whole.width - 1, whole.height - 1)).round()
    draw_mark(rgb, [pen.rectangle(frame)], theme, bold=False)


def draw_cursor(rgb: Rgb, window: Window, x: float, y: float, radius_px: float, theme: Theme) -> None:
    """Four ticks that point at a spot and stop short of a nucleus there."""
    side = min(rgb.shape[:2])
    gap, length = min(max(1.1 * radius_px / window.downsample, 2), side / 5), max(side / 36, 1)
    ticks = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])[:, None] * np.array([[gap], [gap + length]])
    draw_mark(rgb, list(np.rint(window.to_picture(np.array([x, y])) + ticks)), theme)


def draw_draft(rgb: Rgb, window: Window, corners: Array, theme: Theme) -> None:
    """An area that is being drawn, from its (k, 2) corners so far."""
    draw_mark(rgb, [window.to_picture(corners)], theme)
    pen.dots(rgb, window.to_picture(corners), theme.overlay["cursor"], min(rgb.shape[:2]) / 150)


def blank_beyond(rgb: Rgb, window: Window, box: Box, colour: Colour) -> None:
    """Paints over whatever lies outside a box of the file."""
    corners = window.to_picture(np.array([(box.x, box.y), (box.x + box.width, box.y + box.height)]) - 0.5) + 0.5
    (left, top), (right, bottom) = np.maximum([np.ceil(corners[0]), np.floor(corners[1])], 0).astype(int)
    for margin in rgb[:top], rgb[bottom:], rgb[:, :left], rgb[:, right:]:
        if margin.size:
            margin[:] = pen.plain(margin.shape[1], 1, colour)


def draw_mark(rgb: Rgb, rings: list[Array], theme: Theme, *, bold: bool = True) -> None:
    """In the cursor's colour, with a dark edge where the picture has pixels to spare."""
    if min(rgb.shape[:2]) > 100:
        rings = [ring + offset for offset in (0, 1) for ring in rings] if bold else rings
        pen.stroke(rgb, rings, theme.overlay["halo"], 2, smooth=False)
    pen.stroke(rgb, rings, theme.overlay["cursor"], smooth=False)
