"""The tuning screen: radius, thresholds and cut-offs, tried on the tissue in view before they are applied."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.geometry import clamp
from textual.message import Message

from tmatui.arrays import Rgb
from tmatui.imaging.picture import Box
from tmatui.render import guides, overlay, pen
from tmatui.render.patch import Window
from tmatui.store.records import Image
from tmatui.study.review import tuning
from tmatui.study.review.tuning import CONTROLS, CUTOFFS, RADIUS, Preview, Trial, Values
from tmatui.study.scores import is_counted
from tmatui.tui.graphics.renderer import Canvas
from tmatui.tui.screens import tuning_panel
from tmatui.tui.screens.base import key
from tmatui.tui.screens.review import Place
from tmatui.tui.screens.touring import TouringScreen
from tmatui.tui.widgets.panel import Section, SidePanel

_SPAN_RADII = (10, 72)
"""The narrowest field, and the widest that can still be analysed at each step of the radius."""
_FIRST_SPAN_RADII = (32, 56)
"""A radius to each line of the terminal, within these bounds."""


class TuningScreen(TouringScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("up", "choose(-1)", "Choose", "tuning.up", show=True, help="Choose a setting"),
        key("down", "choose(1)", "Choose", "tuning.down", show=True, help="Choose a setting"),
        key("left", "step(-1)", "Change", "tuning.less", show=True, help="Lower it; the key can be held"),
        key("right", "step(1)", "Change", "tuning.more", show=True, help="Raise it"),
        key("enter", "apply", "Apply", "tuning.apply", show=True, help="Apply the settings to the study"),
        key("escape", "reset", "Reset", "tuning.reset", show=True, help="Go back to the settings in force"),
        key("o", "outline", "Outline", "tuning.outline", help="Hide or show the outlines"),
    ]

    @dataclass
    class Previewed(Message):
        trial: Trial
        now: Preview
        tuned: Preview

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.control = CUTOFFS[0]
        self.values: Values = ()
        self.in_force: Values = ()
        self.previews: tuple[Preview, Preview] | None = None
        """Of the tissue in view: as the study stands, and as it would."""
        self._trial: Trial | None = None
        self._asked_for: object = None
        self._has_outlines = True

    def compose_body(self) -> ComposeResult:
        yield self.lens
        yield SidePanel(self._describe, "side")

    def arrive(self, image: Image, point: tuple[float, float] | None) -> None:
        layout = self.study.layout()
        spans_radii = (*_SPAN_RADII, clamp(self.app.size.height, *_FIRST_SPAN_RADII))
        narrowest, widest, first = (radii * layout.batch(image).radius_px for radii in spans_radii)
        whole = Window.onto(layout.box(image), (1, 1))
        self.lens.span_range_px = narrowest, widest
        self.lens.look_at(*(point or (whole.x, whole.y)), first / (2 if self.lens.canvas.coarse else 1))
        self._trial = self.previews = self._asked_for = None

    def refresh_study(self) -> None:
        if image := self.follow_image():
            in_force = tuning.values_of(self.study, image.name)
            # What the reader is trying stays from image to image, unless other values are in force.
            if in_force != self.in_force:
                self.values = self.in_force = in_force
            if self._asked_for != (request := (image.name, self.study.revision)):
                self._asked_for, self._trial, self.previews = request, None, None
                self.work("trial", partial(Trial, self.study, image.name), partial(self._take_trial, request))
        self.repaint()

    def repaint(self) -> None:
        trial = None if self.shell.blind else self._trial
        if self.image:
            self.lens.paint(partial(self._draw, self.image, trial, self.in_force, self.values))
        if trial is None:  # else the panel follows with the preview
            self.query_one(SidePanel).refresh()

    def place(self) -> Place | None:
        window = self.lens.window
        return (self.image.name, (window.x, window.y)) if self.image and window else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("choose", "step", "apply", "reset", "outline"):
            return not self.shell.blind
        return super().check_action(action, parameters)

    def on_tuning_screen_previewed(self, message: Previewed) -> None:
        if message.trial is self._trial:
            self.previews = message.now, message.tuned
            self.query_one(SidePanel).refresh()

    def on_picture_view_drawn(self) -> None:
        """A step of the radius needs an analysis, so the two next ones are worked out while the reader looks."""
        if self.control == RADIUS and (trial := self._trial) and (window := self.lens.window):
            ahead = [tuning.stepped(self.values, RADIUS, steps) for steps in (1, -1)]
            self.work("ahead", lambda: [trial.preview(_box_of(window), values) for values in ahead], lambda _: None)

    def action_choose(self, step: int) -> None:
        self.action_set_control((self.control + step) % len(CONTROLS))

    def action_set_control(self, control: int) -> None:
        self.control = control
        self.repaint()

    def action_step(self, steps: int, control: int | None = None) -> None:
        self.control = self.control if control is None else control
        if not tuning.applies(self.study, self.control):
            self.warn(f"Only the deconvolution method has thresholds. This study's is {self.study.settings.method}")
        elif self.values:
            self.values = tuning.stepped(self.values, self.control, steps)
            self.say("")
        self.repaint()

    def action_apply(self) -> None:
        if self.image and self.values != self.in_force:
            again = ". The images are being analysed again" * (self.values[RADIUS] != self.in_force[RADIUS])
            self.edit(partial(tuning.apply, self.study, self.image.name, self.values), f"Applied{again}")

    def action_reset(self) -> None:
        self.values = self.in_force
        self.repaint()

    def action_outline(self) -> None:
        self._has_outlines = not self._has_outlines
        self.repaint()

    def _take_trial(self, request: object, trial: Trial) -> None:
        if request == self._asked_for:
            self._trial = trial
            self.repaint()

    def _draw(
        self,
        image: Image,
        trial: Trial | None,
        in_force: Values,
        values: Values,
        rgb: Rgb,
        window: Window,
        canvas: Canvas,
    ) -> Rgb:
        """The preview is worked out with the picture, so that the two always agree and are dropped together."""
        theme, layout = self.colours, self.study.layout()
        if trial:
            box = _box_of(window)
            now, tuned = trial.preview(box, in_force), trial.preview(box, values)
            self.post_message(self.Previewed(trial, now, tuned))
            if self._has_outlines:
                nuclei = tuned.nuclei
                names = np.where(is_counted(nuclei.labels), overlay.grade_names(nuclei.grades), "background")
                overlay.draw_outlines(rgb, window, nuclei.xy, nuclei.rays, names, theme)
            if self.control == RADIUS:
                ring = pen.ring(window.x, window.y, values[RADIUS])
                guides.draw_mark(rgb, [window.to_picture(ring)], theme)
        overlay.draw_areas(rgb, window, self.study.marks.of(image).areas, theme)
        guides.blank_beyond(rgb, window, layout.box(image), theme.interface["background"])
        if not canvas.coarse:
            guides.draw_scale_bar(rgb, window, layout.batch(image).mpp)
        return rgb

    def _describe(self, width: int) -> Iterator[Section]:
        return tuning_panel.sections(self, width, self.query_one(SidePanel).size.height)


def _box_of(window: Window) -> Box:
    left, top = window.to_file(0, 0)
    return Box(
        round(left), round(top), round(window.width * window.downsample), round(window.height * window.downsample)
    )
