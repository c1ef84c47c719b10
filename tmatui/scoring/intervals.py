"""95% intervals of the percentage stained.

Counting error (Wilson, 1927) and the model's error are found apart, and their distances from the
estimate are added in squares on each side (Zou and Donner, 2008), so an interval holds its estimate.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from tmatui.arrays import Array

DRAWS = 16
"""How many of the model's draws an interval needs."""

_Z = NormalDist().inv_cdf(0.975)
_CUTOFF_SPREAD, _CUTOFF_FLOOR = 0.25, 0.08
"""The standard deviation of log(density + floor), for the density at which readers begin to call a nucleus stained."""
_UNSEEN_SPREADS = np.array([-0.25, 0.1])
"""In log odds, downwards and upwards, for the errors that no draw shows. Most nuclei that go unseen are pale."""
_LABELS_TO_HALVE = 80
"""The variance of those errors."""


@dataclass(frozen=True, slots=True)
class Estimate:
    """`stained` of `counted` nuclei, and the interval of their percentage."""

    counted: int
    stained: int
    low: float
    high: float

    @property
    def percent(self) -> float:
        return 100 * self.stained / self.counted


def estimate_percent(
    counted: Array, chances: Array, dab: Array, cutoff: float, calls: Array, labels: int
) -> Estimate | None:
    """The percentage stained of one image's n segments; None if none is counted.

    `counted`, (n,) bool, marks the nuclei that the percentage is over. `chances`, (draws, n), is each
    segment's chance of being one under each of the model's draws: exactly 1 or 0 where the reader has
    decided. A segment is stained if its `dab` density exceeds `cutoff`, unless `calls` (1 or 0; -1 for
    none) holds the reader's call. The model was taught by this many `labels`.
    """
    if not counted.any():
        return None

    def stained_at(density: float) -> Array:
        return np.where(calls < 0, dab > density, calls > 0)

    stained = stained_at(cutoff)
    total, brown = int(counted.sum()), int(stained[counted].sum())
    share = brown / total
    others = (cutoff + _CUTOFF_FLOOR) * np.exp(np.array([_Z, -_Z]) * _CUTOFF_SPREAD) - _CUTOFF_FLOOR
    by_cutoff = np.array([stained_at(max(other, cutoff / 4))[counted].mean() - share for other in others])
    left_to_model = np.mean(chances[:, counted].min(axis=0) < 1)
    shifted = share * np.exp(_Z * _UNSEEN_SPREADS * left_to_model / np.sqrt(1 + labels / _LABELS_TO_HALVE))
    by_unseen = shifted / (shifted + 1 - share) - share
    return _around(total, brown, np.sqrt(by_cutoff**2 + by_unseen**2 + (_Z * _membership_error(chances, stained)) ** 2))


def pool(estimates: Sequence[Estimate]) -> Estimate | None:
    """Several cores' nuclei taken together; None for no cores.

    Counting error shrinks with more cores. The model's error does not, as one model scored them all.
    """
    if not estimates:
        return None
    by_model = np.average([_model_margins(core) for core in estimates], 0, [core.counted for core in estimates])
    return _around(sum(core.counted for core in estimates), sum(core.stained for core in estimates), by_model)


def _membership_error(chances: Array, stained: Array) -> float:
    """The standard error of the stained share from not knowing which segments count: between draws and within."""
    totals = np.maximum(chances.sum(axis=1, dtype=float), 1)
    shares = chances[:, stained].sum(axis=1, dtype=float) / totals
    doubt = chances * (1 - chances)
    within = doubt[:, stained].sum(axis=1) * (1 - shares) ** 2 + doubt[:, ~stained].sum(axis=1) * shares**2
    return float(np.sqrt(shares.var() + np.mean(within / totals**2)))


def _counting_margins(counted: int, stained: int) -> Array:
    """How far Wilson's interval reaches below and above the stained share."""
    share = stained / counted
    shift = (stained + _Z**2 / 2) / (counted + _Z**2) - share
    half_width = _Z * np.sqrt(counted * share * (1 - share) + _Z**2 / 4) / (counted + _Z**2)
    return np.array([half_width - shift, half_width + shift])


def _model_margins(core: Estimate) -> Array:
    margins = np.array([core.percent - core.low, core.high - core.percent]) / 100
    rest: Array = np.sqrt(np.maximum(margins**2 - _counting_margins(core.counted, core.stained) ** 2, 0))
    return rest


def _around(counted: int, stained: int, model_margins: Array) -> Estimate:
    percent = 100 * stained / counted
    below, above = (100 * np.hypot(_counting_margins(counted, stained), model_margins)).tolist()
    return Estimate(counted, stained, max(percent - below, 0.0), min(percent + above, 100.0))
