import numpy as np
import pytest

from tmatui.imaging.segments import Segments
from tmatui.learning.neighbours import Swayed
from tmatui.learning.stages import Rule, TwoStages

MODEL = TwoStages(Rule(lambda segments: segments.prior), Rule(lambda segments: np.full(len(segments), 0.6)))


def at(xy):
    xy = np.array(xy, np.float32).reshape(-1, 2)
    return Segments(xy, xy, xy, xy[:, 0], np.full(len(xy), 0.9))


def swayed(xy, is_malignant):
    return Swayed.by(MODEL, at(xy), np.array(is_malignant, bool), np.ones(len(xy)), reach_px=100)


def test_a_label_sways_the_class_less_with_distance_and_not_at_all_out_of_reach():
    segments = at([(0, 10), (60, 0), (0, -100), (500, 0)])
    chances = swayed([(0, 0)], [False]).probabilities(segments)
    near, middling, *far = chances[:, 0] / 0.9
    assert near < middling < 0.5
    assert far == pytest.approx([0.6, 0.6])
    assert chances[:, 2] == pytest.approx(0.1)
    assert chances.sum(axis=1) == pytest.approx(1)


def test_labels_in_the_proportion_that_the_model_expects_sway_nothing():
    model = swayed([(0, 0)] * 5, [True, True, True, False, False])
    assert model.probabilities(at([(5, 5)])) == pytest.approx(MODEL.probabilities(at([(5, 5)])))


def test_an_answer_does_not_depend_on_the_other_segments():
    rng = np.random.default_rng(0)
    model, segments = swayed(rng.uniform(0, 900, (50, 2)), rng.random(50) < 0.5), at(rng.uniform(0, 900, (700, 2)))
    alone = np.vstack([model.probabilities(segments[[row]]) for row in range(0, 700, 7)])
    assert model.probabilities(segments)[::7] == pytest.approx(alone)
    assert model.draws(segments, 2)[1, ::7] == pytest.approx(alone)
