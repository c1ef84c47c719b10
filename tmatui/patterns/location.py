"""Where the brown lies relative to the nuclei: the features of the default pattern model.

There is little of hue or fine texture here. Those differ more between slides than between patterns, so a model
that learns them fails on the next antibody.
"""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.field import Field
from tmatui.imaging.segments import outlines
from tmatui.imaging.stains import separate
from tmatui.nuclei.grading import sample
from tmatui.nuclei.network import Detections, detect
from tmatui.patterns.patches import PATCH_PX, grid_shape

TISSUE = ("pale tissue", "dense tissue", "haematoxylin", "edges")
AMOUNTS = (
    *TISSUE,
    *("dab", "faint brown", "clear brown", "dark brown", "blue"),
    *("nuclei", "inside", "around", "excess inside", "excess around", "brown nuclei", "brown surroundings"),
)
"""Means over a patch. The features are their square roots."""
_RATIOS = (
    ("inside", "around", 0.005),
    ("inside", "dab", 0.01),
    ("excess inside", "excess around", 0.002),
    ("excess inside", "excess all around", 0.002),
    ("brown nuclei", "brown surroundings", 0.01),
    ("stains together", "stains apart", 0.002),
    ("specific inside", "specific dab", 0.001),
    ("specific excess inside", "specific excess around", 0.0005),
)
"""Two amounts, and the amount below which their ratio fades to 1."""
CONTRASTS = tuple(f"{upper} : {lower}{where}" for where in ("", ", nearby") for upper, lower, _ in _RATIOS)
"""Log ratios, which do not change with the stain's strength: in the patch, and in the 5 × 5 patches about it."""
FEATURES = (*AMOUNTS, *CONTRASTS)

TISSUE_DENSITY = 0.06
"""Of both stains together, from which a pixel is tissue."""
BLUSH_DENSITY = 0.15
"""Grey cytoplasm and a faint wash show this much DAB. The "specific" amounts count only what is above it."""

_SMALLEST_RADIUS_PX = 3.75
"""The detector is shown nuclei smaller than it knows best. That more than halves its time, and enough are found."""
_NEARBY = np.array([1, 2, 3, 2, 1]) / 9
_WIDER_THAN_A_NUCLEUS = (13, 13)
_LEVELS_PER_DENSITY = 128
_BROWN_DENSITY = 0.2
_DUST_SHARE = 0.1
"""No nuclei are looked for in a patch with no more tissue than this."""


@dataclass(frozen=True, slots=True)
class Brown:
    """DAB optical densities, a value for each nucleus."""

    inside: Array
    around: Array
    """On the browner sides of a ring just outside it."""
    all_around: Array
    """The ring's median."""

    def above_blush(self) -> dict[str, Array]:
        """What each nucleus holds, what it has more than its surroundings, and what they have more than it."""
        inside = np.maximum(self.inside, BLUSH_DENSITY)
        return {
            "specific inside": inside - BLUSH_DENSITY,
            "specific excess inside": np.maximum(inside - np.maximum(self.all_around, BLUSH_DENSITY), 0),
            "specific excess around": np.maximum(self.around - inside, 0),
        }


def brown_at_nuclei(field: Field, xy: Array, rays: Array) -> Brown:
    if not len(xy):
        return Brown(*np.zeros((3, 0)))
    spokes = outlines(np.zeros_like(xy), rays).astype(np.float32)
    points = xy[:, None].astype(np.float32) + np.hstack([0.3 * spokes[:, ::2], 0.65 * spokes, 1.6 * spokes])
    dab = separate(sample(field.rgb, points), field.white, field.stains)[..., 1]
    count = rays.shape[1]
    ring = np.sort(np.maximum(dab[:, -count:], 0))
    browner, middle = (ring[:, first * count // 8 : (first + 2) * count // 8].mean(axis=1) for first in (5, 3))
    return Brown(np.maximum(dab[:, :-count].mean(axis=1), 0), browner, middle)


def location_features(field: Field) -> Array:
    """float32 (rows, columns, features) for the field's whole patches, in the order of `FEATURES`."""
    rows, columns = grid_shape(field.rgb)
    if not rows * columns:
        return np.zeros((rows, columns, len(FEATURES)), np.float32)
    # A whole number of the network's strides to a patch, so that it does not matter where the field was cut.
    side_px = 8 * int(np.clip(math.ceil(PATCH_PX / 8 * _SMALLEST_RADIUS_PX / field.radius_px), 2, 12))
    zoom, whole = side_px / PATCH_PX, field.rgb[: rows * PATCH_PX, : columns * PATCH_PX]
    rgb: Array = cv2.resize(whole, None, None, zoom, zoom, cv2.INTER_LINEAR if zoom > 0.5 else cv2.INTER_AREA)
    small = replace(field, rgb=rgb, radius_px=field.radius_px * zoom)
    amounts = _of_pixels(small, side_px)
    amounts |= _of_nuclei(small, side_px, amounts["pale tissue"] > _DUST_SHARE)
    nearby = {
        name: cv2.sepFilter2D(amount, -1, _NEARBY, _NEARBY, borderType=cv2.BORDER_CONSTANT)
        for name, amount in amounts.items()
    }
    contrasts = [
        np.log((scope[upper] + floor) / (scope[lower] + floor))
        for scope in (amounts, nearby)
        for upper, lower, floor in _RATIOS
    ]
    return np.stack([*(np.sqrt(amounts[name]) for name in AMOUNTS), *contrasts], axis=-1).astype(np.float32)


def _of_pixels(field: Field, side_px: int) -> dict[str, Array]:
    def mean(plane: Array) -> Array:
        bands = plane.reshape(-1, side_px, plane.shape[1]).sum(axis=1, dtype=np.uint16)
        return np.asarray(bands.reshape(len(bands), -1, side_px).mean(axis=2) / side_px)

    def share_above(plane: Array, density: float) -> Array:
        return mean(plane > round(density * _LEVELS_PER_DENSITY))

    # Whole levels make every step below several times faster.
    densities = np.maximum(separate(field.rgb, field.white, field.stains), 0)
    haematoxylin, dab = cv2.split(cv2.convertScaleAbs(densities, alpha=_LEVELS_PER_DENSITY))
    both = cv2.add(haematoxylin, dab)
    blue_spots = cv2.subtract(haematoxylin, cv2.blur(haematoxylin, _WIDER_THAN_A_NUCLEUS))
    usual_dab = cv2.blur(dab, _WIDER_THAN_A_NUCLEUS)
    return {
        "pale tissue": share_above(both, TISSUE_DENSITY),
        "dense tissue": share_above(both, 0.16),
        "haematoxylin": mean(haematoxylin) / _LEVELS_PER_DENSITY,
        "edges": mean(cv2.absdiff(both, cv2.blur(both, (5, 5)))) / _LEVELS_PER_DENSITY,
        "dab": mean(dab) / _LEVELS_PER_DENSITY,
        "specific dab": mean(cv2.subtract(dab, np.array([BLUSH_DENSITY * _LEVELS_PER_DENSITY]))) / _LEVELS_PER_DENSITY,
        "faint brown": share_above(dab, 0.125),
        "clear brown": share_above(dab, 0.25),
        "dark brown": share_above(dab, 0.5),
        "blue": share_above(cv2.subtract(haematoxylin, dab), 0.16),
        "stains together": mean(cv2.min(blue_spots, cv2.subtract(dab, usual_dab))) / _LEVELS_PER_DENSITY,
        "stains apart": mean(cv2.min(blue_spots, cv2.subtract(usual_dab, dab))) / _LEVELS_PER_DENSITY,
    }


def _detect_on(tissue: Array, field: Field, side_px: int) -> Detections:
    """The likelier candidates in the box about the patches with tissue, which spares the glass around a core."""
    x, y, width, height = cv2.boundingRect(tissue.astype(np.uint8))
    left, top, right, bottom = np.maximum([x - 1, y - 1, x + width + 1, y + height + 1], 0) * side_px
    found = detect(field.rgb[top:bottom, left:right], field.white)
    return replace(found, xy=found.xy + np.array([left, top], np.float32))[found.chance > 0.3]


def _of_nuclei(field: Field, side_px: int, tissue: Array) -> dict[str, Array]:
    """Each value is spread over its nucleus's area, and weighted by the chance that there is a nucleus."""
    rows, columns = tissue.shape
    found = _detect_on(tissue, field, side_px)
    brown = brown_at_nuclei(field, found.xy, found.rays)
    values = {
        "nuclei": 1,
        "inside": brown.inside,
        "around": brown.around,
        "excess inside": np.maximum(brown.inside - brown.all_around, 0),
        "excess around": np.maximum(brown.around - brown.inside, 0),
        "excess all around": np.maximum(brown.all_around - brown.inside, 0),
        "brown nuclei": brown.inside > np.maximum(_BROWN_DENSITY, 2 * brown.all_around),
        "brown surroundings": brown.around > np.maximum(_BROWN_DENSITY, brown.inside),
        **brown.above_blush(),
    }
    column, row = np.clip((outlines(found.xy, 0.6 * found.rays) + 0.5) // side_px, 0, (columns - 1, rows - 1)).T
    patches = (row * columns + column).astype(int)
    area = found.chance * np.pi * (found.radius_px / side_px) ** 2 / len(patches)
    return {
        name: np.bincount(patches.ravel(), np.tile(area * value, len(patches)), rows * columns).reshape(rows, columns)
        * tissue.astype(float)
        for name, value in values.items()
    }
