import numpy as np

from tmatui.learning.questions import Chain, refine

BLANK = Chain(np.zeros(2), np.ones(2), np.zeros((2, 3)))
CENTRES = np.array([[-2.0, 0], [2, -2], [2, 2]])
CLASSES = np.arange(90) % 3
FEATURES = CENTRES[CLASSES] + np.random.default_rng(0).normal(0, 0.4, (90, 2))


def test_a_chain_learns_its_classes():
    probabilities = refine(BLANK, FEATURES, CLASSES, 2.0).chain.probabilities(CENTRES)
    assert probabilities.diagonal().min() > 0.95
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_without_labels_a_chain_stays_as_it_is():
    trained = refine(BLANK, FEATURES, CLASSES, 2.0).chain
    np.testing.assert_array_equal(
        refine(trained, np.zeros((0, 0)), np.zeros(0, int), 1.0).chain.weights, trained.weights
    )


def test_a_question_can_be_kept_from_a_feature_or_from_rows():
    heeded = np.array([np.ones(90, bool), np.zeros(90, bool)])
    weights = refine(BLANK, FEATURES, CLASSES, np.array([[1.0, 0], [1, 1]]), heeded).chain.weights
    assert weights[0, 0] > 1
    assert weights[0, 1] == 0
    assert not weights[1].any()


def test_draws_spread_less_with_more_labels():
    few, many = (
        refine(BLANK, FEATURES[:count], CLASSES[:count], 1.0).draws(CENTRES, 50, np.random.default_rng(0))
        for count in (3, 90)
    )
    assert few.shape == (50, 3, 3)
    assert many.std(axis=0).mean() < few.std(axis=0).mean() / 3
