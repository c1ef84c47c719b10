import numpy as np
import pytest

from tmatui.learning.classifiers import CLASSIFIERS, TreeAugmentedBayes
from tmatui.tasks.task import CLASSIFIER_NAMES


@pytest.fixture(params=CLASSIFIERS)
def make(request):
    return CLASSIFIERS[request.param]


def two_clouds(seed, count):
    """Half of the features tell the classes apart, and the last never varies."""
    labels = np.arange(count) % 3 == 0
    features = np.random.default_rng(seed).normal(size=(count, 21))
    features[:, :10] += 1.5 * labels[:, None]
    features[:, -1] = 7
    return features.astype(np.float32), labels


def test_the_names_known_without_scikit_learn_are_these():
    assert tuple(CLASSIFIERS) == CLASSIFIER_NAMES


def test_it_learns_and_gives_probabilities(make):
    features, labels = two_clouds(1, 300)
    classifier = make(0).fit(*two_clouds(0, 120))
    probabilities = classifier.predict_proba(features)
    assert probabilities.min() >= 0
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert np.array_equal(classifier.predict(features), probabilities[:, 1] > 0.5)
    assert classifier.score(features, labels) > 0.9


def test_a_row_gets_the_same_answer_alone_and_after_refitting(make):
    features, labels = two_clouds(0, 30)
    together = make(3).fit(features, labels).predict_proba(features)
    assert make(3).fit(features, labels).predict_proba(features[4:5]) == pytest.approx(together[4:5], abs=1e-4)


def test_one_label_of_each_class_is_enough(make):
    features, labels = two_clouds(0, 2)
    assert make(0).fit(features, labels).predict(features).tolist() == labels.tolist()


def test_the_tree_learns_what_no_single_feature_shows():
    features = np.random.default_rng(0).normal(size=(800, 5))
    labels = (features[:, 1] > 0) ^ (features[:, 3] > 0)
    assert TreeAugmentedBayes().fit(features[:500], labels[:500]).score(features[500:], labels[500:]) > 0.9
