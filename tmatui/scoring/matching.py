"""Pairing two sets of points, one to one."""

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from tmatui.arrays import Array

_STEPS = 1000
"""Distances are rounded to this many steps of the reach: the solver can stall on near ties."""


def match_points(first: Array, second: Array, reach_px: float) -> tuple[Array, Array]:
    """The rows of `first` (n, 2) and of `second` (m, 2) that pair up, no farther apart than `reach_px`.

    There are as many pairs as can be, and of such pairings this is the one with the least total distance.
    """
    if not len(first) or not len(second):
        return np.zeros(0, np.intp), np.zeros(0, np.intp)
    # Each tree answers once, so building it quickly matters more than its shape.
    one, other = (KDTree(xy, 64, compact_nodes=False, balanced_tree=False) for xy in (first, second))
    near = one.sparse_distance_matrix(other, reach_px, output_type="ndarray")
    # Each of `first` may instead take a partner of its own, at a cost above that of all real pairs together.
    alone = np.arange(len(first))
    costs = np.r_[1 + np.rint(_STEPS * near["v"] / reach_px), np.full(len(first), (_STEPS + 2.0) * len(first))]
    graph = csr_matrix((costs, (np.r_[near["i"], alone], np.r_[near["j"], len(second) + alone])))
    rows, partners = min_weight_full_bipartite_matching(graph)
    paired = partners < len(second)
    return rows[paired], partners[paired]
