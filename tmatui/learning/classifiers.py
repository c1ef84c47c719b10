"""The TMARKER paper's classifiers, for two classes, behind scikit-learn's interface."""

from collections.abc import Callable
from typing import Protocol, Self

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics.pairwise import polynomial_kernel
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from tmatui.arrays import Array


class Classifier(Protocol):
    def fit(self, features: Array, labels: Array) -> Self: ...

    def predict_proba(self, features: Array) -> Array: ...


class _ByLogOdds(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Gives probabilities and calls from a subclass's `decision_function`."""

    def predict_proba(self, features: Array) -> Array:
        chance = expit(self.decision_function(features))
        return np.column_stack([1 - chance, chance])

    def predict(self, features: Array) -> Array:
        calls: Array = self.classes_[(self.decision_function(features) > 0).astype(int)]
        return calls


class PolynomialSvm(_ByLogOdds):
    """A support vector machine with a cubic kernel, on standardised features."""

    _LOG_ODDS_AT_MARGIN = 2.0
    """Platt's fitted slope would need more labels than a reader has given at first."""

    def fit(self, features: Array, labels: Array) -> Self:
        self.scaler_ = StandardScaler().fit(features)
        scaled = self._scaled(features)
        machine = SVC(kernel="precomputed", class_weight="balanced").fit(polynomial_kernel(scaled), labels)
        self.classes_, self.vectors_ = machine.classes_, scaled[machine.support_]
        self.weights_, self.intercept_ = machine.dual_coef_[0], machine.intercept_[0]
        return self

    def decision_function(self, features: Array) -> Array:
        margin: Array = polynomial_kernel(self._scaled(features), self.vectors_) @ self.weights_ + self.intercept_
        return self._LOG_ODDS_AT_MARGIN * margin

    def _scaled(self, features: Array) -> Array:
        # A bin that is nearly always empty in training would otherwise swamp the kernel where it is not.
        scaled: Array = np.clip(self.scaler_.transform(features), -3, 3)
        return scaled


class TreeAugmentedBayes(_ByLogOdds):
    """A Bayesian network in which each feature depends on the class and on one other feature.

    Friedman, Geiger and Goldszmidt, Machine Learning 29, 1997. Features are split at their medians,
    and both classes are taken as equally likely beforehand.
    """

    _PRIOR_COUNT = 5.0
    """How many examples' weight draws each conditional frequency towards the one without the parent."""

    def fit(self, features: Array, labels: Array) -> Self:
        self.classes_, codes = np.unique(labels, return_inverse=True)
        self.medians_ = np.median(features, axis=0)
        high = (features > self.medians_).astype(np.float32)
        counts = np.stack([_pair_counts(high[codes == code]) for code in range(2)])
        self.parents_ = _most_informative_tree(counts)

        each = np.arange(features.shape[1])
        with_parent = counts[..., self.parents_, each]  # (class, parent's state, own state, feature)
        alone = with_parent.sum(axis=1, keepdims=True) + 0.5
        alone /= alone.sum(axis=2, keepdims=True)
        given = (with_parent + self._PRIOR_COUNT * alone) / (with_parent.sum(axis=2, keepdims=True) + self._PRIOR_COUNT)
        given = np.where(self.parents_ == each, alone, given)
        self.evidence_ = np.log(given[1] / given[0])
        return self

    def decision_function(self, features: Array) -> Array:
        high = features > self.medians_
        parent_high = high[:, self.parents_]
        evidence = sum(
            ((parent_high == parent) & (high == own)) @ self.evidence_[parent, own]
            for parent in (0, 1)
            for own in (0, 1)
        )
        # Hundreds of related features would put every probability at 0 or 1, and leave the queue blind.
        log_odds: Array = evidence / np.sqrt(features.shape[1])
        return log_odds


def _pair_counts(high: Array) -> Array:
    """(2, 2, d, d): in how many rows of the 0/1 matrix one feature has one state and another has another."""
    states = (1 - high, high)
    return np.array([[first.T @ second for second in states] for first in states])


def _most_informative_tree(counts: Array) -> Array:
    """Each feature's parent in the tree of most mutual information given the class. The root is its own."""
    smoothed = counts + np.float32(0.25)
    joint = smoothed / smoothed.sum(axis=(1, 2), keepdims=True)
    apart = joint.sum(axis=1, keepdims=True) * joint.sum(axis=2, keepdims=True)
    information = np.sum(smoothed * np.log(joint / apart), axis=(0, 1, 2))
    tree = minimum_spanning_tree(np.triu(information.max() + 1 - information, 1))
    parents: Array = np.maximum(breadth_first_order(tree, 0, directed=False)[1], 0)
    return parents


CLASSIFIERS: dict[str, Callable[[int], Classifier]] = {
    "forest": lambda seed: RandomForestClassifier(60, class_weight="balanced", random_state=seed % 2**32),
    "svm": lambda seed: PolynomialSvm(),
    "bayes": lambda seed: TreeAugmentedBayes(),
}
"""Each makes an unfitted classifier from a seed."""
