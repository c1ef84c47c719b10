"""Dual-tree complex wavelet transforms of square patches, with periodic edges.

Two orthonormal filter trees, half a sample apart, give the real and imaginary parts (Selesnick, Baraniuk and
Kingsbury, 2005). Each path through them is folded into one matrix, so a subband of a whole stack of patches is two
matrix products. Both transforms are tight frames: the adjoint inverts them.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from tmatui.arrays import Array

_Q_SHIFT = np.array([
    0.00325314, -0.00388321, 0.03466035, -0.03887280, -0.11720389, 0.27529538, 0.75614564,
    0.56881042, 0.01186609, -0.10671180, 0.02382538, 0.01702522, -0.00543948, -0.00455690,
])  # fmt: skip
"""Kingsbury's 14-tap quarter-shift low-pass filter (2001)."""


@dataclass(frozen=True, slots=True)
class Subband:
    """One orientation at one level, for a stack of patches."""

    level: int
    """From 1, the finest."""
    degrees: int | None
    """Which way its stripes run, anticlockwise from horizontal on screen. None for the low-pass remainder."""
    coefficients: Array
    """(n, height, width) complex."""
    chosen: Array
    """(n,) bool: whether the subband is part of each patch's basis."""
    down: Array
    across: Array
    """With `down`, the filters: `coefficients` is `down @ patches @ across.T`."""


def dual_tree(patches: Array, levels: int) -> list[Subband]:
    """The decimated transform of (n, size, size) patches: ±15°, ±45° and ±75° at each level."""
    subbands = []
    for level in range(1, levels + 1):
        low, high = _paths(level)
        for degrees, paths in {15: (high, low), 45: (high, high), 75: (low, high)}.items():
            subbands += _mirrored_pair(patches, level, degrees, paths, step=2**level)
    return subbands + _mirrored_pair(patches, levels, None, ("L" * levels,) * 2, step=2**levels)


def adaptive_anisotropic(patches: Array, levels: int) -> list[Subband]:
    """The undecimated adaptive anisotropic transform of (n, size, size) patches.

    The ±15° and ±75° subbands are filtered once more, along their stripes only, into ±9° and ±27°, and ±81° and ±63°.
    A patch takes each split where it makes the coefficients sparser (a smaller L1 norm), so it has up to ten
    orientations at a level. Both sides of the choice are returned; `chosen` says which holds.
    """
    subbands = []
    for level in range(1, levels + 1):
        low, high = _paths(level)
        subbands += _mirrored_pair(patches, level, 45, (high, high))
        for order, angles in ((1, (15, 9, 27)), (-1, (75, 81, 63))):
            whole, *halves = (
                _mirrored_pair(patches, level, degrees, (high, low + further)[::order])
                for degrees, further in zip(angles, ("", "L", "H"), strict=True)
            )
            split = halves[0] + halves[1]
            # Decimated, the halves would have half as many coefficients each, √2 times as large.
            sparser = _l1_norm(split) / np.sqrt(2) < _l1_norm(whole)
            for subband in whole:
                subband.chosen[sparser] = False
            for subband in split:
                subband.chosen[~sparser] = False
            subbands += whole + split
    return subbands + _mirrored_pair(patches, levels, None, ("L" * levels,) * 2)


def reconstruct(subbands: list[Subband]) -> Array:
    """The patches that gave these subbands of either transform."""
    parts = (
        (band.down.conj().T @ band.coefficients @ band.across.conj()).real * band.chosen[:, None, None]
        for band in subbands
    )
    return np.asarray(sum(parts))


def _paths(level: int) -> tuple[str, str]:
    return "L" * level, "L" * (level - 1) + "H"


def _mirrored_pair(
    patches: Array, level: int, degrees: int | None, paths: tuple[str, ...], step: int = 1
) -> list[Subband]:
    """The subbands at plus and minus `degrees`, for the filter paths down and across."""
    down, across = (_filter_matrix(path, patches.shape[-1])[::step] * (step / np.sqrt(2)) ** 0.5 for path in paths)
    down, across = down.astype(np.complex64), across.astype(np.complex64)
    columns = down @ patches
    return [
        Subband(level, degrees and sign * degrees, columns @ side.T, np.ones(len(patches), bool), down, side)
        for sign, side in ((1, across), (-1, across.conj()))
    ]


@cache
def _filter_matrix(path: str, size: int) -> Array:
    """The undecimated filter, (size, size), for a path of low-pass and high-pass stages such as "LLH"."""
    frequencies = 2 * np.pi * np.fft.fftfreq(size)
    taps = np.arange(len(_Q_SHIFT)) - (len(_Q_SHIFT) // 2 - 1)
    # The second tree starts a whole sample late, and from the second stage on runs its filters backwards.
    trees = [np.ones(size, complex), np.exp(-1j * frequencies)]
    for stage, kind in enumerate(path):
        waves = np.exp(-1j * np.outer(frequencies * 2**stage, taps)) / np.sqrt(2)
        for tree, low in zip(trees, (_Q_SHIFT, _Q_SHIFT[::-1] if stage else _Q_SHIFT), strict=True):
            tree *= waves @ (low if kind == "L" else low[::-1] * (-1.0) ** taps)
    kernel = np.fft.ifft(trees[0] + 1j * trees[1]) / np.sqrt(2)
    return np.asarray(kernel[np.subtract.outer(np.arange(size), np.arange(size))])


def _l1_norm(subbands: list[Subband]) -> Array:
    return np.asarray(sum(np.abs(band.coefficients).sum(axis=(1, 2)) for band in subbands))
