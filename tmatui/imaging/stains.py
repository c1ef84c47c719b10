"""Colour deconvolution (Ruifrok and Johnston, 2001)."""

from dataclasses import dataclass

import cv2
import numpy as np

from tmatui.arrays import Array, Rgb, Triple

_TRUST_IN_BLUE, _TRUST_IN_BROWN = 0.65, 0.5
"""How much of a measured change is taken. The rest is mostly the other stain, which no pixel is quite free of."""
_ENOUGH_PIXELS = 200
_FARTHEST_CHANGE = 0.35
"""How far an estimated vector may lie from the default: about 20 degrees."""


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


def estimate_stains(density: Array) -> Stains:
    """The vectors of a batch, from the optical density (n, 3) of a sample of its pixels.

    After Macenko et al. (2009), each is the colour at one end of the fan of hues. Here each end is looked
    for only near its usual place, so a stain that is absent keeps the default and never takes the other's.
    """
    usual = Stains()
    strength = np.linalg.norm(density, axis=1)
    # Faint pixels have no hue to speak of, and very dark ones lose theirs to flare.
    stained = density[(strength > 0.1) & (strength < 1.2)]
    blue, brown = (stained @ np.linalg.pinv(np.array([usual.haematoxylin, usual.dab]))).T
    hue = np.degrees(np.arctan2(brown, blue))
    is_blue, is_brown = hue < 20, (hue > 50) & (brown > 0.2)
    return Stains(
        _purest(stained[is_blue], -hue[is_blue], usual.haematoxylin, _TRUST_IN_BLUE),
        _purest(stained[is_brown], hue[is_brown], usual.dab, _TRUST_IN_BROWN),
    )


def _purest(density: Array, purity: Array, usual: Triple, trust: float) -> Triple:
    """The colour of the purer of the darker pixels; the fewer there are, the nearer to the usual one."""
    if not len(density):
        return usual
    strength = density.sum(axis=1)
    darker = strength >= np.median(strength)
    colour = density[darker & (purity >= np.median(purity[darker]))].mean(axis=0)
    change = (colour / np.linalg.norm(colour) - usual) * trust * len(density) / (len(density) + _ENOUGH_PIXELS)
    vector = usual + change * _FARTHEST_CHANGE / max(float(np.linalg.norm(change)), _FARTHEST_CHANGE)
    red, green, blue = (vector / np.linalg.norm(vector)).round(3).tolist()
    return red, green, blue
