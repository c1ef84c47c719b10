import pytest

from tmatui.patterns.calls import PatchCounts, agreement


@pytest.mark.parametrize(
    ("counts", "pattern"),
    [
        ((100, 0, 0, 0), None),
        ((5000, 99, 0, 1), "negative"),
        ((5000, 98, 0, 2), "nuclear"),
        ((0, 50, 10, 20), "nuclear"),
        ((0, 50, 11, 20), "mixed"),
        ((0, 50, 20, 11), "mixed"),
        ((0, 0, 20, 10), "cytoplasmic"),
    ],
)
def test_the_call_follows_the_tissue_patches(counts, pattern):
    assert PatchCounts(*counts).pattern == pattern


@pytest.mark.parametrize(
    ("patterns", "verdict"),
    [
        (["nuclear", None], None),
        (["nuclear", None, "nuclear"], "agree"),
        (["mixed", "nuclear"], "partly agree"),
        (["mixed", "nuclear", "cytoplasmic"], "disagree"),
        (["negative", "nuclear"], "disagree"),
    ],
)
def test_agreement(patterns, verdict):
    assert agreement(patterns) == verdict
