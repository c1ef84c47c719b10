"""The nuclei of drawn tissue."""

from dataclasses import dataclass

import cv2
import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.drawn_tissue import Tissue, smooth_noise


@dataclass(frozen=True, slots=True)
class Nuclei:
    xy: Array
    """(n, 2) float32."""
    malignant: Array
    """(n,) bool."""
    mask: Array
    """(height, width) int32: a nucleus's row plus one."""
    chromatin: Array
    """(height, width): the texture within nuclei, about 1."""
    haematoxylin: Array
    """(height, width): optical density within nuclei."""


@dataclass(frozen=True, slots=True)
class _Kind:
    """Lengths are in nucleus radii; a pair is a range."""

    malignant: bool
    tries: float
    """Places tried per square radius. A nucleus stays where there is room."""
    size: tuple[float, float]
    elongation: tuple[float, float]
    haematoxylin: tuple[float, float]
    vesicular: float
    """0 for even, dense chromatin; 1 for clumps, a dark rim and a nucleolus."""
    scatter_radians: float
    """How far the long axis strays from the tissue's grain."""


_TUMOUR = _Kind(True, 0.7, (0.85, 1.28), (1.0, 1.6), (0.33, 0.55), 1.0, 1.2)
_FIBROBLAST = _Kind(False, 0.04, (0.58, 0.8), (2.0, 4.0), (0.44, 0.7), 0.4, 0.15)
_LYMPHOCYTE = _Kind(False, 0.16, (0.55, 0.7), (1.0, 1.2), (0.58, 0.85), 0.3, 1.2)


def draw_nuclei(random: np.random.Generator, tissue: Tissue, radius_px: float) -> Nuclei:
    """Tumour nuclei in the nests; spindle nuclei and clusters of lymphocytes in the stroma."""
    shape = tissue.tumour.shape
    infiltrate = np.clip(smooth_noise(random, shape, 12 * radius_px) - 0.4, 0.07, 1)
    habitats = {
        _TUMOUR: _inset(tissue.tumour, 0.7 * radius_px),
        _FIBROBLAST: _inset(tissue.stroma, 0.4 * radius_px),
        _LYMPHOCYTE: _inset(tissue.stroma, 0.4 * radius_px) * infiltrate,
    }
    sheet = _Sheet(random, shape, radius_px)
    for kind, habitat in habitats.items():
        tries = round(kind.tries * habitat.size / radius_px**2)
        x, y = random.integers(0, shape[::-1], (tries, 2)).T
        suits = random.random(tries) < habitat[y, x]
        for column, row in zip(x[suits].tolist(), y[suits].tolist(), strict=True):
            if not sheet.crowded[row, column]:
                sheet.add(kind, column, row, float(tissue.grain[row, column]))
    xy = np.array(sheet.centres, np.float32).reshape(-1, 2)
    return Nuclei(xy, np.array(sheet.malignant, bool), sheet.mask, sheet.chromatin, sheet.haematoxylin)


def _inset(region: Array, by_px: float) -> Array:
    side = 2 * round(by_px) + 1
    return cv2.erode(region.astype(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)))


class _Sheet:
    """The nuclei drawn so far."""

    def __init__(self, random: np.random.Generator, shape: tuple[int, int], radius_px: float) -> None:
        self.random, self.radius_px = random, radius_px
        self.centres: list[tuple[int, int]] = []
        self.malignant: list[bool] = []
        self.mask = np.zeros(shape, np.int32)
        self.crowded = np.zeros(shape, bool)
        self.chromatin = np.ones(shape, np.float32)
        self.haematoxylin = np.zeros(shape, np.float32)
        self.clumps = smooth_noise(random, shape, 0.25 * radius_px)
        self.dents = smooth_noise(random, shape, 0.9 * radius_px)

    def add(self, kind: _Kind, x: int, y: int, grain: float) -> None:
        """Draw a dented ellipse at (x, y), unless it would overlap much of another."""
        uniform = self.random.uniform
        size_px, stretch = self.radius_px * uniform(*kind.size), uniform(*kind.elongation) ** 0.5
        angle = grain + self.random.normal(0, kind.scatter_radians)
        reach = int(size_px * stretch + self.radius_px)
        window = np.s_[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1]
        height, width = self.mask[window].shape
        rows = np.arange(height, dtype=np.float32)[:, None] - min(y, reach)
        columns = np.arange(width, dtype=np.float32) - min(x, reach)
        cos, sin = float(np.cos(angle)) / size_px, float(np.sin(angle)) / size_px
        along, across = (columns * cos + rows * sin) / stretch, (rows * cos - columns * sin) * stretch
        depth = np.hypot(along, across) * (1 + 0.06 * self.dents[window])
        taken = self.mask[window] > 0
        if (taken & (depth < 0.9)).any():
            return

        nucleolus = np.exp(-((along - uniform(-0.4, 0.4)) ** 2 + (across - uniform(-0.4, 0.4)) ** 2) / 0.035)
        structure = 0.7 * np.minimum(depth, 1) ** 6 + uniform(0.1, 1.3) * nucleolus - 0.22
        chromatin = np.exp((0.1 + 0.12 * kind.vesicular) * self.clumps[window]) + kind.vesicular * structure
        inside = (depth <= 1) & ~taken
        self.centres.append((x, y))
        self.malignant.append(kind.malignant)
        self.mask[window][inside] = len(self.centres)
        self.chromatin[window][inside] = chromatin[inside]
        self.haematoxylin[window][inside] = uniform(*kind.haematoxylin) * chromatin[inside]
        self.crowded[window] |= depth < 1 + 0.85 * self.radius_px / size_px
