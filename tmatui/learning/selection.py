"""Greedy hill-climbing over features, by the merit of WEKA's default evaluator (Hall's CFS, 1999)."""

import numpy as np

from tmatui.arrays import Array

_BINS = 6


def select_greedily(features: Array, labels: Array) -> list[int]:
    """Columns of (n, d) `features`, best first: added one at a time for as long as the subset's merit rises.

    A subset has merit where its members say much about the label and little about each other.
    """
    edges = np.quantile(features, np.arange(1, _BINS) / _BINS, axis=0)
    bins = (features > edges[:, None]).sum(axis=0)
    association = _symmetric_uncertainty(np.c_[bins, np.unique(labels, return_inverse=True)[1]])
    relevance, redundancy = association[-1, :-1], association[:-1, :-1]
    chosen: list[int] = []
    best = -np.inf
    while True:
        overlap = redundancy[np.ix_(chosen, chosen)].sum() + 2 * redundancy[chosen].sum(axis=0) + 1
        merit = (relevance[chosen].sum() + relevance) / np.sqrt(overlap)
        merit[chosen] = -np.inf
        if merit.max() <= best:
            return chosen
        best = merit.max()
        chosen.append(int(merit.argmax()))


def _symmetric_uncertainty(codes: Array) -> Array:
    """Twice the mutual information over the sum of the entropies, (d, d), for (n, d) small whole numbers."""
    count, columns = codes.shape
    one_hot = np.eye(codes.max() + 1)[codes].reshape(count, -1)
    joint = (one_hot.T @ one_hot / count).reshape(columns, -1, columns, codes.max() + 1)
    joint_entropy = -(joint * np.log(np.maximum(joint, 1e-30))).sum(axis=(1, 3))
    both = np.add.outer(joint_entropy.diagonal(), joint_entropy.diagonal())
    uncertainty: Array = np.divide(2 * (both - joint_entropy), both, out=np.zeros_like(both), where=both > 0)
    np.fill_diagonal(uncertainty, 1)
    return uncertainty
