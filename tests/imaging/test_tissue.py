import cv2
import numpy as np
import pytest

from tmatui.imaging.drawn import GLASS
from tmatui.imaging.tissue import PURE_WHITE, as_glass, tissue_mask, white_point


@pytest.fixture
def rgb(truth):
    return truth["b.png"].rgb


@pytest.mark.parametrize("cast", [(1, 1, 1), (1, 0.98, 0.82), (0.7, 0.7, 0.7), (0.9, 0.95, 1)])
@pytest.mark.parametrize("border", [None, 0, 255])
def test_glass_is_found_under_a_cast_and_inside_a_border(rgb, cast, border):
    margin = 0 if border is None else 100
    tinted = np.pad((rgb * cast).round().astype(np.uint8), ((margin,), (margin,), (0,)), constant_values=border or 0)
    white = white_point(tinted)
    assert white == pytest.approx(np.multiply(white_point(rgb), cast), abs=2.5)
    assert tissue_mask(tinted, white).sum() == pytest.approx(tissue_mask(rgb, white_point(rgb)).sum(), rel=0.04)


def test_the_white_point_is_the_glass_even_where_there_is_little(rgb):
    assert white_point(rgb) == pytest.approx(GLASS, abs=4)
    assert white_point(rgb[120:330, 120:330]) == pytest.approx(GLASS, abs=12)


@pytest.mark.parametrize("colour", [(70, 70, 160), (120, 70, 30)])
def test_pure_white_is_the_glass_where_there_is_no_other(colour):
    rgb = cv2.circle(np.full((64, 64, 3), 255, np.uint8), (30, 30), 12, colour, cv2.FILLED)
    assert white_point(rgb) == PURE_WHITE


@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_image_has_no_tissue(level):
    rgb = np.full((200, 200, 3), level, np.uint8)
    assert not tissue_mask(rgb, white_point(rgb)).any()


def test_unscanned_black_becomes_glass_and_black_nuclei_stay(rgb):
    scanned = cv2.circle(rgb.copy(), (220, 220), 22, (0, 0, 0), cv2.FILLED)
    framed = scanned.copy()
    framed[:8] = framed[-90:, -90:] = 3
    cleaned = as_glass(framed, GLASS)
    assert (cleaned[:8] == GLASS).all()
    assert (cleaned[-90:, -90:] == GLASS).all()
    assert np.array_equal(cleaned[12:350], scanned[12:350])
