"""Finding round pieces of tissue of one size, whatever that size is, in a slide's overview."""

from dataclasses import dataclass

import cv2
import numpy as np

from tmatui.arrays import Array, Rgb
from tmatui.imaging.tissue import PURE_WHITE, as_glass, white_point

_FAINTEST_SHADE = 0.014
"""The share of light that the palest tissue takes: three or four grey levels."""
_SMALLEST_RADIUS_PX = 5
_GLASS_SAMPLES = 48
_BLUR_PX = 0.7
_RING_RADII = 1.25
_LARGER_CORES = (1.0, 1.1, 1.22, 1.36, 1.52)
"""The sizes tried for a whole core, as multiples of the commonest."""
_LEAST_FIT = 0.04
_GRAIN_LEVELS = 1.5
"""By how many grey levels a grainy pixel differs from its surroundings."""


@dataclass(frozen=True, slots=True)
class Discs:
    """Candidates for cores, best first, in pixels of the overview."""

    xy: Array
    radius: Array
    fit: Array
    """The share of tissue inside the disc less that in a ring around it: 1 for a whole core on bare glass."""
    grain: Array
    """The share of the disc that has the fine texture of tissue, which smudges, dust and scratches lack."""
    stands_out: Array
    """False for a stretch of something long, such as the edge of the coverslip."""
    tissue_share: Array
    """The share of all the tissue in the picture that the disc holds."""


def find_discs(rgb: Rgb) -> Discs | None:
    rgb = as_glass(rgb, PURE_WHITE)
    readings = [(*_commonest_radius(tissue), tissue) for tissue in _tissue_maps(rgb)]
    evidence, radius, tissue = max(readings, key=lambda reading: reading[0])
    return _described(_circles(tissue, radius), tissue, rgb) if evidence else None


def has_several_discs(rgb: Rgb, least_radius_px: float) -> bool:
    """A quick look at a small picture, which spares single cores and fields the search for a grid."""
    for tissue in _tissue_maps(as_glass(rgb, PURE_WHITE)):
        for radius in _radii(max(least_radius_px, 3), max(tissue.shape) / 3.5):
            small, scale = _shrunk(tissue, radius, 5)
            discs = len(_peaks(_fit(small, radius * scale), radius * scale, 0.45)[0])
            if discs >= 3 and discs * np.pi * (radius * scale) ** 2 > 0.25 * small.sum():
                return True
    return False


def _radii(smallest: float, largest: float) -> Array:
    return np.asarray(np.exp(np.arange(np.log(smallest), np.log(largest), 0.14)))


def _tissue_maps(rgb: Rgb) -> list[Array]:
    """Two where there is much pure white, which may be the glass or padding around it."""
    is_white = cv2.inRange(rgb, PURE_WHITE, PURE_WHITE) > 0
    glasses = [_glass(rgb, is_white), *([np.array(PURE_WHITE, np.float32)] if is_white.mean() > 0.05 else [])]
    return [_tissue(rgb, glass) for glass in glasses]


def _glass(rgb: Rgb, is_white: Array) -> Array:
    """The colour of the glass under each pixel: a quadratic surface, as slides are lit unevenly."""
    small = cv2.resize(rgb, (_GLASS_SAMPLES,) * 2, interpolation=cv2.INTER_NEAREST).reshape(-1, 3).astype(np.float32)
    usable = cv2.resize(is_white.astype(np.uint8), (_GLASS_SAMPLES,) * 2, interpolation=cv2.INTER_NEAREST).ravel() == 0
    y, x = np.indices((_GLASS_SAMPLES,) * 2).reshape(2, -1) / _GLASS_SAMPLES
    terms = np.c_[np.ones_like(x), x, y, x * x, x * y, y * y]
    surface = np.broadcast_to(white_point(rgb), small.shape)
    for tolerance in (0.06, 0.03, 0.015, 0.01, 0.01):
        bare = usable & (np.abs(small / surface - 1).max(axis=1) < tolerance)
        if bare.mean() < 0.03:
            break
        fitted = terms @ np.linalg.lstsq(terms[bare], small[bare])[0]
        surface = np.clip(fitted, small[bare].min(axis=0), small[bare].max(axis=0))
    return cv2.resize(surface.reshape(_GLASS_SAMPLES, -1, 3).astype(np.float32), rgb.shape[1::-1])


def _tissue(rgb: Rgb, glass: Array) -> Array:
    red, green, blue = cv2.split(cv2.GaussianBlur(rgb.astype(np.float32), (0, 0), _BLUR_PX) / glass)
    shade = 1 - np.minimum(np.minimum(red, green), blue)
    noise = -np.percentile(np.maximum(shade[::4, ::4], -0.01), 5)
    floor = max(_FAINTEST_SHADE, 2 * noise)
    shaded = shade[shade > floor]
    # Dark and pale cores count alike, but a tint around dark ones does not count as tissue.
    full = max(1.5 * floor, 0.35 * np.median(shaded) if len(shaded) else 0)
    tissue: Array = np.clip((shade - 0.6 * floor) / (full - 0.6 * floor), 0, 1).astype(np.float32)
    return tissue


def _disc(radius: float, reach: float) -> Array:
    steps = np.arange(-int(reach) - 1, int(reach) + 2, dtype=np.float32)
    return np.asarray(np.clip(radius + 0.5 - np.hypot(steps[:, None], steps), 0, 1))


def _fit(tissue: Array, radius: float) -> Array:
    reach = radius * _RING_RADII
    disc = _disc(radius, reach)
    ring = _disc(reach, reach) - disc
    return cv2.filter2D(tissue, -1, disc / disc.sum() - ring / ring.sum(), borderType=cv2.BORDER_CONSTANT)


def _shrunk(tissue: Array, radius: float, to_radius: float) -> tuple[Array, float]:
    scale = min(1.0, max(to_radius / radius, 1 / min(tissue.shape)))
    return cv2.resize(tissue, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), scale


def _peaks(fit: Array, radius: float, least: float) -> tuple[Array, Array]:
    side = 2 * int(0.6 * radius) + 1
    rows, columns = np.nonzero((fit >= cv2.dilate(fit, np.ones((side, side), np.uint8))) & (fit > least))
    return rows, columns


def _commonest_radius(tissue: Array) -> tuple[float, float]:
    """How much of the picture round pieces of one radius explain, and that radius."""

    def evidence(radius: float) -> tuple[float, float]:
        small, scale = _shrunk(tissue, radius, 8)
        fit = _fit(small, radius * scale)
        fits = fit[_peaks(fit, radius * scale, 0.2)]
        # Without a reward for being several, cores lose to the one large patch that they all lie on.
        return float((fits**4).sum() * radius**1.5 * np.clip((fits > 0.6).sum(), 1, 4)), radius

    largest = min(tissue.shape) / 2
    if largest <= _SMALLEST_RADIUS_PX:
        return 0, 0
    rough = max(map(evidence, _radii(_SMALLEST_RADIUS_PX, largest)))[1]
    return max(evidence(rough * step) for step in (0.92, 0.96, 1, 1.04, 1.08))


def _circles(tissue: Array, radius: float) -> Array:
    """Rows of x, y, radius and fit. The best are taken off the picture first, lest they hide fainter neighbours."""
    rest, scale = _shrunk(tissue, radius, 24)
    radii = np.array(_LARGER_CORES) * radius * scale
    rest, crowded = rest.copy(), np.zeros(rest.shape, np.uint8)
    found = []
    for least in (0.6, 0.4, 0.2, _LEAST_FIT):
        fits = np.stack([_fit(rest, size) for size in (radii if least >= 0.6 else radii[:1])])
        fit = fits.max(axis=0)
        rows, columns = _peaks(fit, radii[0], least)
        for row, column in sorted(zip(rows.tolist(), columns.tolist(), strict=True), key=lambda peak: -fit[peak]):
            if not crowded[row, column]:
                size = radii[fits[:, row, column].argmax()]
                found.append(((column + 0.5) / scale - 0.5, (row + 0.5) / scale - 0.5, size / scale, fit[row, column]))
                cv2.circle(crowded, (column, row), int(0.75 * (size + radii[0])), 1, cv2.FILLED)
                cv2.circle(rest, (column, row), round(1.1 * size), 0, cv2.FILLED)
    return np.array(found).reshape(-1, 4)


def _described(circles: Array, tissue: Array, rgb: Rgb) -> Discs | None:
    xy, radius = circles[:, :2], circles[:, 2:3]
    circles = circles[((xy > radius / 3) & (xy < tissue.shape[::-1] - radius / 3)).all(axis=1)]
    if not len(circles):
        return None
    xy, radius, fit = circles[:, :2], circles[:, 2], circles[:, 3]
    grey = rgb.astype(np.float32) @ np.full(3, 1 / 3, np.float32)
    is_rough = np.abs(grey - cv2.GaussianBlur(grey, (0, 0), 1.5)) > _GRAIN_LEVELS
    grain = cv2.medianBlur(tissue, 5) * is_rough
    usual = float(np.median(radius))
    angles = np.linspace(0, 2 * np.pi, 48)
    rays = xy[:, None, None] + usual * np.array([1, 1.5, 2])[:, None, None] * np.c_[np.cos(angles), np.sin(angles)]
    fits = _fit(tissue, usual)
    return Discs(
        xy,
        radius - _BLUR_PX,
        fit,
        _own_means(grain, circles),
        _at(fits, rays).min(axis=1).max(axis=1) < 0.6 * np.where(radius > usual, fit, _at(fits, xy)),
        _own_means(tissue, circles) * np.pi * radius**2 / tissue.sum(),
    )


def _own_means(values: Array, circles: Array) -> Array:
    """The mean over each circle, where what a better circle covers counts as nothing."""
    owners = np.zeros(values.shape, np.int32)
    for index, (x, y, radius) in reversed(list(enumerate(circles[:, :3].round().astype(int).tolist(), 1))):
        cv2.circle(owners, (x, y), round(1.1 * radius), index, cv2.FILLED)
    sums = np.bincount(owners.ravel(), values.ravel(), len(circles) + 1)[1:]
    return np.asarray(sums / (np.pi * circles[:, 2] ** 2))


def _at(values: Array, xy: Array) -> Array:
    pixels = np.clip(np.rint(xy).astype(int), 0, np.subtract(values.shape[::-1], 1))
    return np.asarray(values[pixels[..., 1], pixels[..., 0]])
