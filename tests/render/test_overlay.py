import numpy as np
import pytest

from tmatui.imaging.picture import Box
from tmatui.imaging.stains import Stains
from tmatui.render import guides, overlay, pen
from tmatui.render.cores import draw_cores
from tmatui.render.patch import Window
from tmatui.render.themes import load_themes
from tmatui.store.records import Area, Image

THEME = load_themes()["dark"]
GREY = (200, 200, 200)
WINDOW = Window(1049.5, 2049.5, 100, 100, 1)
"""Shows x from 1000 and y from 2000, pixel for pixel."""
XY, RAYS = np.array([(1025.0, 2050), (1075, 2050)]), np.full((2, 16), 10, np.float16)


@pytest.fixture
def rgb():
    return pen.plain(100, 100, GREY)


def has(rgb, name):
    return bool((np.abs(rgb.astype(int) - THEME.overlay[name]).max(axis=-1) < 30).any())


def changed(rgb):
    return (rgb != GREY).any(axis=-1)


def square(kind, left, top, side=30):
    return Area("", kind, (tuple(map(tuple, pen.rectangle([(left, top), (left + side, top + side)]))),))


def test_outlines_take_the_colour_of_the_class_and_leave_the_nucleus_bare(rgb):
    overlay.draw_nuclei(rgb, WINDOW, XY, RAYS, np.array(["malignant", "benign"]), np.array([0, 2]), THEME)
    assert has(rgb[:, :50], "malignant") and has(rgb[:, 50:], "benign") and not has(rgb[:, :50], "benign")
    y, x = np.mgrid[:100, :100]
    assert not changed(rgb)[np.hypot(x - 25, y - 50) < 9].any()
    assert tuple(rgb[50, 75]) == THEME.overlay["stain_spot"]
    assert changed(rgb)[np.hypot(x - 75, y - 50) < 9].mean() < 0.1


def test_small_nuclei_are_dots(rgb):
    far = Window(1049.5, 2049.5, 100, 100, 5)
    overlay.draw_outlines(rgb, far, XY, RAYS, np.array(["malignant", "benign"]), THEME)
    assert tuple(rgb[50, 45]) == THEME.overlay["malignant"]
    assert changed(rgb).sum() == 10


@pytest.mark.parametrize("downsample", [0.2, 1, 8])
@pytest.mark.parametrize("count", [0, 2])
def test_nothing_in_sight_draws_nothing(rgb, downsample, count):
    window, xy, rays, names = Window(9e4, 9e4, 100, 100, downsample), XY[:count], RAYS[:count], np.full(count, "benign")
    overlay.draw_nuclei(rgb, window, xy, rays, names, np.ones(count), THEME)
    overlay.draw_tints(rgb, window, xy, rays, names, np.ones(count), THEME)
    overlay.draw_borders(rgb, window, xy, rays, THEME)
    overlay.draw_labels(rgb, window, xy, names, 10, THEME)
    assert not changed(rgb).any()


def test_a_tint_is_as_strong_as_its_opacity(rgb):
    overlay.draw_tints(rgb, WINDOW, XY, RAYS, np.full(2, "malignant"), np.array([1, 0.25]), THEME)
    assert tuple(rgb[50, 25]) == THEME.overlay["malignant"]
    np.testing.assert_allclose(rgb[50, 75], np.average([THEME.overlay["malignant"], GREY], 0, [1, 3]), atol=1)


def test_whatever_is_not_scored_is_shaded(rgb):
    overlay.draw_areas(rgb, WINDOW, [square("exclude", 1010, 2010), square("include", 1005, 2005, 60)], THEME)
    assert [changed(rgb)[at, at] for at in (25, 52, 85)] == [True, False, True]


def test_one_stain_drops_the_other():
    stains = Stains()
    pixels = (255 * 10 ** (-0.5 * np.array([[stains.haematoxylin, stains.dab]]))).round().astype(np.uint8)
    for kept, stain in enumerate(("haematoxylin", "dab")):
        alone = overlay.one_stain(pixels, (255, 255, 255), stains, stain)[0]
        np.testing.assert_allclose(alone[kept], pixels[0, kept], atol=3)
        assert alone[1 - kept].min() >= 252


@pytest.mark.parametrize(
    ("at_most_px", "mpp", "expected"),
    [(130, 0.5, (100, "50 µm")), (130, None, (100, "100 px")), (9000, 0.25, (8000, "2 mm")), (3, 0.25, (2, "0.5 µm"))],
)
def test_round_lengths(at_most_px, mpp, expected):
    assert guides.round_length(at_most_px, mpp) == expected


def test_the_scale_bar_is_as_long_as_it_says():
    rgb = pen.plain(400, 100, GREY)
    guides.draw_scale_bar(rgb, Window(0, 0, 400, 100, 2), mpp=0.5)
    assert (rgb.max(axis=-1) < 40).sum(axis=1).max() == 50


def test_beyond_the_image_is_blank(rgb):
    guides.blank_beyond(rgb, WINDOW, Box(1010, 1000, 20, 1030), (0, 0, 0))
    assert not changed(rgb)[:30, 10:30].any() and (~changed(rgb)).sum() == 600


def test_cores_are_filled_by_score_and_marked_when_in_doubt(rgb):
    cores = [Image("a", "", (1025, 2050, 20)), Image("b", "", (1075, 2050, 20), doubt="a gap")]
    draw_cores(rgb, WINDOW, cores, {"a": 100}, {}, THEME)
    assert rgb[50, 25, 2] < 150 < rgb[50, 25, 0] and not changed(rgb)[50, 75]
    assert has(rgb[:, 50:], "uncertain") and not has(rgb[:, :45], "uncertain")
