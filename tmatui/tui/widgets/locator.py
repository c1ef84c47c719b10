"""A small picture of the whole image, with a frame around what a lens shows."""

from collections.abc import Callable
from functools import lru_cache, partial

from textual import events

from tmatui.arrays import Rgb
from tmatui.imaging.picture import Picture
from tmatui.render.guides import blank_beyond, draw_locator
from tmatui.render.patch import Window
from tmatui.render.themes import Theme
from tmatui.tui.graphics.renderer import Canvas
from tmatui.tui.widgets.lens import Lens, Sight
from tmatui.tui.widgets.picture import PictureView


class Locator(PictureView):
    """A click takes the lens there."""

    def __init__(self, lens: Lens) -> None:
        super().__init__()
        self._lens = lens
        self._read: Callable[[Callable[[], Picture], Window], Rgb] = lru_cache(2)(
            lambda picture, window: window.read(picture())
        )
        self._following: object = None

    def follow(self, theme: Theme) -> None:
        sight, part = self._lens.sight, self._lens.window
        if self._following != (state := (sight, part, theme)):
            self._following = state
            self.show(partial(self._draw, sight, part, theme) if sight and part else None)

    def on_click(self, event: events.Click) -> None:
        if (sight := self._lens.sight) and (pixel := self.pixel_at(event)):
            self._lens.look_at(*_whole(sight, self.canvas).to_file(*pixel))
            self._lens.post_message(Lens.Moved())

    def _draw(self, sight: Sight, part: Window, theme: Theme, canvas: Canvas) -> Rgb:
        whole = _whole(sight, canvas)
        rgb = self._read(sight.picture, whole).copy()
        blank_beyond(rgb, whole, sight.box, theme.interface["background"])
        draw_locator(rgb, whole, part, theme)
        return rgb


def _whole(sight: Sight, canvas: Canvas) -> Window:
    room = canvas.size_px(2 if min(canvas.size_px()) > 200 else 1)
    downsample = Window.onto(sight.box, room).downsample
    width, height = (max(round(side / downsample), 1) for side in sight.sides)
    return Window.onto(sight.box, (width, height))
