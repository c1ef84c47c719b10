import numpy as np
import pytest

from tmatui.imaging.stains import Stains
from tmatui.patterns.feature_sets import FEATURE_SETS, stain_channels

SIZES = {"GLCM": 40, "DT-CWT": 120, "UAADT-CWT": 120, "CHARM": 1004}


@pytest.mark.parametrize("name", FEATURE_SETS)
def test_each_half_of_a_feature_set_describes_one_stain_of_one_patch(name):
    first, second = np.random.default_rng(0).random((2, 64, 64), np.float32)
    blank, black = np.ones_like(first), np.zeros_like(first)
    channels = np.array([[first, second**3], [first, blank], [black, first]])
    features = FEATURE_SETS[name](channels)
    assert features.shape == (3, SIZES[name])
    assert np.isfinite(features).all()
    haematoxylin, dab = np.split(features, 2, axis=1)
    np.testing.assert_allclose([haematoxylin[1], dab[2]], [haematoxylin[0]] * 2, rtol=1e-3, atol=1e-4)
    assert not np.allclose(haematoxylin[0], dab[0], rtol=0.01)


def test_brown_darkens_the_dab_channel_alone():
    brown = np.full((4, 4, 3), np.rint(240 * 10 ** (-0.5 * np.array(Stains().dab))), np.uint8)
    channels = stain_channels(brown, (240, 240, 240), Stains())
    assert channels[:, 0, 0] == pytest.approx([1, 10**-0.5], abs=0.01)
