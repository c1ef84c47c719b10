"""Questions with their pictures, drawn and encoded before they are needed."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import TypeAlias

import numpy as np

from tmatui.arrays import Rgb
from tmatui.render.patch import Window, located, outlined
from tmatui.render.themes import Theme
from tmatui.study.queries import Query
from tmatui.study.study import Study
from tmatui.tui.graphics.palette import quantise
from tmatui.tui.graphics.renderer import Canvas, Frame, Source

Place: TypeAlias = tuple[str, float, float]

_SPAN_RADII = 15
_SPAN_OUTLINES = 2.5
"""The field's shorter side is so many nucleus radii or so many outlines across, whichever is more."""
_PATCH_SIDE_PX = 250
"""The most that a patch is drawn at, before the terminal enlarges it: tissue has no more detail in this field."""
_OVERVIEW_COLOURS = 14
"""Enough to find one's way, at half the bytes."""
_ZOOM_STEP = 1.5


@dataclass(frozen=True, slots=True)
class Look:
    """How the reader wants patches drawn."""

    theme: Theme
    zoom: int = 0
    outline: bool = True


@dataclass(frozen=True, slots=True)
class Card:
    query: Query
    look: Look | None = None
    patch: Frame | None = None
    overview: Frame | None = None

    @property
    def place(self) -> Place:
        return self.query.image, self.query.x, self.query.y


class Painter:
    """Thread-safe."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._thumbnail = lru_cache(256)(self._read_whole)

    def ready(self, card: Card, look: Look, patch: Canvas, overview: Canvas) -> Card:
        """The card with frames for this look and these canvases."""
        frames = [
            frame if isinstance(frame, Frame) and frame.canvas == canvas else _encode(frame, canvas)
            for frame, canvas in zip(self.pictures(card, look), (patch, overview), strict=True)
        ]
        return replace(card, look=look, patch=frames[0], overview=frames[1])

    def pictures(self, card: Card, look: Look) -> tuple[Frame | Source, Frame | Source]:
        """The patch and the overview: the card's own frames where they have this look."""
        if card.look == look and card.patch and card.overview:
            return card.patch, card.overview
        return partial(self._patch, card.query, look), partial(self._overview, card.query, look)

    def whole(self, image: str, canvas: Canvas) -> Rgb:
        return self._read_whole(image, self._whole_window(image, canvas.size_px(_enlargement(canvas))))

    def patch_window(self, query: Query, look: Look, canvas: Canvas) -> Window:
        return Window.around(
            query.x, query.y, canvas.size_px(_enlargement(canvas)), self._span_px(query, look, canvas.coarse)
        )

    def overview_window(self, image: str, canvas: Canvas) -> Window:
        return self._whole_window(image, canvas.size_px(2))

    def _whole_window(self, image: str, room: tuple[int, int]) -> Window:
        box = self._study.layout().box(self._study.layout().image(image))
        downsample = Window.onto(box, room).downsample
        return Window.onto(box, (max(round(box.width / downsample), 1), max(round(box.height / downsample), 1)))

    def _span_px(self, query: Query, look: Look, coarse: bool) -> float:
        layout = self._study.layout()
        radius_px = layout.batch(layout.image(query.image)).radius_px
        span_px = max(_SPAN_RADII * radius_px, _SPAN_OUTLINES * float(np.ptp(query.outline, axis=0).max()))
        return span_px / _ZOOM_STEP ** (look.zoom + (1.5 if coarse else 0))

    def _patch(self, query: Query, look: Look, canvas: Canvas) -> Rgb:
        window = self.patch_window(query, look, canvas)
        rgb = window.read(self._study.picture(query.image))
        if not look.outline:
            return rgb
        return outlined(rgb, window.to_picture(np.array(query.outline)), look.theme, coarse=canvas.coarse)

    def _overview(self, query: Query, look: Look, canvas: Canvas) -> Rgb:
        window = self.overview_window(query.image, canvas)
        x, y = window.to_picture(np.array([query.x, query.y]))
        half_side = self._span_px(query, look, canvas.coarse) / 2 / window.downsample
        overview = located(self._thumbnail(query.image, window), x, y, half_side, look.theme)
        indices, palette = quantise(overview, _OVERVIEW_COLOURS)
        return np.asarray(palette[indices])

    def _read_whole(self, image: str, window: Window) -> Rgb:
        return window.read(self._study.picture(image))


def _enlargement(canvas: Canvas) -> int:
    return -(-min(canvas.size_px()) // _PATCH_SIDE_PX)


def _encode(picture: Frame | Source, canvas: Canvas) -> Frame | None:
    """None while the screen has not been laid out."""
    return canvas.encode(picture.source if isinstance(picture, Frame) else picture) if canvas.cells else None
