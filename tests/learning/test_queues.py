from dataclasses import dataclass

import numpy as np
import pytest

from tmatui.imaging.segments import Segments
from tmatui.learning.model import Examples, Pool
from tmatui.learning.queues import QUEUES


@dataclass
class FirstFeature:
    """Sure of the foreground; doubts the first class against the second where the first feature is 128."""

    classes: int = 3
    background: int = 2

    def draws(self, segments, count):
        wobble = np.random.default_rng(0).normal(0, 0.5, (count, 1)) * (count > 1)
        first = 1 / (1 + np.exp((128 - segments.features[:, 0].astype(float)) / 12 + wobble))
        named = [first, 1 - first] + [0 * first] * (self.classes - 3)
        return np.insert(0.99 * np.stack(named, axis=-1), self.background, 0.01, axis=-1)

    def probabilities(self, segments):
        return self.draws(segments, 1)[0]


def some_pool(count, dtype=np.uint8, seed=0):
    rng = np.random.default_rng(seed)
    features = rng.uniform(0, 255, (count, 8)).astype(dtype)
    xy, rays = rng.uniform(0, 2000, (count, 2)), np.full((count, 16), 6, np.float16)
    return Pool(Segments(xy, rays, features, np.zeros(count), np.ones(count)), np.arange(count) % 4)


def some_examples(count):
    pool = some_pool(count, seed=1)
    return Examples(pool.segments, np.resize(["a", "b"], count), np.full(count, -1), pool.images)


@pytest.mark.parametrize("queue", QUEUES.values())
@pytest.mark.parametrize("size", [0, 1, 5, 3000])
@pytest.mark.parametrize(("model", "dtype"), [(FirstFeature(), np.uint8), (FirstFeature(4, 0), np.float16)])
def test_every_queue_gives_distinct_rows_and_the_same_again(queue, size, model, dtype):
    for examples in (Examples.none(), some_examples(30)):
        arguments = some_pool(size, dtype), model, examples, model.background, 7, 8
        rows = queue(*arguments).tolist()
        assert len(set(rows)) == min(size, 8)
        assert set(rows) <= set(range(size))
        assert queue(*arguments).tolist() == rows


@pytest.mark.parametrize("name", ["informative", "least-confidence"])
def test_doubtful_segments_come_first(name):
    pool, model = some_pool(1000), FirstFeature()
    rows = QUEUES[name](pool, model, some_examples(30), 2, 0, 8)
    assert model.probabilities(pool.segments[rows]).max() < 0.7


def test_the_start_is_varied():
    pool = some_pool(600)
    kinds = np.arange(600) % 3
    pool.segments.features[:] = pool.segments.features // 16 + 100 * kinds[:, None]
    assert set(kinds[QUEUES["informative"](pool, FirstFeature(), Examples.none(), 2, 0, 3)]) == {0, 1, 2}


def test_questions_spread_over_images_and_avoid_twins():
    single = some_pool(300)
    originals = np.tile(np.arange(300), 4)
    pool = Pool(single.segments[originals], np.repeat(np.arange(4), 300))
    rows = QUEUES["informative"](pool, FirstFeature(), some_examples(32), 2, 0, 4)
    assert len(set(originals[rows])) == 4
    assert len(set(pool.images[rows])) >= 3
