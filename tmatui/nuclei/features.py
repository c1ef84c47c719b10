"""What the learners are told of each candidate, a byte for each feature."""

import cv2
import numpy as np

from tmatui.arrays import Array
from tmatui.nuclei.grading import sample
from tmatui.nuclei.network import APPEARANCE, EMBEDDING, Detections

_STEPS_PER_UNIT = 24
_CELL_PX = 8
_NEIGHBOURHOODS_PX = (16, 48)


def describe(found: Detections, shape: tuple[int, int]) -> Array:
    own = np.c_[_shape(found), found.kinds / 2, found.texture, found.embedding]
    return _pack(np.c_[found.logit / 3, found.appearance, own])


def unpack(features: Array) -> Array:
    return (features.astype(np.float32) - 128) / _STEPS_PER_UNIT


def _pack(values: Array) -> Array:
    return np.clip(np.rint(values * _STEPS_PER_UNIT) + 128, 0, 255).astype(np.uint8)


def _shape(found: Detections) -> Array:
    radius = found.radius_px
    harmonics = np.abs(np.fft.rfft(found.rays / radius[:, None], axis=1)[:, 2]) / found.rays.shape[1]
    return np.c_[4 * np.log(radius / 6), 15 * harmonics - 1]
