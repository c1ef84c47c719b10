"""What is drawn over tissue.

Each `draw_` function changes `rgb`, the pixels of a window, in place. Points are full-resolution pixels of
the file: `xy` is (n, 2), and `rays` (n, k) as in `Segments`.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from tmatui.arrays import Array, Rgb, Triple
from tmatui.imaging.segments import outlines
from tmatui.imaging.stains import Stains, separate
from tmatui.render import pen
from tmatui.render.patch import Window
from tmatui.render.themes import Colour, Theme
from tmatui.store.records import Area

GRADE_COLOURS = ("unstained", "grade_1", "grade_2", "grade_3")

_OUTLINED_FROM_PX = 5.0
"""An outline would hide a nucleus of a smaller drawn radius, which gets a dot."""
_SHAPED_FROM_PX = 2.5
"""Below this drawn radius a segment has no shape to see."""
_SCORE_RAMP = cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_VIRIDIS).reshape(256, 3)
_DENSEST = 2.0
_AREA_OPACITY = {"exclude": 150, "malignant": 30, "benign": 30}


def in_sight(window: Window, xy: Array, margin_px: float = 0) -> Array:
    """Which points the window shows, or misses by no more than so many of its pixels."""
    reach = (np.array([window.width, window.height]) / 2 + margin_px) * window.downsample
    return np.asarray((np.abs(xy[:, 0] - window.x) <= reach[0]) & (np.abs(xy[:, 1] - window.y) <= reach[1]))


def grade_names(grades: Array) -> Array:
    """The overlay colour of each grade. An image without DAB has grades of -1, drawn as unstained."""
    return np.asarray(np.array(GRADE_COLOURS)[np.maximum(grades, 0)])


def draw_outlines(rgb: Rgb, window: Window, xy: Array, rays: Array, names: Array, theme: Theme) -> None:
    """Each segment in the overlay colour of its name: a line just outside it, or a dot where it is drawn small."""
    radius_px, seen = _drawn_radius(window, rays), _near_sight(window, xy, rays)
    centres = window.to_picture(xy[seen])
    if radius_px < _OUTLINED_FROM_PX:
        pen.dots(rgb, centres, _colours_of(names[seen], theme), 0.6 * radius_px)
        return
    width = 1 if radius_px < 14 else 2
    rings = _rounded(outlines(centres, rays[seen].astype(np.float32) / window.downsample + width), radius_px)
    for name in np.unique(names[seen]):
        pen.stroke(rgb, rings[names[seen] == name], theme.overlay[name], width)


def draw_nuclei(rgb: Rgb, window: Window, xy: Array, rays: Array, labels: Array, grades: Array, theme: Theme) -> None:
    """Outlines in the colour of the class, and a spot in the middle of each stained nucleus."""
    draw_outlines(rgb, window, xy, rays, labels, theme)
    spot_px = min(0.2 * _drawn_radius(window, rays), 3.2)
    pen.dots(rgb, window.to_picture(xy[grades > 0]), theme.overlay["stain_spot"], spot_px)


def draw_borders(rgb: Rgb, window: Window, xy: Array, rays: Array, theme: Theme) -> None:
    """A faint line around every segment."""
    if _drawn_radius(window, rays) >= _SHAPED_FROM_PX:
        seen, lined = _near_sight(window, xy, rays), rgb.copy()
        pen.stroke(lined, window.to_picture(outlines(xy[seen], rays[seen])), theme.overlay["border"])
        cv2.addWeighted(lined, 0.6, rgb, 0.4, 0, rgb)


def draw_tints(rgb: Rgb, window: Window, xy: Array, rays: Array, names: Array, opacity: Array, theme: Theme) -> None:
    """Fills each segment with the overlay colour of its name, at its own opacity from 0 to 1.

    With a class's probability as the opacity this is Figure 3 of Schüffler et al. (2013); over patches it
    is the pattern map.
    """
    seen = _near_sight(window, xy, rays) & (opacity > 0.02)
    paint = np.c_[_colours_of(names[seen], theme), 255 * opacity[seen]].astype(np.uint8)
    layer, radius_px = np.zeros((*rgb.shape[:2], 4), np.uint8), _drawn_radius(window, rays)
    if radius_px < _SHAPED_FROM_PX:
        pen.dots(layer, window.to_picture(xy[seen]), paint, 1.2 * radius_px)
    else:
        pen.fill_each(layer, window.to_picture(outlines(xy[seen], rays[seen])), paint)
    pen.overlay(rgb, layer)


def draw_labels(rgb: Rgb, window: Window, xy: Array, names: Array, radius_px: float, theme: Theme) -> None:
    """A reader's labels, as squares around their points, so that they are told from the model's round outlines."""
    reach = max(1.3 * radius_px / window.downsample, 3)
    squares = np.rint(window.to_picture(xy)[:, None] + reach * pen.rectangle([(-1, -1), (1, 1)]))
    seen = in_sight(window, xy, reach)
    for name in np.unique(names[seen]):
        pen.stroke(rgb, squares[seen & (names == name)], theme.overlay[name], 1 if reach < 6 else 2)


def draw_areas(rgb: Rgb, window: Window, areas: Sequence[Area], theme: Theme) -> None:
    """Each area's edge, and a shade over whatever the areas leave unscored."""
    shapes = [(area.kind, [window.to_picture(np.array(ring)) for ring in area.rings]) for area in areas]
    only_inside = any(kind == "include" for kind, _ in shapes)
    for shade, opacity in _AREA_OPACITY.items():
        outside = opacity if shade == "exclude" and only_inside else 0
        if outside or any(kind == shade for kind, _ in shapes):
            mask = np.full(rgb.shape[:2], outside, np.uint8)
            for wanted, value in ("include", 0), (shade, opacity):
                for rings in (rings for kind, rings in shapes if kind == wanted):
                    pen.fill(mask, rings, (value,))
            pen.wash(rgb, theme.overlay[shade], mask)
    for kind, rings in shapes:
        pen.stroke(rgb, rings, theme.overlay[kind], 2)


def one_stain(rgb: Rgb, white: Triple, stains: Stains, stain: str) -> Rgb:
    """The tissue as it would look with only its "haematoxylin" or only its "dab"."""
    density = separate(rgb, white, stains)[..., ("haematoxylin", "dab").index(stain)]
    shades = 255 * 10 ** -np.outer(np.linspace(0, _DENSEST, 256), getattr(stains, stain))
    levels = cv2.convertScaleAbs(np.maximum(density, 0), alpha=255 / _DENSEST)
    return np.asarray(cv2.applyColorMap(levels, shades.round().astype(np.uint8)[:, None]), np.uint8)


def score_colour(percent: float) -> Colour:
    """On a ramp from 0 to 100 that reads alike with any colour vision, stretched at the low end where cut-offs lie."""
    blue, green, red = _SCORE_RAMP[round(255 * (percent / 100) ** 0.5)].tolist()
    return red, green, blue


def _colours_of(names: Array, theme: Theme) -> Array:
    """The overlay colour of each class name, uint8 (n, 3)."""
    kinds, rows = np.unique(names, return_inverse=True)
    return np.array([theme.overlay[kind] for kind in kinds], np.uint8).reshape(-1, 3)[rows]


def _drawn_radius(window: Window, rays: Array) -> float:
    """One figure for the whole image, so that the style does not change as the view is panned."""
    return float(rays[:: len(rays) // 200 + 1].mean(dtype=np.float32)) / window.downsample if len(rays) else 0


def _near_sight(window: Window, xy: Array, rays: Array) -> Array:
    return in_sight(window, xy, 3 * _drawn_radius(window, rays))


def _rounded(rings: Array, radius_px: float) -> Array:
    """With the corners cut (Chaikin, 1974) where they are drawn large enough to show."""
    if radius_px < 14:
        return rings
    step = np.roll(rings, -1, axis=1) - rings
    return np.stack([rings + step / 4, rings + 3 * step / 4], axis=2).reshape(len(rings), 2 * rings.shape[1], 2)
