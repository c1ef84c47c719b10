import cv2
import numpy as np
import pytest

from tmatui.imaging.field import Field
from tmatui.imaging.stains import Stains
from tmatui.nuclei.grading import DEFAULT_CUTOFFS, dab_at, grades, learn_cutoffs, sample

STAINS = Stains()


def dab_of_a_disc(blue, brown, haze=0.0):
    disc = cv2.circle(np.zeros((64, 64)), (40, 20), 8, 1, -1)[..., None]
    density = disc * blue * STAINS.haematoxylin + (disc * brown + haze) * STAINS.dab
    field = Field(np.rint(240 * 10**-density).astype(np.uint8), (240, 240, 240), STAINS, 8)
    return dab_at(field, np.array([[40.0, 20.0]]))


@pytest.mark.parametrize(("brown", "grade"), [(0, 0), (0.05, 0), (0.25, 1), (0.5, 2), (0.9, 3)])
def test_grades_follow_the_brown(brown, grade):
    assert grades(dab_of_a_disc(0.2, brown), DEFAULT_CUTOFFS) == [grade]


def test_plain_brown_is_reported_as_its_optical_density():
    assert dab_of_a_disc(0.3, 0.5) == pytest.approx([0.5], abs=0.01)


def test_neither_dark_blue_nor_a_brown_haze_is_a_stain():
    assert grades(dab_of_a_disc(1.2, 0.1), DEFAULT_CUTOFFS) == [0]
    assert grades(dab_of_a_disc(0.2, 0, haze=0.12), DEFAULT_CUTOFFS) == [0]


def test_more_points_are_sampled_than_opencv_takes_at_once():
    picture = np.arange(300, dtype=np.float32).reshape(10, 10, 3)
    values = sample(picture, np.tile(np.float32([[[2, 2.5]]]), (70_000, 1, 1)))
    assert (values == [81, 82, 83]).all()


def test_calls_that_agree_move_nothing():
    assert learn_cutoffs(np.array([0.01, 0.5, 0.3]), np.array([0, 1, -1])) == DEFAULT_CUTOFFS


def test_corrections_alone_move_the_threshold_past_them():
    assert 0.22 < learn_cutoffs(np.array([0.15, 0.18, 0.2, 0.22]), np.zeros(4, int))[0] < 0.4
    assert learn_cutoffs(np.array([0.15, 0.17, 0.18]), np.ones(3, int), (0.2, 0.4, 0.6))[0] < 0.15


def test_one_slip_of_the_finger_moves_little():
    assert learn_cutoffs(np.array([1.2]), np.array([0]))[0] == pytest.approx(DEFAULT_CUTOFFS[0], abs=0.01)


@pytest.mark.parametrize("threshold", [0.04, 0.3, 0.5])
def test_a_full_reading_gives_the_readers_threshold_and_keeps_the_grades_in_order(threshold):
    dab = np.linspace(0, 1, 200) ** 2
    first, second, third = learn_cutoffs(dab, (dab > threshold).astype(np.int8))
    assert first == pytest.approx(threshold, abs=0.03)
    assert first < second < third
