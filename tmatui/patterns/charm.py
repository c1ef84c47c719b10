"""The CHARM vector: plain descriptors of an image, of its transforms, and of their transforms.

After WND-CHARM (Orlov et al., 2008) and CP-CHARM (Uhlmann et al., 2016). Every function here takes a stack of
square images, (n, size, size), and each descriptor returns (n, columns).
"""

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from scipy import fft, ndimage

from tmatui.arrays import Array
from tmatui.patterns.cooccurrence import quantise, texture

_PIXELS = (1, 2)
_TINY = 1e-6
_HARALICK_DISTANCE_PX = 3
_GABOR_PERIODS_PX = (4, 8, 16, 32)
_CHEBYSHEV_ORDER = 20


def charm_vector(images: Array) -> Array:
    """For images with values from 0 to 1."""
    spectrum, wavelet, polynomial = _fourier(images), _haar(images), _chebyshev(images, images.shape[-1])
    transformed = (spectrum, _compress(wavelet), _compress(polynomial), _fourier(wavelet), _fourier(polynomial))
    columns = [_edges(images), _otsu(images), _chebyshev_histogram(images), _chebyshev_histogram(spectrum)]
    for image in (images, *transformed):
        stretched = _stretch(image)
        columns += [_intensity(image), _gabor(image), _tamura(image)]
        columns += [_histogram(stretched, bins) for bins in (3, 5, 7, 9)]
        columns.append(texture(quantise(stretched), _HARALICK_DISTANCE_PX))
    return np.hstack(columns)


def _fourier(images: Array) -> Array:
    return _compress(fft.fftshift(fft.fft2(images, norm="ortho"), axes=_PIXELS))


def _haar(images: Array) -> Array:
    """One level, with the four subbands side by side."""
    for axis in _PIXELS:
        even, odd = (images.take(range(first, images.shape[axis], 2), axis) for first in (0, 1))
        images = np.concatenate([even + odd, even - odd], axis) / 2**0.5
    return images


def _chebyshev(images: Array, order: int) -> Array:
    """Projections on the Chebyshev polynomials below `order`, (n, order, order)."""
    size = images.shape[-1]
    basis = (chebvander(np.linspace(-1, 1, size), order - 1) / np.sqrt(size)).astype(np.float32)
    projections: Array = basis.T @ images @ basis
    return projections


def _compress(coefficients: Array) -> Array:
    """Log magnitude, without which one coefficient, the mean, would leave all others in the lowest grey level."""
    compressed: Array = np.log1p(255 * np.abs(coefficients))
    return compressed


def _stretch(images: Array) -> Array:
    stretched: Array = (images - images.min(_PIXELS, keepdims=True)) / (np.ptp(images, _PIXELS, keepdims=True) + _TINY)
    return stretched


def _histogram(values: Array, bins: int, weights: Array | None = None) -> Array:
    """The share of the pixels, or their weight, in even bins from 0 to 1."""
    cells = quantise(values, bins) + bins * np.arange(len(values))[:, None, None]
    counts = np.bincount(cells.ravel(), None if weights is None else weights.ravel(), len(values) * bins)
    shares: Array = counts.reshape(-1, bins) / values[0].size
    return shares


def _moments(images: Array) -> tuple[Array, Array, Array, Array]:
    """Mean, standard deviation, skewness and kurtosis."""
    mean, deviation = images.mean(_PIXELS), images.std(_PIXELS)
    scores = (images - mean[:, None, None]) / (deviation[:, None, None] + _TINY)
    squares = scores**2
    return mean, deviation, (squares * scores).mean(_PIXELS), (squares**2).mean(_PIXELS)


def _intensity(images: Array) -> Array:
    ranked = np.sort(images.reshape(len(images), -1))
    quartiles = ranked[:, np.linspace(0, ranked.shape[1] - 1, 5).astype(int)]
    return np.column_stack([*_moments(images), quartiles])


def _gabor(images: Array) -> Array:
    """For each period, the root mean square response of four orientations: the weakest's and the strongest's."""
    down, across = np.meshgrid(*[fft.fftfreq(images.shape[-1])] * 2, indexing="ij")
    power = np.abs(fft.fft2(images - images.mean(_PIXELS, keepdims=True), norm="forward")) ** 2
    angles = np.radians([0, 45, 90, 135])[:, None, None]
    columns = []
    for period in _GABOR_PERIODS_PX:
        distance = np.hypot(down * period - np.sin(angles), across * period - np.cos(angles))
        responses = np.sqrt(np.tensordot(power, np.exp(-((3 * distance) ** 2)), (_PIXELS, _PIXELS)))
        columns += [responses.min(axis=1), responses.max(axis=1)]
    return np.column_stack(columns)


def _tamura(images: Array) -> Array:
    """Contrast, directionality, and coarseness with its histogram (Tamura et al., 1978)."""
    _, deviation, _, kurtosis = _moments(images)
    strength, direction = _gradient(images)
    steps = []
    for size in (2, 4, 8, 16):
        means = ndimage.uniform_filter(images, (1, size, size), mode="wrap")
        across = (np.abs(np.roll(means, size // 2, axis) - np.roll(means, -size // 2, axis)) for axis in _PIXELS)
        steps.append(np.maximum(*across))
    best = np.argmax(steps, axis=0)
    return np.column_stack(
        [
            deviation / (kurtosis + _TINY) ** 0.25,
            np.abs((strength * np.exp(2j * direction)).mean(_PIXELS)) / (strength.mean(_PIXELS) + _TINY),
            (2 << best).mean(_PIXELS),
            _histogram(best / len(steps), len(steps)),
        ]
    )


def _gradient(images: Array) -> tuple[Array, Array]:
    """Strength, and direction in radians."""
    down, across = np.gradient(images, axis=_PIXELS)
    return np.hypot(down, across), np.arctan2(down, across)


def _edges(images: Array) -> Array:
    """The gradient's statistics and histogram, and its directions from the commonest to the rarest."""
    strength, direction = _gradient(images)
    directions = np.sort(_histogram(direction / np.pi % 1, 8, strength))
    return np.hstack([_intensity(strength), _histogram(np.sqrt(4 * strength), 8), directions])


def _otsu(images: Array) -> Array:
    """Otsu's threshold and the variance that it explains; the area, mean and outline of what is darker."""
    bins = 64
    shares = _histogram(images, bins)
    area, mass = shares.cumsum(axis=1), (shares * np.arange(bins) / bins).cumsum(axis=1)
    between = (mass[:, -1:] * area - mass) ** 2 / (area * (1 - area) + _TINY)
    best = between.argmax(axis=1)
    dark = quantise(images, bins) <= best[:, None, None]
    outline = sum(np.diff(dark, axis=axis).mean(_PIXELS) for axis in _PIXELS)
    at_best = np.arange(len(images)), best
    return np.column_stack(
        [best / bins, between[at_best], area[at_best], mass[at_best] / (area[at_best] + _TINY), outline]
    )


def _chebyshev_histogram(images: Array) -> Array:
    return _histogram(_stretch(_compress(_chebyshev(images, _CHEBYSHEV_ORDER))), 32)
