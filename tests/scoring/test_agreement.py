import numpy as np
import pytest
from sklearn import metrics

from tmatui.scoring.agreement import Detection, confusion, intraclass_correlation


def test_detection_figures():
    detection = Detection(matched=6, found=8, marked=12)
    assert (detection.precision, detection.recall, detection.f_score) == (0.75, 0.5, 0.6)
    assert Detection(0, 0, 0).f_score is None


def test_class_figures_equal_scikit_learns():
    random = np.random.default_rng(0)
    reference = random.choice(["a", "b", "c"], 200, p=[0.6, 0.3, 0.1])
    called = np.where(random.random(200) < 0.6, reference, random.choice(["a", "b", "c"], 200))
    table = confusion(reference, called, ("a", "b", "c"))
    assert table.accuracy == pytest.approx(metrics.accuracy_score(reference, called))
    assert table.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(reference, called))
    assert table.kappa == pytest.approx(metrics.cohen_kappa_score(reference, called))


def test_one_class_has_no_balanced_accuracy_or_kappa():
    table = confusion(np.array(["a", "a", "unknown"]), np.array(["a", "a", "b"]), ("a", "b"))
    assert (table.total, table.accuracy) == (2, 1)
    assert table.recall("b") is table.balanced_accuracy is table.kappa is None


def test_icc_of_shrout_and_fleiss_example():
    ratings = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]])
    assert intraclass_correlation(ratings) == pytest.approx(0.29, abs=0.005)


def test_icc_needs_images_that_differ():
    assert intraclass_correlation(np.array([[1.0, 2.0]])) is None
    assert intraclass_correlation(np.full((3, 2), 0.1)) is None
