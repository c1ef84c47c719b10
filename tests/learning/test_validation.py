import numpy as np

from tmatui.imaging.segments import Segments
from tmatui.learning.model import Examples
from tmatui.learning.validation import MOST_FOLDS, folds_of, shuffled_evenly, simulate_labelling

LABELS = np.repeat(["common", "rare"], [90, 10])


def test_a_group_is_never_split_between_folds():
    groups = np.random.default_rng(0).integers(0, 40, 500)
    folds = folds_of(groups)
    assert len(set(folds)) == MOST_FOLDS
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert folds_of(np.array(["b", "a", "b"])).tolist() == [1, 0, 1]


def test_any_first_part_of_the_shuffle_has_each_class_in_its_share():
    order = shuffled_evenly(LABELS, seed=0)
    assert sorted(order) == list(range(100))
    assert set(LABELS[order[:2]]) == {"common", "rare"}
    assert np.sum(LABELS[order[:50]] == "rare") == 5


def test_simulated_labelling_starts_evenly_and_follows_the_queue():
    numbers = np.arange(100)
    examples = Examples(Segments(*[numbers] * 5), LABELS, np.full(100, -1), np.zeros(100, int))

    def lowest_three(pool, *_):
        return np.argsort(pool.segments.dab)[:3]

    steps = list(simulate_labelling(examples, lambda given: given.segments.dab, lowest_three, 2, 0, step=10, most=35))
    assert [(count, len(set(given))) for count, given in steps] == [(10, 10), (20, 20), (30, 30)]
    start, second = steps[0][1], steps[1][1]
    assert np.sum(LABELS[start] == "rare") == 5
    assert second[10:13].tolist() == np.setdiff1d(numbers, start)[:3].tolist()
