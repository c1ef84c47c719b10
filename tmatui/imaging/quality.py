"""Whether an image is fit to be scored: its tissue, its focus and its kind of stain."""

from dataclasses import dataclass
from math import ceil, floor, log2, pi, sqrt

import cv2
import numpy as np

from tmatui.arrays import Array, Rgb, Triple
from tmatui.imaging.picture import Box, Picture
from tmatui.imaging.stains import Stains, optical_density
from tmatui.imaging.tissue import as_glass, overview, thinned, tissue_mask, white_point

H_DAB = "h-dab"

LEAST_TISSUE_SHARE = 0.1
AMPLE_TISSUE_NUCLEI = 5000
"""Tissue with room for this many nuclei is enough, however much glass lies around it."""
MOST_BLUR_RADII = 0.28

_FOCUS_PATCHES = 9
_FOCUS_PATCH_RADII = 16
_FOCUS_SCALES_RADII = (1 / 8, 1 / 3)


@dataclass(frozen=True, slots=True)
class Quality:
    white: Triple
    staining: str
    """"h-dab", "H&E", "greyscale" or "fluorescence". Only the first may be given a stain percentage."""
    tissue_share: float
    """Of the image, or of a core's circle."""
    tissue_px: float
    """The tissue's area in full-resolution pixels."""
    little_tissue: bool
    blur_radii: float | None
    """The width of edges, as a Gaussian's sigma in nucleus radii. None where there is no tissue to judge."""

    @property
    def out_of_focus(self) -> bool:
        return self.blur_radii is not None and self.blur_radii > MOST_BLUR_RADII


def assess(picture: Picture, box: Box, radius_px: float, circle: tuple[float, float, float] | None = None) -> Quality:
    """The quality of `box`, in full-resolution pixels, or of the core (x, y, radius) that it frames."""
    rgb, downsample = overview(picture, box, 256)
    white = white_point(rgb)
    tissue = tissue_mask(rgb, white)
    area = float(tissue.size)
    if circle:
        rows, columns = np.ogrid[: tissue.shape[0], : tissue.shape[1]]
        x, y, radius = np.subtract(circle, (box.x, box.y, 0)) / downsample
        inside = (columns - x) ** 2 + (rows - y) ** 2 <= radius**2
        tissue &= inside
        area = max(1, inside.sum())
    share, tissue_px = float(tissue.sum() / area), float(tissue.sum() * downsample**2)
    little = share < LEAST_TISSUE_SHARE and tissue_px < AMPLE_TISSUE_NUCLEI * pi * radius_px**2
    spots = _spread_over(tissue, _FOCUS_PATCH_RADII * radius_px / downsample) * downsample + (box.x, box.y)
    return Quality(white, staining(rgb, white), share, tissue_px, little, _blur_radii(picture, spots, radius_px, white))


def staining(rgb: Rgb, white: Triple) -> str:
    """The kind of stain in an overview. Bare glass counts as "h-dab", as nothing speaks against it."""
    colours = thinned(as_glass(rgb, (255, 255, 255))).reshape(-1, 3)
    red, green, blue = colours.T
    darkest, brightest = np.minimum(np.minimum(red, green), blue), np.maximum(np.maximum(red, green), blue)
    scanned = darkest < 255
    if not scanned.any():
        return H_DAB
    if _glows(colours[scanned], darkest[scanned], brightest[scanned]):
        return "fluorescence"
    # Lamps are yellow more often than not, but so is faint DAB: half of such a cast is put down to each.
    lamp = (white[0], white[1], max(white[2], (white[1] + white[2]) / 2))
    density = optical_density(colours[None], lamp)[0]
    stained = (density @ np.ones(3, np.float32) > 0.17) & (darkest > 25)
    if stained.sum() < max(16, 0.002 * scanned.sum()):
        return H_DAB
    if np.percentile((brightest - darkest)[stained], 99) <= 3:
        return "greyscale"
    return "H&E" if _has_eosin(density[stained]) else H_DAB


def _glows(colours: Array, darkest: Array, brightest: Array) -> bool:
    """Light on a dark ground, given each pixel with its darkest and brightest channel."""
    floor, ground, median = np.percentile(brightest, [3, 20, 50])
    palest = np.percentile(darkest, 98)
    if median > 90 or ground > 50:
        return bool(palest < 45)
    # Tissue that is full of DAB is dark too, but its dark half is brown and uneven, and it has pale gaps.
    red, _, blue = colours[brightest <= median].mean(axis=0)
    return bool(palest < 110 or (floor > 8 and ground - floor < 5) or red < blue + 3)


def _has_eosin(density: Array) -> bool:
    """Eosin absorbs more green than any mixture of haematoxylin and DAB does, and is palest between nuclei."""
    stains = Stains()
    across = np.cross(stains.haematoxylin, stains.dab)
    strength = np.linalg.norm(density, axis=1)
    excess = density @ (across / np.linalg.norm(across) * np.sign(across[1])) / strength
    red, green, blue = density.T
    is_brown = (strength > 0.4) & (blue > 1.05 * green) & (green > red) & (excess < 0.05)
    # Some haematoxylin is purple enough to pass for faint eosin, so more is asked where DAB is seen as well.
    limit = 0.15 if is_brown.mean() > 0.005 else 0.065
    return bool(np.percentile(excess[strength <= np.median(strength)], 75) > limit or np.percentile(excess, 75) > 0.15)


def _spread_over(tissue: Array, side: float) -> Array:
    """The centres, (n, 2), of a few squares of that side that are among the fullest of tissue."""
    rows, columns = (max(1, floor(length / max(side, 1))) for length in tissue.shape)
    fullness = cv2.resize(tissue.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA)
    full = np.argwhere(fullness > max(0.05, fullness.max() / 2))
    chosen = full[np.linspace(0, len(full) - 1, min(len(full), _FOCUS_PATCHES)).astype(int)]
    centres: Array = ((chosen + 0.5) * tissue.shape / (rows, columns))[:, ::-1]
    return centres


def _blur_radii(picture: Picture, spots: Array, radius_px: float, white: Triple) -> float | None:
    """From how much steeper the edges in patches at `spots` are at a fine scale than at a coarse one.

    Both scales are fractions of the nucleus radius, and a ratio does not change with the stain's strength.
    """
    downsample = 2 ** max(0, floor(log2(radius_px / 5)))
    fine, coarse = (scale * radius_px / downsample for scale in _FOCUS_SCALES_RADII)
    width, height = picture.width // downsample, picture.height // downsample
    side = min(ceil(_FOCUS_PATCH_RADII * radius_px / downsample), width, height)
    if not len(spots) or side < 12 * coarse:
        return None
    ratios = []
    for x, y in np.clip(spots / downsample - side / 2, 0, (width - side, height - side)).astype(int).tolist():
        rgb = as_glass(picture.read(Box(x, y, side, side), downsample), white)
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
        ratios.append(_steepness(grey, fine) / max(_steepness(grey, coarse), 1e-6))
    # The 4-norm of the gradient across an edge goes as the edge's variance to the power -3/8.
    widening = max(float(np.median(ratios)) ** (8 / 3), 1.01)
    fine, coarse = _FOCUS_SCALES_RADII
    return sqrt(max(0, coarse**2 - widening * fine**2) / (widening - 1))


def _steepness(grey: Array, sigma_px: float) -> float:
    """The gradient's 4-norm, which heeds edges more than noise."""
    across, down = (
        cv2.Sobel(cv2.GaussianBlur(grey, (0, 0), sigma_px), -1, *order, ksize=1) for order in ((1, 0), (0, 1))
    )
    return float(np.square(across**2 + down**2).mean() ** 0.25)
