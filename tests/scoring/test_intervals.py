import numpy as np
import pytest
from scipy.stats import binomtest

from tmatui.scoring.intervals import estimate_percent, pool


def estimate(stained=30, counted=100, brown=0.8, chances=None, called=False, labels=0):
    is_stained = np.arange(counted) < stained
    calls = is_stained.astype(np.int8) if called else np.full(counted, -1, np.int8)
    chances = np.ones((4, counted)) if chances is None else chances
    return estimate_percent(np.ones(counted, bool), chances, is_stained * brown, 0.2, calls, labels)


def width(interval):
    return interval.high - interval.low


def test_nothing_counted_gives_nothing():
    assert estimate(0, 0) is None
    assert pool([]) is None


@pytest.mark.parametrize("stained", [0, 1, 30, 100])
def test_nuclei_that_the_reader_decided_leave_wilsons_interval(stained):
    wilson = binomtest(stained, 100).proportion_ci(method="wilson")
    interval = estimate(stained)
    assert (interval.low, interval.high) == pytest.approx((100 * wilson.low, 100 * wilson.high), abs=1e-9)
    assert interval.low <= interval.percent <= interval.high


def test_draws_that_disagree_widen_it():
    chances = np.ones((4, 100))
    chances[0, :15] = chances[1, 60:] = 0
    assert width(estimate(chances=chances)) > 1.5 * width(estimate())


def test_a_sure_model_is_still_doubted_and_mostly_downwards():
    interval = estimate(5000, 10_000, chances=np.full((4, 10_000), 0.999))
    assert 50 - interval.low > 2 * (interval.high - 50) > 8
    assert width(estimate(5000, 10_000, chances=np.full((4, 10_000), 0.999), labels=400)) < width(interval) / 2


def test_faint_brown_widens_it_downwards_until_the_reader_has_called_it():
    assert estimate(brown=0.21).low == 0
    assert estimate(brown=0.21).high == estimate().high
    assert estimate(brown=0.21, called=True) == estimate()


def test_pooling_shrinks_counting_error_but_not_the_models():
    assert width(pool([estimate()] * 4)) == pytest.approx(width(estimate(120, 400)))
    chances = np.ones((4, 100))
    chances[0, :15] = chances[1, 60:] = 0
    doubtful = estimate(chances=chances)
    assert 0.8 * width(doubtful) < width(pool([doubtful] * 4)) < width(doubtful)


def test_pooling_weighs_cores_by_their_nuclei():
    assert pool([estimate(10, 100), estimate(150, 300)]).percent == 40
