"""The shipped detector network. `training/` makes it, and docs/model-card.md describes it."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np

from tmatui.arrays import Array, Rgb, Triple

NETWORK_FILE = Path(__file__).with_name("detector.onnx")

WORKING_RADIUS_PX = 6.0
"""The nucleus radius that the network was trained at."""

RAYS = 16
EMBEDDING = 32
APPEARANCE = 24

_STRIDE_PX = 8
_FAINT_DENSITY = 0.1


@dataclass(frozen=True, slots=True)
class Detections:
    """A row for each candidate nucleus, down to very doubtful ones."""

    xy: Array
    """(n, 2): the centre."""
    logit: Array
    """(n,): the log odds that it is a nucleus."""
    rays: Array
    """(n, RAYS): pixels from the centre to the outline, as in `Segments`."""
    kinds: Array
    """(n, 2): the log odds, in the training tissues, that it is malignant, and that it is epithelial."""
    texture: Array
    """(n, 10): mean and spread of the counterstain on five rings, as they would be without DAB."""
    embedding: Array
    """(n, EMBEDDING): what tells nuclei apart and changes little with DAB, steadiest first. Unit variance."""
    appearance: Array
    """(n, APPEARANCE): what tells candidates apart, DAB included. Unit variance."""

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def chance(self) -> Array:
        return sigmoid(self.logit)

    @property
    def radius_px(self) -> Array:
        """Of the circle with the outline's area."""
        radius: Array = np.sqrt(np.mean(self.rays**2, axis=1))
        return radius


def sigmoid(logit: Array) -> Array:
    chance: Array = 0.5 + 0.5 * np.tanh(0.5 * logit)
    return chance


def detect(rgb: Rgb, white: Triple) -> Detections:
    """The candidates in a picture whose nuclei have a radius of about `WORKING_RADIUS_PX`."""
    height, width = rgb.shape[:2]
    padded: Array = cv2.copyMakeBorder(rgb, 0, -height % _STRIDE_PX, 0, -width % _STRIDE_PX, cv2.BORDER_REPLICATE)
    found = Detections(*_session().run(None, {"planes": network_input(padded, white)[None]}))
    np.clip(found.xy, 0, (width - 1, height - 1), out=found.xy)
    return found


def compress(density: Array) -> Array:
    """Optical density on a logarithmic scale, where a pale nucleus has the contrast of a dark one."""
    compressed: Array = np.log1p(density / _FAINT_DENSITY)
    return compressed


def network_input(rgb: Rgb, white: Triple) -> Array:
    """Compressed optical density, float32 (3, height, width); zero on glass."""
    levels = np.maximum(np.arange(256), 4)
    planes = np.empty((3, *rgb.shape[:2]), np.float32)
    for plane, channel, level in zip(planes, cv2.split(rgb), white, strict=True):
        cv2.LUT(channel, compress(np.maximum(np.log10(level / levels), 0)).astype(np.float32), plane)
    return planes


@cache
def _session() -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # A pattern is planned for each size of picture, and their blocks would add up.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(NETWORK_FILE, options, ["CPUExecutionProvider"])
