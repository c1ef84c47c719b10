import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from tmatui.learning.logistic import fit_logistic


def test_the_mean_is_the_penalised_fit():
    rng = np.random.default_rng(0)
    design, weights = 3 * rng.normal(size=(80, 5)), rng.uniform(0.5, 2, 80)
    answers = design[:, 0] + rng.normal(size=80) > 0
    reference = LogisticRegression(fit_intercept=False, tol=1e-8).fit(design, answers, weights)
    assert fit_logistic(design, answers, weights=weights).mean == pytest.approx(reference.coef_[0], abs=1e-3)


def test_draws_narrow_only_where_the_answers_tell():
    design = np.c_[np.ones(400), np.zeros(400)]
    draws = fit_logistic(design, np.arange(400) % 2 == 0).draws(4000, np.random.default_rng(0))
    assert draws.std(axis=1) == pytest.approx([0.1, 1], rel=0.05)


def test_answers_overrule_a_sure_but_wrong_offset():
    assert fit_logistic(np.full((50, 1), 10.0), np.ones(50, bool), offset=-30.0).mean[0] > 3
