from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from tmatui.imaging.drawn import GLASS, draw_core
from tmatui.imaging.field import Calibration, Field
from tmatui.imaging.stains import Stains
from tmatui.learning.model import Examples
from tmatui.scoring.agreement import Detection, confusion
from tmatui.scoring.matching import match_points
from tmatui.tasks import deconvolution, tmarker
from tmatui.tasks.method import Options

RADIUS_PX = 8
both_methods = pytest.mark.parametrize("method", [tmarker.METHOD, deconvolution.METHOD], ids=["tmarker", "deconv"])


def analyse(method, rgb):
    downsample = method.downsample(Calibration(RADIUS_PX, "given", None, Stains()))
    small = cv2.resize(rgb, None, fx=1 / downsample, fy=1 / downsample, interpolation=cv2.INTER_AREA)
    return method.analyse(Field(small, GLASS, Stains(), RADIUS_PX / downsample)).placed(0, 0, downsample)


@cache
def labelled(method, seed):
    """A drawn core, and all of its segments with their true classes."""
    core = draw_core(seed, 512, RADIUS_PX, on_glass=False)
    segments = analyse(method, core.rgb)
    x, y = segments.xy.round().astype(int).T
    labels = np.array(["background", *core.labels])[core.mask[y, x]]
    return core, Examples(segments, labels, np.full(len(labels), -1), np.zeros(len(labels), int))


def counted(method, segments, examples=None, **options):
    probabilities = method.fit(examples or Examples.none(), Options(**options)).probabilities(segments)
    chosen = method.select(segments, 1 - probabilities[:, 2])
    return segments[chosen], probabilities[chosen]


def f_score(core, found):
    return Detection(len(match_points(core.xy, found.xy, RADIUS_PX)[0]), len(found), len(core.xy)).f_score


def discs(*centres, colour=(90, 120, 190), radius=RADIUS_PX):
    rgb = np.full((128, 128, 3), GLASS, np.uint8)
    for centre in centres:
        cv2.circle(rgb, centre, radius, colour, -1)
    return rgb


@both_methods
def test_nuclei_and_their_stain_are_found_without_labels(method):
    core, examples = labelled(method, 0)
    found, probabilities = counted(method, examples.segments)
    assert f_score(core, found) > 0.8
    assert np.array_equal(probabilities[:, 0], probabilities[:, 1])
    true, ours = match_points(core.xy, found.xy, RADIUS_PX)
    assert np.mean((found.dab[ours] > 0.2) == core.stained[true]) > 0.95


@both_methods
@pytest.mark.parametrize("classifier", ["forest", "svm", "bayes"])
def test_labels_teach_the_classes_of_another_core(method, classifier):
    core, examples = labelled(method, 0)
    found, probabilities = counted(method, examples.segments, labelled(method, 1)[1][::3], classifier=classifier)
    true, ours = match_points(core.xy, found.xy, RADIUS_PX)
    called = np.where(probabilities[ours, 0] > probabilities[ours, 1], "malignant", "benign")
    assert f_score(core, found) > 0.8
    assert confusion(core.labels[true], called, ("malignant", "benign")).balanced_accuracy > 0.7


@both_methods
@pytest.mark.parametrize(("label", "other_column"), [("malignant", 1), ("benign", 0)])
def test_with_one_class_labelled_every_nucleus_takes_it(method, label, other_column):
    core, examples = labelled(method, 0)
    found, probabilities = counted(method, examples.segments, examples[examples.labels == label])
    assert f_score(core, found) > 0.8
    assert not probabilities[:, other_column].any()


@both_methods
def test_draws_are_seeded_probabilities_that_differ(method):
    examples = labelled(method, 0)[1]
    draws, again = (method.fit(examples[::20], Options(classifier="svm")).draws(examples.segments, 8) for _ in "12")
    assert draws.shape == (8, len(examples), 3)
    assert np.allclose(draws.sum(axis=2), 1, atol=1e-3)
    assert np.array_equal(draws, again)
    assert not np.array_equal(draws[0], draws[1])


@both_methods
@pytest.mark.parametrize("side_px", [2, 90])
def test_bare_glass_has_no_segments(method, side_px):
    assert len(analyse(method, np.full((side_px, side_px, 3), GLASS, np.uint8))) == 0


@both_methods
@pytest.mark.parametrize("colour", [(90, 120, 190), (110, 70, 40), (50, 40, 50)])
def test_a_nucleus_where_four_superpixels_meet_is_counted_once(method, colour):
    segments = analyse(method, discs((32, 32), (80, 89), colour=colour, radius=9))
    assert len(counted(method, segments)[0]) == 2


def test_of_two_halves_of_a_nucleus_the_labelled_or_the_surer_counts():
    segments = labelled(tmarker.METHOD, 0)[1].segments[:3]
    segments = replace(segments, xy=np.array([[20.0, 20], [28, 20], [60, 20]]))
    assert tmarker.select(segments, np.array([0.7, 0.9, 0.6])).tolist() == [False, True, True]
    assert tmarker.select(segments, np.array([1, 0.9, 0.4])).tolist() == [True, False, False]


def test_many_labelled_nuclei_and_little_background_do_not_make_everything_a_nucleus():
    core, examples = labelled(tmarker.METHOD, 0)
    others = labelled(tmarker.METHOD, 1)[1]
    rows = np.r_[np.flatnonzero(others.labels != "background"), np.flatnonzero(others.labels == "background")[::20]]
    assert f_score(core, counted(tmarker.METHOD, examples.segments, others[rows])[0]) > 0.8


def test_each_threshold_acts_on_its_own_stain_with_no_new_analysis():
    rgb = np.minimum(discs((30, 30)), discs((90, 90), colour=(150, 100, 60)))
    segments = analyse(deconvolution.METHOD, rgb)

    def places(**thresholds):
        return sorted(np.round(counted(deconvolution.METHOD, segments, **thresholds)[0].xy[:, 0], -1))

    assert places() == [30, 90]
    assert places(haematoxylin_threshold=1.0) == [90]
    assert places(haematoxylin_threshold=0.15, dab_threshold=1.0) == [30]
