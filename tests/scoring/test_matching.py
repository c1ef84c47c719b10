import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from tmatui.scoring.matching import match_points


def test_a_near_pair_gives_way_so_that_all_are_matched():
    rows, partners = match_points(np.array([[0, 0], [10, 0]]), np.array([[10, 0], [20, 0]]), 10)
    assert (rows.tolist(), partners.tolist()) == ([0, 1], [0, 1])


@pytest.mark.parametrize("other", [np.zeros((0, 2)), np.array([[50.0, 0]])])
def test_nothing_within_reach(other):
    assert len(match_points(np.zeros((1, 2)), other, 10)[0]) == len(match_points(other, np.zeros((1, 2)), 10)[0]) == 0


@pytest.mark.parametrize("seed", range(3))
def test_it_equals_the_dense_solution(seed):
    first, second = np.split(np.random.default_rng(seed).uniform(0, 300, (450, 2)), [200])
    distance = cdist(first, second)
    dense = distance[linear_sum_assignment(np.where(distance <= 15, distance, 1e7))]
    ours = distance[match_points(first, second, 15)]
    assert len(ours) == np.sum(dense <= 15)
    assert ours.sum() == pytest.approx(dense[dense <= 15].sum(), rel=1e-3)
