"""A picture of tissue that pans and zooms."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeAlias

from textual import events
from textual.geometry import clamp
from textual.message import Message

from tmatui.arrays import Rgb
from tmatui.imaging.picture import Box, Picture
from tmatui.render.patch import Window
from tmatui.tui.graphics.renderer import Canvas
from tmatui.tui.widgets.picture import PictureView

Painter: TypeAlias = Callable[[Rgb, Window, Canvas], Rgb]
"""Draws on a copy of the window's tissue, off the UI thread."""

_MOST_PIXELS = 450_000
"""A larger canvas gets an enlarged picture, which keeps a step quick and a slow link free."""
_SMOOTH_ENLARGEMENT = 1.4
"""kitty enlarges smoothly and by any factor. This one halves the pixels, and hardly shows."""
_PAN_SHARE = 0.25
_WHEEL_ZOOM = math.sqrt(2)


def size_px(canvas: Canvas) -> tuple[int, int]:
    """Of an array that fills the canvas."""
    full = canvas.size_px()
    enlargement = math.sqrt(full.area / _MOST_PIXELS)
    if canvas.renderer.name != "kitty":
        return canvas.size_px(max(math.ceil(enlargement), 1))
    enlargement = max(enlargement, _SMOOTH_ENLARGEMENT)
    return math.ceil(full.width / enlargement), math.ceil(full.height / enlargement)


@dataclass(frozen=True, slots=True)
class Sight:
    """What is looked at, whatever the size of the screen."""

    picture: Callable[[], Picture]
    box: Box
    x: float = 0
    y: float = 0
    span_px: float = math.inf
    """How many of the file's pixels the shorter side shows, unless the whole box takes fewer."""

    def window(self, size: tuple[int, int]) -> Window:
        whole = Window.onto(self.box, size)
        downsample = min(self.span_px / min(size), whole.downsample)
        across, down = (max(side - shown * downsample, 0) / 2 for side, shown in zip(self.sides, size, strict=True))
        x, y = clamp(self.x, whole.x - across, whole.x + across), clamp(self.y, whole.y - down, whole.y + down)
        return Window(x, y, *size, downsample)

    @property
    def sides(self) -> tuple[int, int]:
        return self.box.width, self.box.height


@dataclass(frozen=True, slots=True)
class _Shot:
    sight: Sight
    painter: Painter
    subject: Hashable
    read: Callable[[Callable[[], Picture], Window], Rgb]

    def __call__(self, canvas: Canvas) -> Rgb:
        window = self.sight.window(size_px(canvas))
        return self.painter(self.read(self.sight.picture, window).copy(), window, canvas)


class Lens(PictureView):
    """Dragging pans it and the wheel zooms it. After a change of `sight`, the screen calls `paint`."""

    @dataclass
    class Picked(Message):
        """A click on a point of the file; or, while `tracing`, a drag through it."""

        x: float
        y: float

    class Moved(Message):
        """The mouse has changed the sight."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id)
        self.sight: Sight | None = None
        self.span_range_px = (16.0, math.inf)
        self.tracing = False
        self._read = lru_cache(2)(lambda picture, window: window.read(picture()))
        self._grip: tuple[Window, tuple[float, float]] | None = None
        self._has_dragged = False
        self._in_sight: tuple[Hashable, float] = (None, math.inf)

    @property
    def window(self) -> Window | None:
        return self.sight.window(size_px(self.canvas)) if self.sight and self.canvas.cells else None

    def paint(self, painter: Painter, subject: Hashable = None) -> None:
        """`subject` stands for whatever a key would act on in this picture; see `showed`."""
        self.show(_Shot(self.sight, painter, subject, self._read) if self.sight else None)

    def showed(self, subject: Hashable, time_s: float) -> bool:
        """Whether the reader had a picture of `subject` before them at that time."""
        return self._in_sight[0] == subject and self._in_sight[1] <= time_s

    def look_at(self, x: float, y: float, span_px: float | None = None) -> None:
        if self.sight:
            self.sight = replace(self.sight, x=x, y=y, span_px=span_px or self.sight.span_px)

    def pan(self, across: int, down: int) -> None:
        if window := self.window:
            step_px = _PAN_SHARE * span_of(window)
            self.look_at(window.x + across * step_px, window.y + down * step_px)

    def zoom(self, factor: float, about: tuple[float, float] | None = None) -> None:
        """The point `about` stays where it is on the screen."""
        if window := self.window:
            span_px = clamp(span_of(window) / factor, *self.span_range_px)
            (x, y), ratio = about or (window.x, window.y), span_px / span_of(window)
            self.look_at(x + (window.x - x) * ratio, y + (window.y - y) * ratio, span_px)

    def reveal(self, x: float, y: float, margin: float = 0.12) -> None:
        """Pans no farther than it takes to have a point well in sight."""
        if window := self.window:
            across, down = (
                side * window.downsample / 2 - margin * span_of(window) for side in (window.width, window.height)
            )
            self.look_at(clamp(window.x, x - across, x + across), clamp(window.y, y - down, y + down))

    def on_picture_view_drawn(self, message: PictureView.Drawn) -> None:
        shot = message.frame.source
        if isinstance(shot, _Shot) and shot.subject != self._in_sight[0]:
            self._in_sight = shot.subject, message.time if self.drawn_at is None else self.drawn_at

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._grip, self._has_dragged = self._under(event), False
        self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._grip and (under := self._under(event)) and (under[1] != self._grip[1] or self._has_dragged):
            (window, (x, y)), (now, (to_x, to_y)) = self._grip, under
            if self.tracing:
                if not self._has_dragged:
                    self.post_message(self.Picked(*window.to_file(x, y)))
                self.post_message(self.Picked(*now.to_file(to_x, to_y)))
            else:
                self.look_at(window.x + (x - to_x) * window.downsample, window.y + (y - to_y) * window.downsample)
                self.post_message(self.Moved())
            self._has_dragged = True

    def on_mouse_up(self) -> None:
        self.release_mouse()
        if self._grip and not self._has_dragged:
            self.post_message(self.Picked(*self._grip[0].to_file(*self._grip[1])))
        self._grip = None

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, _WHEEL_ZOOM)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, 1 / _WHEEL_ZOOM)

    def _wheel(self, event: events.MouseEvent, factor: float) -> None:
        if under := self._under(event):
            self.zoom(factor, under[0].to_file(*under[1]))
            self.post_message(self.Moved())

    def _under(self, event: events.MouseEvent) -> tuple[Window, tuple[float, float]] | None:
        """The window that is on show, which may lag behind `sight`, and its pixel under the mouse."""
        if self.frame and isinstance(shot := self.frame.source, _Shot) and (pixel := self.pixel_at(event)):
            return shot.sight.window(size_px(self.frame.canvas)), pixel
        return None


def span_of(window: Window) -> float:
    """How many of the file's pixels its shorter side shows."""
    return min(window.width, window.height) * window.downsample
