import numpy as np
import pytest

from tmatui.patterns.wavelets import adaptive_anisotropic, dual_tree, reconstruct

ORIENTATIONS = {dual_tree: (15, 45, 75), adaptive_anisotropic: (9, 27, 45, 63, 81)}
ROW, COLUMN = np.indices((64, 64))


def stripes(degrees, level):
    """Stripes in the middle of a level's band, fading out towards the edges."""
    down, across = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    cycles_per_px = 0.7 / 2**level / max(abs(down), abs(across))
    return np.cos(2 * np.pi * cycles_per_px * (ROW * down + COLUMN * across)) * np.outer(*[np.hanning(64)] * 2)


def energy(band):
    return (np.abs(band.coefficients) ** 2).sum(axis=(1, 2)) * band.chosen


@pytest.mark.parametrize("transform", ORIENTATIONS)
def test_the_transform_keeps_the_energy_and_is_inverted(transform):
    patches = np.stack([np.random.default_rng(0).random((64, 64)), stripes(9, 1), stripes(-70, 2), ROW == 20])
    subbands = transform(patches, 3)
    np.testing.assert_allclose(reconstruct(subbands), patches, atol=1e-5)
    np.testing.assert_allclose(sum(map(energy, subbands)), (patches**2).sum(axis=(1, 2)), rtol=1e-5)


@pytest.mark.parametrize("level", [1, 2, 3])
@pytest.mark.parametrize("transform", ORIENTATIONS)
def test_stripes_excite_the_subband_of_their_own_direction(transform, level):
    angles = [sign * degrees for degrees in ORIENTATIONS[transform] for sign in (1, -1)]
    subbands = transform(np.stack([stripes(degrees, level) for degrees in angles]), 3)
    energies = np.array([energy(band) for band in subbands])
    for degrees, column in zip(angles, energies.T, strict=True):
        at = {(band.level, band.degrees): value for band, value in zip(subbands, column, strict=True)}
        assert max(at, key=at.get) == (level, degrees)
        # A real wavelet transform cannot tell a direction from its mirror image. Near the axes, that is hardest.
        assert at[level, degrees] > (100 if level > 1 and abs(degrees) == 45 else 1.5) * at[level, -degrees]


def test_the_dual_tree_is_nearly_shift_invariant_where_one_tree_is_not():
    discs = np.stack([np.hypot(ROW - 30, COLUMN - 24 - shift) < 9 for shift in range(8)])
    for band in dual_tree(discs, 3):
        if band.level > 1:
            assert np.ptp(energy(band)) < 0.08 * energy(band).mean()
    band = next(band for band in dual_tree(discs, 3) if (band.level, band.degrees) == (3, 75))
    one_tree = ((band.down.real @ discs @ band.across.real.T) ** 2).sum(axis=(1, 2))
    assert np.ptp(one_tree) > 0.4 * one_tree.mean()


def test_the_undecimated_transform_shifts_with_its_input():
    patch = np.random.default_rng(1).random((64, 64))
    for band in adaptive_anisotropic(np.stack([patch, np.roll(patch, (3, 5), (0, 1))]), 3):
        np.testing.assert_allclose(np.roll(band.coefficients[0], (3, 5), (0, 1)), band.coefficients[1], atol=1e-5)


def test_the_basis_adapts_to_each_patch():
    dot = (ROW == 30) & (COLUMN == 30)
    subbands = adaptive_anisotropic(np.stack([stripes(9, 2) + stripes(81, 2), dot]), 3)
    long_lines, point = (
        {abs(band.degrees) for band in subbands if band.level == 2 and band.chosen[patch]} for patch in (0, 1)
    )
    assert long_lines == {9, 27, 45, 63, 81}
    assert point == {15, 45, 75}
