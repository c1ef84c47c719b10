"""Everything in drawn tissue but its nuclei: glands, nests, stroma and the core's edge."""

from dataclasses import dataclass

import cv2
import numpy as np

from tmatui.arrays import Array


@dataclass(frozen=True, slots=True)
class Tissue:
    """Maps of (height, width)."""

    tumour: Array
    """bool."""
    stroma: Array
    """bool. What is neither tumour nor stroma is glass, a lumen or a cleft."""
    grain: Array
    """The direction of the fibres, in radians."""
    haematoxylin: Array
    """Optical density."""
    tint: Array
    """The optical density of the faint brown that any section takes up."""
    cytoplasm: Array
    """How much tumour cytoplasm there is: about 1 in the tumour, 0 outside."""


def smooth_noise(random: np.random.Generator, shape: tuple[int, int], scale_px: float) -> Array:
    """float32 noise of about unit variance, with bumps about `scale_px` across."""
    height, width = shape
    knots = random.standard_normal((int(height / scale_px) + 3, int(width / scale_px) + 3), np.float32)
    return cv2.resize(knots, None, fx=scale_px, fy=scale_px, interpolation=cv2.INTER_CUBIC)[:height, :width]


def draw_tissue(
    random: np.random.Generator, shape: tuple[int, int], radius_px: float, tumour_share: float, on_glass: bool
) -> Tissue:
    """Tumour grows where a random landscape is high; the stroma lies between."""

    def noise(radii: float) -> Array:
        return smooth_noise(random, shape, radii * radius_px)

    landscape = cv2.GaussianBlur(noise(9) + 0.45 * noise(23), (0, 0), radius_px / 2)
    ragged = 0.6 * noise(1.6) + 0.3 * noise(0.6)
    shore = np.quantile(landscape[::4, ::4], 1 - tumour_share)
    nests = landscape + 0.05 * ragged >= shore if 0 < tumour_share < 1 else np.full(shape, tumour_share > 0)
    inside_radii, outside_radii = _depth_px(nests) / radius_px, _depth_px(~nests) / radius_px

    cleft = ~nests & (outside_radii < 0.6 * noise(7) - 0.1 + 0.15 * ragged)
    section = _punch(shape, radius_px * (0.5 * noise(9) + 0.3 * ragged)) if on_glass else np.ones(shape, bool)
    room_radii = np.minimum(inside_radii, _depth_px(section) / radius_px)
    lumen = np.minimum(room_radii - 3.6, 3 * noise(7) - 1.2) + 0.4 * ragged > 0
    tumour, stroma = section & nests & ~lumen, section & ~nests & ~cleft

    grain = _grain(landscape, np.exp(-outside_radii / 2), random.uniform(0, np.pi) + 0.55 * noise(16))
    speckle = 0.8 * noise(0.22) + 0.6 * noise(0.55)
    vacuoles = np.clip(2.3 - noise(1.0) - 0.3 * speckle, 0.2, 1)
    cytoplasm = tumour * np.exp(0.22 * speckle + 0.16 * noise(2)) * vacuoles
    collagen = stroma * _fibres(random, grain, radius_px) * np.exp(0.22 * noise(4) + 0.22 * speckle) * vacuoles
    membrane = tumour * np.exp(-5 * inside_radii)
    haematoxylin = 0.14 * cytoplasm + 0.16 * collagen + 0.16 * membrane
    tint = 0.048 * cytoplasm * np.exp(0.25 * noise(12)) + 0.022 * collagen**2 * np.exp(0.5 * noise(5))
    return Tissue(tumour, stroma, grain, haematoxylin, tint, cytoplasm)


def _depth_px(mask: Array) -> Array:
    """The distance to the nearest pixel outside the mask; finite even if there is none."""
    depth: Array = np.minimum(cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 5), sum(mask.shape))
    return depth


def _punch(shape: tuple[int, int], roughness_px: Array) -> Array:
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    disc: Array = np.hypot(rows - shape[0] / 2, columns - shape[1] / 2) + roughness_px < 0.46 * min(shape)
    return disc


def _grain(landscape: Array, nearness: Array, drift_radians: Array) -> Array:
    """Fibres wrap around a nest where they are near one, and follow the drift elsewhere."""
    contour = np.arctan2(*np.gradient(landscape)) + np.pi / 2
    # A fibre has no head or tail, so directions are averaged at twice their angle.
    sine, cosine = (
        nearness * wave(2 * contour) + (1 - nearness) * wave(2 * drift_radians) for wave in (np.sin, np.cos)
    )
    radians: Array = np.arctan2(sine, cosine) / 2
    return radians


def _fibres(random: np.random.Generator, grain: Array, radius_px: float) -> Array:
    """Wavy dark strands and pale gaps along `grain`, with a mean of about 1."""
    height, width = grain.shape
    count = int(1.1 * grain.size / radius_px**2)
    path = [random.uniform(0, (width, height), (count, 2))]
    lean = random.normal(0, 0.25, count)
    step = np.zeros((count, 2))
    for _ in range(6):
        x, y = np.clip(path[-1], 0, (width - 1, height - 1)).astype(int).T
        heading = grain[y, x] + lean + random.normal(0, 0.3, count)
        ahead = 0.5 * radius_px * np.c_[np.cos(heading), np.sin(heading)]
        step = np.where((ahead * step).sum(axis=1, keepdims=True) < 0, -ahead, ahead)
        path.append(path[-1] + step)
    strands = np.rint(np.stack(path, axis=1) * 16).astype(np.int32)
    canvas = np.full(grain.shape, 100, np.uint8)
    for bundle in np.array_split(strands, 24):
        shade, thickness = random.choice([20, 50, 80, 120, 150, 195]), random.uniform(0.05, 0.2) * radius_px
        cv2.polylines(canvas, list(bundle), False, (int(shade),), max(round(thickness), 1), cv2.LINE_AA, shift=4)
    return canvas.astype(np.float32) / 100
