import numpy as np
import pytest
from PIL import Image
from skimage.data import immunohistochemistry

from tmatui.imaging.drawn import draw_core
from tmatui.imaging.picture import Box
from tmatui.imaging.readers import open_picture
from tmatui.imaging.stains import Stains
from tmatui.nuclei.calibration import FALLBACK_RADIUS_PX, NUCLEUS_RADIUS_UM, calibrate


@pytest.fixture
def regions(tmp_path):
    def regions(rgb, zoom=1):
        image = Image.fromarray(rgb)
        image.resize((round(image.width * zoom), round(image.height * zoom))).save(tmp_path / "image.bmp")
        picture = open_picture(tmp_path / "image.bmp")
        return [(picture, Box(0, 0, picture.width, picture.height))]

    return regions


def degrees_between(one, other):
    return np.degrees(np.arccos(np.dot(one, other) / np.linalg.norm(one) / np.linalg.norm(other)))


def share_left(found, drawn, stain):
    """Of the angle between the default vector and the drawn one."""
    target = getattr(drawn, stain)
    return degrees_between(getattr(found, stain), target) / degrees_between(getattr(Stains(), stain), target)


def test_a_given_radius_comes_before_the_pixel_size(regions, truth):
    batch = regions(truth["a.png"].rgb)
    given, scaled = calibrate(batch, 9.5, 0.5), calibrate(batch, None, 0.5)
    assert (given.radius_px, given.radius_source, given.mpp) == (9.5, "given", 0.5)
    assert (scaled.radius_px, scaled.radius_source) == (2 * NUCLEUS_RADIUS_UM, "pixel size")


@pytest.mark.parametrize("zoom", [0.5, 1, 2.5, 5.5])
def test_the_radius_is_estimated_at_any_magnification(regions, truth, zoom):
    core = truth["b.png"]
    radius_px = np.median(np.sqrt(np.bincount(core.mask.ravel())[1:] / np.pi))
    calibration = calibrate(regions(core.rgb, zoom), None, None)
    assert calibration.radius_source == "estimated"
    assert calibration.radius_px == pytest.approx(radius_px * zoom, rel=0.15)


@pytest.mark.parametrize("zoom", [1, 3])
def test_glands_with_brown_cytoplasm_are_not_taken_for_nuclei(regions, zoom):
    assert 4 < calibrate(regions(immunohistochemistry(), zoom), None, None).radius_px / zoom < 9


@pytest.mark.parametrize(("side", "level"), [(300, 240), (300, 0), (3, 128)])
def test_a_blank_picture_keeps_the_defaults(regions, side, level):
    calibration = calibrate(regions(np.full((side, side, 3), level, np.uint8)), None, None)
    assert calibration.radius_px == FALLBACK_RADIUS_PX
    assert degrees_between(calibration.stains.dab, Stains().dab) < 1


@pytest.mark.parametrize("haematoxylin", [(0.83, 0.49, 0.26), (0.54, 0.80, 0.26)])
def test_stain_vectors_follow_the_batch(regions, haematoxylin):
    drawn = Stains(haematoxylin, (0.41, 0.56, 0.72))
    found = calibrate(regions(draw_core(0, 384, percent_stained=40, stains=drawn).rgb), 8, None).stains
    assert share_left(found, drawn, "haematoxylin") < 0.6
    assert share_left(found, drawn, "dab") < 0.7


def test_a_batch_without_brown_adapts_its_blue_alone(regions):
    drawn = Stains(haematoxylin=(0.83, 0.49, 0.26))
    found = calibrate(regions(draw_core(0, 384, percent_stained=0, stains=drawn).rgb), 8, None).stains
    assert share_left(found, drawn, "haematoxylin") < 0.6
    assert degrees_between(found.dab, Stains().dab) < 1
