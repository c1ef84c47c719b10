"""The widget that shows a picture, by whatever graphics the terminal has."""

from dataclasses import dataclass
from typing import cast

from rich.segment import Segment
from textual import events
from textual.geometry import Offset, Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from tmatui.tui.graphics.host import PictureHost
from tmatui.tui.graphics.renderer import Canvas, Frame, Source


class PictureView(Widget):
    """Shows the newest picture that it was given, centred and as large as fits. Give it a size in CSS."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "PictureView { width: 1fr; height: 1fr; }"

    @dataclass
    class Drawn(Message):
        """The terminal shows `frame`."""

        view: "PictureView"
        frame: Frame

    @dataclass
    class CanvasChanged(Message):
        """Frames encoded ahead no longer fit. The picture on show is redrawn without more ado."""

        view: "PictureView"

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.frame: Frame | None = None
        """The newest picture that has been encoded."""
        self.drawn_at: float | None = None
        """When the picture last given to `show` came into sight, on the clock of events; None while it is not."""
        self._source: Source | None = None
        self._showings = 0
        self._frame_showing = 0
        self._known_canvas: Canvas | None = None

    @property
    def canvas(self) -> Canvas:
        return Canvas(self._host.renderer, self.content_size)

    def show(self, picture: Source | Frame | None, *, same_subject: bool = False) -> None:
        """Shows an RGB array, what a function of the canvas draws, a frame encoded ahead, or nothing.

        Drawing and encoding run off the UI thread, and again when the canvas changes. Pictures that are
        overtaken while they wait are dropped. A frame that fits goes out before this returns.
        With `same_subject`, as after a zoom, a picture that has been seen still counts as seen.
        """
        self._showings += 1
        if not same_subject:
            self.drawn_at = None
        self._source = picture.source if isinstance(picture, Frame) else picture
        if picture is None or (isinstance(picture, Frame) and picture.canvas == self.canvas):
            self._present(picture, self._showings)
        else:
            self._encode_soon()

    def pixel_at(self, event: events.MouseEvent) -> tuple[float, float] | None:
        """The x and y of the shown array that lie under the mouse; None beside the picture."""
        region = self._picture_region.translate(self.content_region.offset)
        if self.frame is None or not region.contains(*event.screen_offset):
            return None
        # Terminals report either the cell or, with a fraction, the very pixel.
        x, y = event.pointer_screen_x, event.pointer_screen_y
        if x == int(x) and y == int(y):
            x, y = x + 0.5, y + 0.5
        height, width = self.frame.rgb.shape[:2]
        return (x - region.x) * width / region.width - 0.5, (y - region.y) * height / region.height - 0.5

    def on_mount(self) -> None:
        self._slot = self._host.pictures.open(self._note_drawn, self._note_hidden)
        self._host.renderer_changed.subscribe(self, lambda _: self._follow_canvas())

    def on_unmount(self) -> None:
        self._host.pictures.close(self._slot)

    def on_resize(self) -> None:
        self._follow_canvas()

    def render_lines(self, crop: Region) -> list[Strip]:
        self._host.pictures.move(self._slot, self._picture_region.translate(self.content_region.offset))
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        region, width = self._picture_region, self.content_size.width
        text = " " * region.x + self._slot.hole * region.width if y in region.line_range else ""
        return Strip([Segment(text.ljust(width), self.rich_style)], width)

    @property
    def _host(self) -> PictureHost:
        return cast(PictureHost, self.app)

    @property
    def _picture_region(self) -> Region:
        """The cells of the content area that the picture takes."""
        if self.frame is None or self.frame.canvas != self.canvas:
            return Region()
        spare: Size = self.content_size - self.frame.cells
        return self.frame.cells.region.translate(Offset(spare.width // 2, spare.height // 2))

    def _follow_canvas(self) -> None:
        if (canvas := self.canvas) != self._known_canvas:
            self._known_canvas = canvas
            self.refresh()
            self._encode_soon()
            self.post_message(self.CanvasChanged(self))

    def _encode_soon(self) -> None:
        if self._source is None or not (canvas := self.canvas).cells:
            return
        source, showing = self._source, self._showings

        def take(frame: Frame) -> None:
            # While a key is held every frame is overtaken, yet is newer than the one on the screen.
            if self.is_attached and showing >= self._frame_showing and canvas == self.canvas:
                self._present(frame, showing)

        self._host.jobs.start(f"picture.{id(self)}", lambda: canvas.encode(source), take)

    def _present(self, frame: Frame | None, showing: int) -> None:
        before = self._picture_region
        self.frame, self._frame_showing = frame, showing
        if self._slot.sent is frame:
            self._slot.sent = None
        self._slot.frame = frame
        if self._picture_region == before:
            self._host.write_pictures()
        else:
            self.refresh()

    def _note_hidden(self) -> None:
        self.drawn_at = None

    def _note_drawn(self, frame: Frame, time_s: float) -> None:
        if frame is self.frame and self._frame_showing == self._showings and self.drawn_at is None:
            self.drawn_at = time_s
            self.post_message(self.Drawn(self, frame))
