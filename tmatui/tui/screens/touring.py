"""What the screens that show one image at a time share: choosing the image, panning, zooming and the locator."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual.binding import BindingType
from textual.content import Content

from tmatui.imaging.picture import Box
from tmatui.render.guides import round_length
from tmatui.store.records import Image
from tmatui.tui.screens.base import key
from tmatui.tui.screens.review import ReviewScreen
from tmatui.tui.widgets.bars import shortened, spread
from tmatui.tui.widgets.lens import Lens, Sight
from tmatui.tui.widgets.panel import heading, remark

DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}


class TouringScreen(ReviewScreen):
    """A screen implements `arrive` and `repaint`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("plus,equals_sign", "zoom(2)", "Zoom", "picture.zoom_in", show=True, help="Zoom in, or out"),
        key("minus", "zoom(0.5)", "Zoom", "picture.zoom_out", show=True, help="Zoom in, or out"),
        *(
            key(f"shift+{way}", f"pan{step}", "Pan", f"picture.pan_{way}", help=f"Pan {way}")
            for way, step in DIRECTIONS.items()
        ),
        key("0,home", "zoom_out_fully", "Whole", "picture.whole", help="Zoom all the way out"),
        key("left_square_bracket,pageup", "turn(-1)", "Image", "picture.previous", show=True, help="Previous image"),
        key("right_square_bracket,pagedown", "turn(1)", "Image", "picture.next", show=True, help="Next image"),
        key("slash", "find", "Find", "picture.find", help="Find an image by its name or its case"),
    ]

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.lens = Lens("lens")
        self.last_seen: Image | None = None

    @property
    def image(self) -> Image | None:
        """The image on show, as the study has it now. None if an edit has taken it away."""
        return self.study.layout().images.get(self.last_seen.name) if self.last_seen else None

    def arrive(self, image: Image, point: tuple[float, float] | None) -> None:
        """`image` is now the one on show. `refresh_study` follows."""
        raise NotImplementedError

    def repaint(self) -> None:
        raise NotImplementedError

    def centre(self) -> tuple[float, float] | None:
        """The point that the zoom keys close in on, if not the middle of the picture."""
        return None

    def box_of(self, image: Image) -> Box:
        """The part of the image's file that the lens moves over."""
        return self.study.layout().box(image)

    def follow_image(self) -> Image | None:
        """`image`, after going to the first one if there is none."""
        layout = self.study.layout()
        if self.image and self.lens.sight:
            self.last_seen, self.lens.sight = self.image, replace(self.lens.sight, box=self.box_of(self.image))
        elif first := next(iter(layout.usable() or layout.images.values()), None):
            self.visit(first.name, None)
        return self.image

    def visit(self, image: str, point: tuple[float, float] | None) -> None:
        layout = self.study.layout()
        record = self.last_seen = layout.image(image)
        self.lens.sight = Sight(partial(self.study.sources.picture, layout.file_of(record)), self.box_of(record))
        self.arrive(record, point)

    def on_lens_moved(self) -> None:
        self.repaint()

    def on_picture_view_canvas_changed(self) -> None:
        self.repaint()

    def action_zoom(self, factor: float) -> None:
        if centre := self.centre():
            self.lens.look_at(*centre)
        self.lens.zoom(factor, centre)
        self.repaint()

    def action_zoom_out_fully(self) -> None:
        self.action_zoom(1e-9)

    def action_pan(self, across: int, down: int) -> None:
        self.lens.pan(across, down)
        self.repaint()

    def action_turn(self, step: int) -> None:
        if self.image:
            names = self._tour()
            self._go_to(names[(names.index(self.image.name) + step) % len(names)])

    def action_find(self) -> None:
        self.ask_for_image(self._go_to)

    def why_waiting(self) -> Content:
        """For a panel that has no analysis to show."""
        error = self.shell.preparation.failed.get(self.image.name) if self.image else None
        return remark("This image cannot be read.", "$error") if error else remark("Analysing this image…")

    def title_lines(self, width: int) -> Iterator[Content]:
        if self.image is None:
            yield remark("The study has no images.")
            return
        names = self._tour()
        place = remark(f" {names.index(self.image.name) + 1}/{len(names)}")
        yield spread(heading(shortened(self.image.name, width - place.cell_length)), place, width)
        if self.lens.canvas.coarse and (window := self.lens.window):
            # Half cells cannot show lettering, but each is exactly one pixel wide.
            length_px, words = round_length(12 * window.downsample, self.study.layout().batch(self.image).mpp)
            yield Content.assemble("━" * round(length_px / window.downsample), (f" {words}", "$muted"))

    def _tour(self) -> list[str]:
        images = self.study.layout().images.values()
        return [image.name for image in images if image.present or (self.image and image.name == self.image.name)]

    def _go_to(self, image: str) -> None:
        self.visit(image, None)
        self.say("")
        self.refresh_study()
