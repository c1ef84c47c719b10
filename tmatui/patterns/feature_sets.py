"""The paper's feature sets (Swamidoss et al., J Pathol Inform 2013), and the table of them.

Each takes the `stain_channels` of n patches and returns (n, features), haematoxylin's first.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from tmatui.arrays import Array, Rgb, Triple
from tmatui.imaging.stains import Stains, separate
from tmatui.patterns.charm import charm_vector
from tmatui.patterns.cooccurrence import quantise, texture
from tmatui.patterns.wavelets import Subband, adaptive_anisotropic, dual_tree

DISTANCE_PX = 16
WAVELET_LEVELS = 3

_MIRROR_PX = 16
"""Patches are mirrored outwards by this much, or the transforms would see a step where opposite edges meet."""
_STRONGEST_COEFFICIENT = 0.08
_BATCH_PATCHES = 32


def stain_channels(patch: Rgb, white: Triple, stains: Stains) -> Array:
    """The share of light that haematoxylin and DAB each let through, from 0 to 1: (2, height, width) float32."""
    channels: Array = 10 ** -np.maximum(separate(patch, white, stains), 0).transpose(2, 0, 1)
    return channels


def _glcm(images: Array) -> Array:
    return texture(quantise(images), DISTANCE_PX)


def _wavelet_cooccurrence(transform: Callable[[Array, int], list[Subband]], images: Array) -> Array:
    """For each level, the 20 statistics of the coefficients' modulus, as a mean over the patch's orientations."""
    mirrored = np.pad(images, [(0, 0), (_MIRROR_PX, _MIRROR_PX), (_MIRROR_PX, _MIRROR_PX)], "symmetric")
    subbands = transform(mirrored, WAVELET_LEVELS)
    columns = []
    for level in range(1, WAVELET_LEVELS + 1):
        oriented = [band for band in subbands if band.level == level and band.degrees is not None]
        step = mirrored.shape[-1] // oriented[0].coefficients.shape[-1]
        inner = slice(_MIRROR_PX // step, -_MIRROR_PX // step)
        modulus = np.stack([np.abs(band.coefficients[:, inner, inner]) for band in oriented]) / step
        statistics = texture(quantise(np.sqrt(modulus / _STRONGEST_COEFFICIENT)), DISTANCE_PX // step)
        chosen = np.stack([band.chosen for band in oriented])
        columns.append(statistics.mean(axis=0, where=chosen[..., None]))
    return np.hstack(columns)


def _of_both_stains(describe: Callable[[Array], Array], channels: Array) -> Array:
    batches = (channels[start : start + _BATCH_PATCHES] for start in range(0, len(channels), _BATCH_PATCHES))
    return np.vstack([np.hstack([describe(batch[:, stain]) for stain in (0, 1)]) for batch in batches])


FEATURE_SETS: dict[str, Callable[[Array], Array]] = {
    "GLCM": partial(_of_both_stains, _glcm),
    "DT-CWT": partial(_of_both_stains, partial(_wavelet_cooccurrence, dual_tree)),
    "UAADT-CWT": partial(_of_both_stains, partial(_wavelet_cooccurrence, adaptive_anisotropic)),
    "CHARM": partial(_of_both_stains, charm_vector),
}
