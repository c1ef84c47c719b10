import numpy as np
import pytest

from tmatui.imaging.drawn import GLASS, draw_core
from tmatui.imaging.stains import Stains, separate


@pytest.fixture(scope="module")
def core():
    return draw_core(0, (400, 320), 6, percent_stained=30)


def test_a_seed_fixes_the_picture(core):
    assert np.array_equal(core.rgb, draw_core(0, (400, 320), 6, percent_stained=30).rgb)
    assert not np.array_equal(core.rgb, draw_core(1, (400, 320), 6, percent_stained=30).rgb)


def test_the_truth_is_what_the_picture_shows(core):
    x, y = core.xy.astype(int).T
    assert np.array_equal(core.mask[y, x], np.arange(len(x)) + 1)
    dab = separate(core.rgb, GLASS, Stains())[..., 1]
    mean_dab = (np.bincount(core.mask.ravel(), dab.ravel()) / np.bincount(core.mask.ravel()))[1:]
    assert np.array_equal(mean_dab > 0.15, core.stained)
    assert core.percent_stained == pytest.approx(30, abs=0.5)


def test_restaining_moves_no_nucleus(core):
    other = draw_core(0, (400, 320), 6, percent_stained=30, stain_seed=1, cytoplasm_dab=0.3)
    assert np.array_equal(other.mask, core.mask)
    assert np.array_equal(other.malignant, core.malignant)
    assert not np.array_equal(other.stained, core.stained)


@pytest.mark.parametrize(("share", "malignant"), [(0, False), (1, True)])
def test_tissue_can_be_of_one_class(share, malignant):
    assert set(draw_core(2, 160, 6, tumour_share=share, on_glass=False).malignant) == {malignant}
