"""The viewer: one image under a cursor that labels points and draws areas."""

import math
from collections.abc import Iterator
from functools import partial
from typing import ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.geometry import clamp

from tmatui.arrays import Array
from tmatui.render import pen
from tmatui.render.overlay import in_sight
from tmatui.store.records import Image, Label
from tmatui.study.review.scenes import Scene, Spot, area_at, own_labels, scene_of
from tmatui.tasks.task import BACKGROUND, NUCLEI, NUCLEUS, UNSURE
from tmatui.tui.presses import Press, Presses
from tmatui.tui.screens import viewer_panel
from tmatui.tui.screens.base import key
from tmatui.tui.screens.review import Place
from tmatui.tui.screens.touring import DIRECTIONS, TouringScreen
from tmatui.tui.screens.viewer_layers import (
    BORDERS,
    CHANNELS,
    CLASSES,
    LABELS,
    MODEL_LAYERS,
    PROBABILITY,
    UNCERTAINTY,
    Drawing,
)
from tmatui.tui.widgets.lens import Lens, span_of
from tmatui.tui.widgets.locator import Locator
from tmatui.tui.widgets.panel import Section, SidePanel

_CLOSE_RADII = 30
"""The field in which single nuclei are judged, across its shorter side."""
_SMALLEST_TO_LABEL_PX = 2.5
_AREA_WORDS = {
    "exclude": "Excluded the area",
    "include": "Only the inside of such areas is scored now",
    "malignant": "The area's nuclei are malignant",
    "benign": "The area's nuclei are benign",
}


class ViewerScreen(TouringScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            key(way, f"move{step}", "Move", f"viewer.{way}", show=True, help=f"Move the cursor {way}")
            for way, step in DIRECTIONS.items()
        ),
        *(key(str(n), f"answer({n})", "Label", f"viewer.class_{n}", show=True) for n in range(1, 5)),
        key("d", "draw", "Draw area", "viewer.draw", show=True, help="Draw an area"),
        key("s", "flip_stain", "Stain", "viewer.stain", help="Flip the stain call of the nucleus under the cursor"),
        key(
            "backspace,delete",
            "remove",
            "Remove",
            "viewer.remove",
            help="Remove your label here, or else the area here; or the last corner",
        ),
        key("space,enter", "corner", "Corner", "viewer.corner", show=True, help="Add a corner to the area"),
        key("x", "finish('exclude')", "Exclude", "viewer.exclude", show=True, help="Leave the area out of the scores"),
        key("i", "finish('include')", "Only inside", "viewer.include", show=True, help="Score only inside the area"),
        key("escape", "cancel", "Cancel", "viewer.cancel", show=True, help="Stop drawing"),
        key(
            "o",
            f"layer('{CLASSES}')",
            "Classes",
            "viewer.classes",
            help="Layer: nuclei by class and stain, or the pattern map",
        ),
        key(
            "p",
            f"layer('{PROBABILITY}')",
            "Probability",
            "viewer.probability",
            help="Layer: class probability as colour intensity",
        ),
        key(
            "w", f"layer('{UNCERTAINTY}')", "Uncertainty", "viewer.uncertainty", help="Layer: where the model is unsure"
        ),
        key(
            "e",
            f"layer('{BORDERS}')",
            "Borders",
            "viewer.borders",
            help="Layer: the edges of all superpixels or patches",
        ),
        key("m", f"layer('{LABELS}')", "My labels", "viewer.labels", help="Layer: your own labels"),
        key("c", "channel", "Channel", "viewer.channel", help="Show both stains, haematoxylin alone or DAB alone"),
    ]
    DEFAULT_CSS = """
    ViewerScreen {
        #name { height: 1; }
        Locator { height: 5; }
        &.roomy Locator { height: 30%; max-height: 18; margin: 1 0; }
    }
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.cursor = (0.0, 0.0)
        self.scene: Scene | None = None
        """Of the image on show, though perhaps from before the last edit."""
        self.shown_layers, self.channel = frozenset({CLASSES, LABELS}), CHANNELS[0]
        self.corners: list[tuple[float, float]] | None = None
        """Of the area that is being drawn."""
        self.locator = Locator(self.lens)
        self._labels: list[Label] = []
        self._asked_for: object = None
        self._presses = Presses()

    def compose_body(self) -> ComposeResult:
        yield self.lens
        with Vertical(id="side"):
            yield SidePanel(lambda width: [list(self.title_lines(width))], "name")
            yield self.locator
            yield SidePanel(self._describe, "facts")

    def arrive(self, image: Image, point: tuple[float, float] | None) -> None:
        layout = self.study.layout()
        box, radius_px = layout.box(image), layout.batch(image).radius_px
        self.cursor = point or (box.x + (box.width - 1) / 2, box.y + (box.height - 1) / 2)
        self.scene = self._asked_for = None
        self.lens.span_range_px = 6 * radius_px, math.inf
        self._set_corners(None)
        if point:
            self._look_closely()

    def refresh_study(self) -> None:
        if image := self.follow_image():
            task, is_ready = self.shell.labelling.name, image.name in self.shell.preparation.ready
            self._labels = own_labels(self.study, image.name, task)
            if self._asked_for != (wanted := (image.name, self.study.revision, is_ready)):
                self._asked_for = wanted
                # The image in front of the reader does not wait for its turn in the preparation.
                self.work("scene", partial(scene_of, self.study, image.name, task), self._take_scene)
        self.repaint()

    def repaint(self) -> None:
        if self.image:
            layout = self.study.layout()
            drawing = Drawing(
                self.colours,
                layout.box(self.image),
                layout.calibration(self.image),
                self.scene,
                self.shown_layers - MODEL_LAYERS if self.shell.blind else self.shown_layers,
                self.channel,
                self._labels,
                self.study.marks.of(self.image).areas,
                self.cursor,
                self._ring([*self.corners, self.cursor]) if self.corners else None,
            )
            self.lens.paint(drawing, (self.image.name, self.cursor))
        self.query_one("#name").styles.height = 1 + self.lens.canvas.coarse
        self.query_one("#name").refresh()
        self.query_one("#facts").refresh()

    def explain(self, binding: Binding) -> str:
        if str(binding.id).startswith("viewer.class_"):
            name = self.shell.labelling.classes[int(str(binding.id)[-1]) - 1]
            if self.corners is not None:
                return f"Make the area's nuclei {name}"
            notes = {BACKGROUND: ", which removes a false nucleus"}.get(name, ", which adds a missed nucleus")
            return f"Label the point {name}{notes * (self.shell.labelling is NUCLEI)}"
        return super().explain(binding)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        is_drawing, task = self.corners is not None, self.shell.labelling
        match action, parameters:
            case "answer", (int(number),):
                return number <= (2 * (task is NUCLEI) if is_drawing else len(task.classes))
            case "corner" | "finish" | "cancel", _:
                return is_drawing
            case "draw" | "turn" | "find", _:
                return not is_drawing
            case "flip_stain", _:
                return task is NUCLEI and not is_drawing
            case "layer", (str(layer),):
                return not (self.shell.blind and layer in MODEL_LAYERS)
        return super().check_action(action, parameters)

    def centre(self) -> tuple[float, float]:
        return self.cursor

    def place(self) -> Place | None:
        return (self.image.name, self.cursor) if self.image else None

    def on_lens_picked(self, message: Lens.Picked) -> None:
        self._place_cursor(message.x, message.y)
        if self.corners is not None:
            self.corners.append(self.cursor)
        self.repaint()

    def on_picture_view_drawn(self) -> None:
        # After the tissue, which it must not hold up.
        self.locator.follow(self.colours)

    def on_lens_moved(self) -> None:
        self._keep_cursor_in_sight()

    def action_move(self, across: int, down: int) -> None:
        if self.image and (window := self.lens.window):
            radius_px, span_px = self.study.layout().batch(self.image).radius_px, span_of(window)
            step_px = clamp(0.8 * radius_px, span_px / 40, span_px / 16)
            self._place_cursor(self.cursor[0] + across * step_px, self.cursor[1] + down * step_px)
            self.lens.reveal(*self.cursor)
            self.repaint()

    def action_pan(self, across: int, down: int) -> None:
        before = self.lens.window
        self.lens.pan(across, down)
        if before and (after := self.lens.window):
            self._place_cursor(self.cursor[0] + after.x - before.x, self.cursor[1] + after.y - before.y)
        self.repaint()

    def action_layer(self, layer: str) -> None:
        # Two tints at once would mix into colours that mean nothing.
        rivals = {PROBABILITY, UNCERTAINTY} - {layer} if layer in (PROBABILITY, UNCERTAINTY) else set()
        self.shown_layers = (self.shown_layers ^ {layer}) - rivals
        self.repaint()

    def action_channel(self) -> None:
        self.channel = CHANNELS[(CHANNELS.index(self.channel) + 1) % len(CHANNELS)]
        self.repaint()

    def action_answer(self, number: int) -> None:
        name = self.shell.labelling.classes[number - 1]
        if self.corners is not None:
            self.action_finish(name)
        elif spot := self._spot_to_edit():
            own = self.own_label(spot)
            self._label(spot, name, own.stained if own else None, f"Saved: {name}")

    def action_flip_stain(self) -> None:
        if not (spot := self._spot_to_edit()):
            return
        own = self.own_label(spot)
        name = own.label if own and own.label != UNSURE else NUCLEUS
        if name == BACKGROUND or (spot.grade is None and not self.shell.blind):
            self.warn("There is no nucleus with a stain call under the cursor")
            return
        # Blind, the key cannot flip a call that is hidden, so it begins with "stained".
        was_stained = own.stained if own and own.stained is not None else bool(spot.grade) and not self.shell.blind
        self._label(spot, name, not was_stained, f"Saved: {'unstained' if was_stained else 'stained'}")

    def action_remove(self) -> None:
        if self.corners is not None:
            self._set_corners(self.corners[:-1])
            self.repaint()
        elif image := self._image_to_edit():
            own = self.own_label(self.scene.spot_at(*self.cursor)) if self.scene else None
            if own:
                self.edit(lambda: self.study.commit("remove a label", remove=[own]), f"Removed your label: {own.label}")
            elif area := area_at(self.study, image.name, *self.cursor):
                self.edit(lambda: self.study.commit("remove an area", remove=[area]), f"Removed the {area.kind} area")
            else:
                self.warn("There is no label of yours, and no area, under the cursor")

    def action_draw(self) -> None:
        self._set_corners([])
        self.say("")
        self.repaint()

    def action_corner(self) -> None:
        self._set_corners([*(self.corners or ()), self.cursor])
        self.repaint()

    def action_cancel(self) -> None:
        self._set_corners(None)
        self.repaint()

    def action_finish(self, kind: str) -> None:
        """The cursor is the last corner, as it is drawn."""
        ring = self._ring([*(self.corners or ()), self.cursor])
        if np.linalg.matrix_rank(ring - ring[0]) < 2:
            self.warn("An area needs two opposite corners, or three that are not in a line")
        elif (image := self._image_to_edit()) and self.edit(
            partial(self.study.add_area, image.name, kind, ring.tolist()), _AREA_WORDS[kind]
        ):
            self.action_cancel()

    def _describe(self, width: int) -> Iterator[Section]:
        return viewer_panel.sections(self, self.query_one("#facts", SidePanel), width)

    def _take_scene(self, scene: Scene) -> None:
        if self.image and scene.image == self.image.name:
            self.scene = scene
            self.repaint()

    def _image_to_edit(self) -> Image | None:
        """None, with the reason shown, if the key that was pressed must change nothing."""
        press = self.shell.key_press
        if self.image is None or self._presses.judge(press.key, press.time) is not Press.DELIBERATE:
            return None
        if self.image.name in self.study.layout().sign_offs:
            self.warn("This image is signed off. Reopen it in the tables to change it")
        elif self.corners is None and not self.lens.showed((self.image.name, self.cursor), press.time):
            self.warn("That key came before the cursor was on screen, and was ignored")
        else:
            return self.image
        return None

    def _spot_to_edit(self) -> Spot | None:
        image, window = self._image_to_edit(), self.lens.window
        if image is None or window is None:
            return None
        if self.scene is None:
            self.warn("This image is still being analysed")
        elif self.shell.labelling is NUCLEI and self.scene.radius_px / window.downsample < _SMALLEST_TO_LABEL_PX:
            self._look_closely()
            self.repaint()
            self.say("Zoomed in, as nuclei were too small to tell apart. Nothing is labelled yet")
        else:
            return self.scene.spot_at(*self.cursor)
        return None

    def own_label(self, spot: Spot) -> Label | None:
        """Straight from the study, as the scene may not have caught up with the last key."""
        reach_px = 0.8 * self.scene.radius_px if self.scene else 0
        near = [label for label in self._labels if math.dist((label.x, label.y), (spot.x, spot.y)) <= reach_px]
        return near[-1] if near else None

    def _label(self, spot: Spot, name: str, stained: bool | None, done: str) -> None:
        assert self.image
        if (holder := spot.holder) and holder.reader != self.study.reader and not self.shell.blind:
            done += f". {holder.reader} has labelled it too; the gallery shows any disagreement"
        task = self.shell.labelling.name
        self.edit(partial(self.study.label, self.image.name, spot.x, spot.y, name, stained, task), done)

    def _look_closely(self) -> None:
        assert self.image
        radii = _CLOSE_RADII * (1 if self.shell.labelling is NUCLEI else 3) / (2 if self.lens.canvas.coarse else 1)
        self.lens.look_at(*self.cursor, radii * self.study.layout().batch(self.image).radius_px)

    def _place_cursor(self, x: float, y: float) -> None:
        if sight := self.lens.sight:
            box = sight.box
            self.cursor = (
                round(clamp(x, box.x, box.x + box.width - 1), 1),
                round(clamp(y, box.y, box.y + box.height - 1), 1),
            )

    def _keep_cursor_in_sight(self) -> None:
        if (window := self.lens.window) and not in_sight(window, np.array([self.cursor]))[0]:
            self._place_cursor(window.x, window.y)

    def _set_corners(self, corners: list[tuple[float, float]] | None) -> None:
        self.corners, self.lens.tracing = corners, corners is not None
        self.refresh_bindings()

    @staticmethod
    def _ring(points: list[tuple[float, float]]) -> Array:
        """Two points are the opposite corners of a rectangle."""
        distinct = np.array(list(dict.fromkeys(points)))
        return pen.rectangle(distinct) if len(distinct) == 2 else distinct
