"""Colour deconvolution (Ruifrok and Johnston, 2001)."""

from dataclasses import dataclass

import cv2
import numpy as np

from tmatui.arrays import Array, Rgb, Triple


@dataclass(frozen=True, slots=True)
class Stains:
    """Unit optical-density vectors. The defaults are Ruifrok's."""

    haematoxylin: Triple = (0.651, 0.701, 0.290)
    dab: Triple = (0.269, 0.568, 0.778)


def optical_density(rgb: Rgb, white: Triple) -> Array:
    """-log10(pixel / white), float32 (height, width, 3); zero for anything brighter than white."""
    levels = np.maximum(np.arange(256), 1)[:, None]
    table = np.maximum(np.log10(np.asarray(white) / levels), 0).astype(np.float32)
    return cv2.LUT(rgb, table[None])


def separate(rgb: Rgb, white: Triple, stains: Stains) -> Array:
    """The optical density of haematoxylin and of DAB, float32 (height, width, 2)."""
    unmixing = np.linalg.pinv(np.array([stains.haematoxylin, stains.dab]).T)
    return cv2.transform(optical_density(rgb, white), unmixing)
