"""The cores of an array, drawn over its slide."""

from collections.abc import Mapping, Sequence

import numpy as np

from tmatui.arrays import Rgb
from tmatui.render import pen
from tmatui.render.overlay import in_sight, score_colour
from tmatui.render.patch import Window
from tmatui.render.themes import Theme
from tmatui.store.records import Image

_TINT = 110
_LETTERED_FROM_PX = 9
_TEXT_PX = (10, 14)
_PLATE = (255, 255, 255)


def draw_cores(
    rgb: Rgb,
    window: Window,
    cores: Sequence[Image],
    percents: Mapping[str, float],
    captions: Mapping[str, str],
    theme: Theme,
) -> None:
    """A ring for each core, in place: filled by its percentage, broken if it is missing, struck out if excluded.

    A core whose row or column is in doubt has a second ring. Captions that have no room are left out.
    """
    drawn: list[tuple[Image, float, float, float]] = [
        (core, *_centre(window, core.circle), core.circle[2] / window.downsample)
        for core in cores
        if core.circle and in_sight(window, np.array([core.circle[:2]]), 1.5 * core.circle[2] / window.downsample)[0]
    ]
    tints = np.zeros((*rgb.shape[:2], 4), np.uint8)
    for core, x, y, radius in drawn:
        # Close up, the tissue matters more than its colour.
        if core.name in percents and radius < min(rgb.shape[:2]) / 4:
            pen.fill(tints, [pen.ring(x, y, radius)], (*score_colour(percents[core.name]), _TINT))
    pen.overlay(rgb, tints)
    for core, x, y, radius in drawn:
        ring, width = pen.ring(x, y, radius), 1 + int(radius > 12 and core.name in percents)
        colour = score_colour(percents[core.name]) if core.name in percents else theme.overlay["border"]
        # Thick lines are dear, and a small ring looks round with far fewer corners.
        unbroken = [ring if radius > 40 else ring[::4]]
        pen.stroke(rgb, unbroken if core.present else ring.reshape(-1, 4, 2)[:, :3], colour, width)
        if core.excluded:
            pen.stroke(rgb, [ring[[8, 40]], ring[[24, 56]]], theme.overlay["exclude"], 1 + int(radius > 12))
        if core.doubt:
            pen.stroke(rgb, [pen.ring(x, y, 1.08 * radius + 1)], theme.overlay["uncertain"], 1 + int(radius > 8))
    for core, x, y, radius in drawn:
        text_px = round(min(max(radius / 2.8, _TEXT_PX[0]), _TEXT_PX[1]))
        if (
            radius >= _LETTERED_FROM_PX
            and (text := captions.get(core.name))
            and pen.width_of(text, text_px) < 2.5 * radius
        ):
            pen.write(rgb, text, x, y + radius - text_px / 3, text_px, theme.overlay["halo"], _PLATE)


def _centre(window: Window, circle: tuple[float, float, float]) -> tuple[float, float]:
    x, y = window.to_picture(np.array(circle[:2])).tolist()
    return x, y
