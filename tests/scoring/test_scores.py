import numpy as np
import pytest

from tmatui.scoring.scores import StainScores, stain_scores


def scores_of(*grade_counts):
    grades = np.repeat(np.arange(4), grade_counts)
    return stain_scores(np.random.default_rng(0).uniform(0, 900, (len(grades), 2)), grades)


def test_no_nuclei_give_no_scores():
    assert scores_of(0, 0, 0, 0) == StainScores((0, 0, 0, 0), None, None, None, None)


def test_percentage_and_h_score():
    scores = scores_of(100, 50, 30, 20)
    assert (scores.counted, scores.stained, scores.percent_stained, scores.h_score) == (200, 100, 50, 85)


@pytest.mark.parametrize(
    ("grade_counts", "allred"),
    [
        ((9, 0, 0, 0), 0),
        ((100, 1, 0, 0), 1 + 1),
        ((99, 1, 0, 0), 2 + 1),
        ((9, 0, 1, 0), 3 + 2),
        ((6, 1, 2, 0), 4 + 1),
        ((1, 0, 0, 2), 5 + 3),
        ((0, 0, 2, 1), 5 + 2),
    ],
)
def test_allred_at_its_bounds(grade_counts, allred):
    assert scores_of(*grade_counts).allred == allred


def test_a_hot_spot_needs_500_nuclei():
    assert scores_of(399, 100, 0, 0).hot_spot_percent is None
    assert scores_of(400, 100, 0, 0).hot_spot_percent == 20


def test_the_hot_spot_is_close_to_the_best_of_every_neighbourhood():
    random = np.random.default_rng(1)
    xy = random.uniform(0, 2000, (3000, 2)).astype(np.float32)
    stained = random.random(3000) < np.where(np.hypot(*(xy - (1400, 600)).T) < 450, 0.6, 0.1)
    best = max(100 * stained[np.argsort(np.hypot(*(xy - centre).T))[:500]].mean() for centre in xy[stained])
    assert stain_scores(xy, stained.astype(int)).hot_spot_percent == pytest.approx(best, abs=1.5)
