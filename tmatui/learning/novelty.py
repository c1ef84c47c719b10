"""How unlike the labelled segments some others are."""

import numpy as np

from tmatui.arrays import Array

_MOST_ROWS = 200


def strangeness(known: Array, others: Array) -> float:
    """How much farther rows of `others` typically lie from the nearest known row than known rows do.

    Both are (n, d) features. About 1 for more of the same.
    """
    known, others = (rows[:: -(-len(rows) // _MOST_ROWS)].astype(np.float32) for rows in (known, others))
    centre, spread = known.mean(axis=0), known.std(axis=0)
    known, others = ((rows - centre) / (spread + 0.1 * spread.mean() + 1e-6) for rows in (known, others))
    among_known = _squared_distances(known, known)
    np.fill_diagonal(among_known, np.inf)
    usual, here = (np.median(squares.min(axis=1)) for squares in (among_known, _squared_distances(others, known)))
    return float(np.sqrt(max(here, 0) / max(usual, 1e-6)))


def _squared_distances(rows: Array, columns: Array) -> Array:
    return np.asarray((rows**2).sum(axis=1)[:, None] - 2 * rows @ columns.T + (columns**2).sum(axis=1))
