"""The viewer's layers, and drawing them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tmatui.arrays import Array, Rgb
from tmatui.imaging.field import Calibration
from tmatui.imaging.picture import Box
from tmatui.render import guides, overlay
from tmatui.render.patch import Window
from tmatui.render.themes import Theme
from tmatui.store.records import Area, Label
from tmatui.study.marks import points_of
from tmatui.study.review.scenes import Scene
from tmatui.tasks.task import BACKGROUND
from tmatui.tui.graphics.renderer import Canvas

CLASSES, PROBABILITY, UNCERTAINTY, BORDERS, LABELS = "classes", "probability", "uncertainty", "borders", "labels"
MODEL_LAYERS = frozenset({CLASSES, PROBABILITY, UNCERTAINTY, BORDERS})
"""Those that blind mode hides. The borders of the default method are its guesses at nuclei."""
CHANNELS = ("colour", "haematoxylin", "dab")

_MAP_OPACITY = 0.38
_STRONGEST_TINT = 0.8


@dataclass(frozen=True, slots=True)
class Drawing:
    """One state of the viewer. It is a `Painter`."""

    theme: Theme
    box: Box
    calibration: Calibration
    scene: Scene | None
    layers: frozenset[str]
    channel: str
    labels: Sequence[Label]
    areas: Sequence[Area]
    cursor: tuple[float, float]
    draft: Array | None

    def __call__(self, rgb: Rgb, window: Window, canvas: Canvas) -> Rgb:
        theme, radius_px = self.theme, self.calibration.radius_px
        if self.scene and self.channel != CHANNELS[0]:
            rgb = overlay.one_stain(rgb, self.scene.white, self.calibration.stains, self.channel)
        if self.scene:
            self._draw_model(rgb, window, self.scene)
        overlay.draw_areas(rgb, window, self.areas, theme)
        if LABELS in self.layers:
            names = np.array([label.label for label in self.labels], str)
            overlay.draw_labels(rgb, window, points_of(self.labels), names, radius_px, theme)
        guides.blank_beyond(rgb, window, self.box, theme.interface["background"])
        if self.draft is not None:
            guides.draw_draft(rgb, window, self.draft, theme)
        if not canvas.coarse:
            guides.draw_scale_bar(rgb, window, self.calibration.mpp)
        guides.draw_cursor(rgb, window, *self.cursor, radius_px, theme)
        return rgb

    def _draw_model(self, rgb: Rgb, window: Window, scene: Scene) -> None:
        prediction, nuclei, theme = scene.prediction, scene.nuclei, self.theme
        xy, rays, confidence = prediction.segments.xy, prediction.segments.rays, prediction.confidence
        in_tissue = prediction.scored & (prediction.classes != BACKGROUND)
        if PROBABILITY in self.layers:
            opacity = _STRONGEST_TINT * confidence**2 * (scene.guesses != BACKGROUND) * prediction.scored
            overlay.draw_tints(rgb, window, xy, rays, scene.guesses, opacity, theme)
        if UNCERTAINTY in self.layers:
            opacity = _STRONGEST_TINT * np.minimum(2 * (1 - confidence), 1) ** 2 * prediction.scored
            overlay.draw_tints(
                rgb, window, xy, rays, np.full(len(xy), "uncertain"), opacity * ~prediction.labelled, theme
            )
        if BORDERS in self.layers:
            overlay.draw_borders(rgb, window, xy, rays, theme)
        if CLASSES in self.layers and nuclei is not None:
            overlay.draw_nuclei(rgb, window, nuclei.xy, nuclei.rays, nuclei.labels, nuclei.grades, theme)
        elif CLASSES in self.layers and not self.layers & {PROBABILITY, UNCERTAINTY}:
            overlay.draw_tints(rgb, window, xy, rays, prediction.classes, _MAP_OPACITY * in_tissue, theme)
