"""The public training sets, read into one form."""

import csv
import zlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.stains import optical_density
from tmatui.nuclei.network import WORKING_RADIUS_PX

HELD_OUT_ONE_IN = 12
_STORED_RADIUS_PX = 7.0
_MALIGNANT = {"malignant": 1.0, "benign": 0.0}
_EPITHELIAL = {"malignant": 1.0, "epithelium": 1.0, "stroma": 0.0}


@dataclass(frozen=True, slots=True)
class Source:
    folder: str
    radius_px: float
    share: float
    """Of the training crops."""
    immunostained: bool = False
    completeness: float = 1.0
    """How far to trust that an unmarked spot is no nucleus."""


SOURCES = (
    Source("consep", 9.0, 0.28),
    Source("nuinsseg", 9.6, 0.22, completeness=0.9),
    Source("tnbc", 10.4, 0.11),
    Source("dsb2018", 9.4, 0.04),
    Source("brca_m2c", 6.0, 0.18, completeness=0.6),
    Source("endonuke", 5.0, 0.15, immunostained=True, completeness=0.8),
    Source("endonet-40x", 10.0, 0.02, immunostained=True, completeness=0.8),
)


@dataclass(frozen=True, slots=True)
class Section:
    """One annotated picture."""

    source: Source
    density: Array
    """(height, width, 3) float32: optical density above the picture's palest tissue or glass."""
    nuclear_density: Array
    """(3,): its median at the nuclei."""
    instances: Array | None
    """(height, width) uint16: 1 + the row of each pixel's nucleus, or 0."""
    xy: Array
    kinds: Array
    """(n, 2): whether each nucleus is malignant, and epithelial; NaN where the source does not say."""
    zoom: float
    """The factor that brings the picture to the network's scale."""


def read_sections(folder: Path, held_out: bool) -> list[Section]:
    """The pictures kept for choosing settings, or all the others."""
    return [
        _read_section(path, source)
        for source in SOURCES
        for path in sorted((folder / source.folder).glob("*.jpg"))
        if (zlib.crc32(path.name.encode()) % HELD_OUT_ONE_IN == 0) == held_out
    ]


def _read_section(path: Path, source: Source) -> Section:
    shrink = min(1.0, _STORED_RADIUS_PX / source.radius_px)
    rgb = cv2.resize(cv2.imread(path, cv2.IMREAD_COLOR_RGB), None, None, shrink, shrink, cv2.INTER_AREA)
    density = optical_density(rgb, tuple(np.percentile(rgb[::2, ::2], 99.5, axis=(0, 1))))
    with path.with_suffix(".csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    xy = (np.array([(row["x"], row["y"]) for row in rows], float).reshape(-1, 2) + 0.5) * shrink - 0.5
    names = [row.get("label") or row["class"] for row in rows]
    kinds = np.array([(_MALIGNANT.get(name, np.nan), _EPITHELIAL.get(name, np.nan)) for name in names])
    instances = None
    if (mask := path.parent / "masks" / f"{path.stem}.png").exists():
        instances = cv2.imread(mask, cv2.IMREAD_UNCHANGED).astype(np.uint16)
        instances = cv2.resize(instances, rgb.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    columns, lines = np.clip(xy.round().astype(int), 0, np.array(rgb.shape[1::-1]) - 1).T
    at_nuclei = cv2.blur(density, (5, 5))[lines, columns] if rows else np.full((1, 3), 0.6)
    nuclear_density = np.maximum(np.median(at_nuclei, axis=0), 0.12).astype(np.float32)
    zoom = WORKING_RADIUS_PX / (source.radius_px * shrink)
    return Section(source, density, nuclear_density, instances, xy, kinds.reshape(-1, 2), zoom)
