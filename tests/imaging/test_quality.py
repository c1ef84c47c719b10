import cv2
import numpy as np
import pytest
from PIL import Image

from tmatui.imaging.drawn import GLASS, draw_core
from tmatui.imaging.picture import Box
from tmatui.imaging.quality import assess
from tmatui.imaging.readers import open_picture
from tmatui.imaging.stains import Stains


@pytest.fixture
def rgb(truth):
    return truth["b.png"].rgb


@pytest.fixture
def quality_of(tmp_path):
    def quality_of(rgb, radius_px=8, circle=None):
        Image.fromarray(rgb.astype(np.uint8)).save(tmp_path / "a.bmp")
        return assess(open_picture(tmp_path / "a.bmp"), Box(0, 0, *rgb.shape[1::-1]), radius_px, circle)

    return quality_of


def paler(rgb, strength):
    return (GLASS * (rgb / GLASS) ** strength).round()


def test_a_good_core_has_no_fault(quality_of, rgb):
    quality = quality_of(rgb)
    assert (quality.staining, quality.little_tissue, quality.out_of_focus) == ("h-dab", False, False)


def test_tissue_is_measured_inside_a_cores_circle(quality_of):
    rgb = np.full((400, 400, 3), GLASS)
    rgb[:, 200:] = 120, 140, 200
    quality = quality_of(rgb, circle=(200, 200, 100))
    assert quality.tissue_share == pytest.approx(0.5, abs=0.02)
    assert quality.tissue_px == pytest.approx(np.pi * 100**2 / 2, rel=0.04)


@pytest.mark.parametrize("side", [0, 80])
def test_an_empty_or_nearly_empty_core_has_little_tissue(quality_of, rgb, side):
    bare = np.full_like(rgb, GLASS)
    bare[:side, :side] = rgb[200 : 200 + side, 200 : 200 + side]
    quality = quality_of(bare)
    assert (quality.staining, quality.little_tissue, quality.out_of_focus) == ("h-dab", True, False)


@pytest.mark.parametrize("side", [1, 20])
def test_a_tiny_image_is_not_judged_for_focus(quality_of, rgb, side):
    assert quality_of(rgb[200 : 200 + side, 200 : 200 + side]).blur_radii is None


@pytest.mark.parametrize("zoom", [0.7, 1, 2.5])
@pytest.mark.parametrize("strength", [0.4, 1])
def test_focus_is_judged_alike_at_any_scale_and_strength(quality_of, rgb, zoom, strength):
    scaled = cv2.resize(paler(rgb, strength), None, fx=zoom, fy=zoom)
    assert not quality_of(scaled, 8 * zoom).out_of_focus
    assert quality_of(cv2.GaussianBlur(scaled, (0, 0), 4 * zoom), 8 * zoom).out_of_focus


@pytest.mark.parametrize("cast", [(1, 1, 1), (1, 0.98, 0.85), (0.7, 0.7, 0.7)])
@pytest.mark.parametrize(
    ("options", "staining"),
    [
        ({"percent_stained": 0}, "h-dab"),
        ({"percent_stained": 0, "stains": Stains()}, "h-dab"),
        ({"percent_stained": 100, "cytoplasm_dab": 0.8, "tumour_share": 0.9, "on_glass": False}, "h-dab"),
        ({"percent_stained": 0, "cytoplasm_dab": 0.5, "stains": Stains(dab=(0.2, 0.9, 0.38))}, "H&E"),
    ],
)
def test_eosin_is_told_from_any_amount_of_dab(quality_of, options, staining, cast):
    assert quality_of(draw_core(1, 224, **options).rgb * cast).staining == staining


def test_greyscale_and_fluorescence_are_named(quality_of, rgb):
    grey = rgb[..., 1:2].astype(float)
    glow = (grey.max() - grey) ** 2 / 200
    assert quality_of(grey.repeat(3, axis=2)).staining == "greyscale"
    for colour in [(0, 0.1, 1), (0.1, 1, 0.2), (1, 0.4, 0), (1, 0.2, 1)]:
        assert quality_of(np.minimum(glow * colour + 6, 255)).staining == "fluorescence"
    assert quality_of(255 - rgb).staining == "fluorescence"
