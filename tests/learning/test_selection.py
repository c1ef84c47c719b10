import numpy as np

from tmatui.learning.selection import select_greedily


def test_selection_takes_what_informs_once_and_leaves_noise_and_constants():
    random = np.random.default_rng(0)
    classes = random.integers(4, size=400)
    features = random.normal(size=(400, 12))
    features[:, 3] += 5 * (classes % 2)
    features[:, 7] += 5 * (classes // 2)
    features[:, 8] = 2 * features[:, 3]
    features[:, 0] = 1
    assert sorted(select_greedily(features, np.array(list("abcd"))[classes])) == [3, 7]


def test_selection_ends_when_nothing_informs():
    assert select_greedily(np.ones((10, 3)), np.array(["a", "b"] * 5)) == [0]
