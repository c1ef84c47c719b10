"""Drawn Ki-67-like tissue whose nuclei are known, for samples, tests and training."""

from dataclasses import dataclass

import cv2
import numpy as np

from tmatui.arrays import Array, Rgb
from tmatui.imaging.drawn_nuclei import draw_nuclei
from tmatui.imaging.drawn_tissue import draw_tissue, smooth_noise
from tmatui.imaging.stains import Stains

GLASS = (238.0, 237.0, 239.0)
_BLUED = Stains(haematoxylin=(0.815, 0.515, 0.266), dab=(0.350, 0.560, 0.751))
"""As scanners record them, which is not quite Ruifrok's."""
_BENIGN_PERCENT_STAINED = 4.0


@dataclass(frozen=True, slots=True)
class DrawnCore:
    """A picture, and a row for each of its nuclei."""

    rgb: Rgb
    xy: Array
    """(n, 2) float32: the centre."""
    malignant: Array
    """(n,) bool."""
    stained: Array
    """(n,) bool."""
    mask: Array
    """(height, width) int32: a nucleus's row plus one, and 0 elsewhere."""

    @property
    def labels(self) -> Array:
        """(n,) str: "malignant" or "benign"."""
        return np.where(self.malignant, "malignant", "benign")

    @property
    def percent_stained(self) -> float:
        """Of the malignant nuclei."""
        return float(100 * self.stained[self.malignant].mean())


def draw_core(
    seed: int,
    size_px: int | tuple[int, int] = 512,
    radius_px: float = 8.0,
    percent_stained: float = 25.0,
    *,
    on_glass: bool = True,
    tumour_share: float = 0.55,
    cytoplasm_dab: float = 0.0,
    stain_seed: int = 0,
    stains: Stains = _BLUED,
) -> DrawnCore:
    """Carcinoma in stroma, under haematoxylin and a nuclear DAB stain.

    `size_px` is a side, or (width, height); `radius_px` is that of a typical nucleus. `percent_stained` of
    the malignant nuclei are brown, and a few benign ones unless it is 0. The tissue is a round core
    `on_glass`, or else fills the picture; `tumour_share` of it is tumour. `cytoplasm_dab` is the optical
    density of brown in the tumour's cytoplasm.

    `percent_stained`, `cytoplasm_dab`, `stain_seed` and `stains` re-stain the same tissue: no nucleus moves.
    """
    width, height = (size_px, size_px) if isinstance(size_px, int) else size_px
    anatomy, staining = np.random.default_rng([seed, 0]), np.random.default_rng([seed, 1, stain_seed])
    tissue = draw_tissue(anatomy, (height, width), radius_px, tumour_share, on_glass)
    nuclei = draw_nuclei(anatomy, tissue, radius_px)

    benign_percent = min(percent_stained, _BENIGN_PERCENT_STAINED)
    stained = _choose(staining, nuclei.malignant, percent_stained) | _choose(
        staining, ~nuclei.malignant, benign_percent
    )
    strength = np.r_[0, stained * (0.36 + 0.8 * staining.beta(1.5, 1.8, len(stained)))].astype(np.float32)
    granules = np.exp(0.4 * smooth_noise(staining, (height, width), 0.36 * radius_px))
    brown = strength[nuclei.mask] * granules * (0.6 + 0.4 * nuclei.chromatin)

    outside = nuclei.mask == 0
    haematoxylin = np.where(outside, tissue.haematoxylin, nuclei.haematoxylin / (1 + 1.6 * brown))
    dab = np.where(outside, tissue.tint + cytoplasm_dab * tissue.cytoplasm, brown + 0.025 * nuclei.chromatin**2)
    rgb = _scan(staining, haematoxylin, dab, stains, radius_px)
    return DrawnCore(rgb, nuclei.xy, nuclei.malignant, stained, nuclei.mask)


def _choose(random: np.random.Generator, among: Array, percent: float) -> Array:
    """A mask of exactly `percent` of the rows in the mask `among`, to the nearest row."""
    rows = random.permutation(np.flatnonzero(among))
    chosen = np.zeros(len(among), bool)
    chosen[rows[: round(len(rows) * percent / 100)]] = True
    return chosen


def _scan(random: np.random.Generator, haematoxylin: Array, dab: Array, stains: Stains, radius_px: float) -> Rgb:
    """Light through the two stains (Beer and Lambert), a lens and a sensor."""
    amounts = np.dstack([haematoxylin, dab]).astype(np.float32)
    density = cv2.transform(amounts, np.array([stains.haematoxylin, stains.dab]).T)
    light = cv2.GaussianBlur(np.exp(np.float32(-np.log(10)) * density), (0, 0), 0.35 + 0.03 * radius_px)
    grain = random.standard_normal((*dab.shape, 1), np.float32)
    return np.asarray(np.clip(light * np.array(GLASS, np.float32) + 0.8 * grain + 0.5, 0, 255), np.uint8)
