from collections import Counter
from functools import cache

import numpy as np
import pytest

from tmatui.imaging.drawn import GLASS, draw_core
from tmatui.imaging.field import Calibration, Field
from tmatui.imaging.stains import Stains
from tmatui.learning.model import Examples
from tmatui.patterns.calls import PatchCounts
from tmatui.tasks.method import Options
from tmatui.tasks.patterns import METHOD
from tmatui.tasks.task import PATTERNS


@cache
def patches(percent_stained, cytoplasm_dab=0.0, radius_px=7):
    """Of a drawing that the built-in model was not trained on."""
    rgb = draw_core(1000, (470, 400), radius_px, percent_stained, cytoplasm_dab=cytoplasm_dab).rgb
    return METHOD.analyse(Field(rgb, GLASS, Stains(), radius_px))


def classes(segments, examples=None):
    probabilities = METHOD.fit(examples or Examples.none(), Options()).probabilities(segments)
    return np.array(PATTERNS.classes)[probabilities.argmax(axis=1)]


@pytest.mark.parametrize(
    ("staining", "pattern"),
    [((0,), "negative"), ((4,), "nuclear"), ((40,), "nuclear"), ((40, 0, 12), "nuclear"), ((0, 0.4), "cytoplasmic")],
)
def test_the_built_in_model_calls_a_core_without_labels(staining, pattern):
    called = classes(patches(*staining))
    assert PatchCounts(**Counter(called.tolist())).pattern == pattern
    assert called[0] == "background"


def test_segments_are_the_whole_squares_from_the_corner():
    segments = patches(40)
    assert len(segments) == 7 * 6
    points = np.array([(0, 0), (63, 63), (64, 63), (447, 383), (448, 383), (0, 384)])
    assert segments.locate(points).tolist() == [0, 0, 1, 41, -1, -1]


def test_an_image_smaller_than_a_patch_has_none():
    assert len(METHOD.analyse(Field(np.zeros((63, 200, 3), np.uint8), GLASS, Stains(), 7))) == 0


@pytest.mark.parametrize(("mpp", "downsample"), [(None, 1), (0.5, 1), (0.497, 1), (0.25, 2), (1.0, 0.5)])
def test_a_patch_is_32_microns_where_the_scale_is_known(mpp, downsample):
    assert METHOD.downsample(Calibration(7, "given", mpp, Stains())) == downsample


def test_labels_change_the_call_on_like_patches_and_no_others():
    segments = patches(0, 0.4)
    brown = np.flatnonzero(classes(segments) == "cytoplasmic")
    taught = brown[::2]
    examples = Examples(segments[taught], np.full(len(taught), "connective"), *np.zeros((2, len(taught)), int))
    after = classes(segments, examples)
    assert (after[brown[1::2]] == "connective").mean() > 0.7
    assert after[0] == "background"
