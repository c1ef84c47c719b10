import numpy as np
import pytest
from PIL import Image

from tmatui.imaging.field import Calibration
from tmatui.imaging.picture import Box
from tmatui.imaging.readers import open_picture
from tmatui.imaging.stains import Stains
from tmatui.tasks.analysis import Recipe, analyse
from tmatui.tasks.task import TASKS

EVERY_METHOD = [(task.name, method) for task in TASKS.values() for method in task.methods]
CALIBRATION = Calibration(8, "given", None, Stains())


@pytest.fixture
def picture(tmp_path, truth):
    Image.fromarray(np.hstack([core.rgb[100:350] for core in truth.values()])).save(tmp_path / "strip.png")
    return open_picture(tmp_path / "strip.png")


@pytest.mark.parametrize(("task", "method"), EVERY_METHOD)
def test_tiling_changes_no_segment(picture, task, method):
    recipe = Recipe(task, method, CALIBRATION, Box(0, 0, picture.width, picture.height))
    whole, tiled = (analyse(picture, recipe, tile_px).segments for tile_px in (4096, 256))
    assert len(whole) == len(tiled) > 50
    np.testing.assert_allclose(tiled.xy, whole.xy, atol=0.01)
    np.testing.assert_allclose(tiled.dab, whole.dab, atol=0.005)
    np.testing.assert_array_equal(tiled.prior > 0.5, whole.prior > 0.5)
    assert np.isclose(tiled.features, whole.features, atol=0.01).mean() > 0.995


def test_overlapping_cores_share_no_nucleus(picture):
    cores = (200.0, 125.0, 90.0), (300.0, 125.0, 70.0)
    box = Box(0, 0, 448, 250)
    left, right, left_alone = (
        {tuple(xy) for xy in analyse(picture, Recipe("nuclei", "learned", CALIBRATION, box, *circles)).segments.xy}
        for circles in ((cores[0], cores[1:]), (cores[1], cores[:1]), (cores[0],))
    )
    assert not left & right
    assert left < left_alone <= left | right
