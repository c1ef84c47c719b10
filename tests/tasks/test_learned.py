from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from tmatui.imaging.drawn import GLASS, draw_core
from tmatui.imaging.field import Field
from tmatui.imaging.segments import outlines
from tmatui.imaging.stains import Stains
from tmatui.learning.model import Examples
from tmatui.nuclei.grading import DEFAULT_CUTOFFS, grades
from tmatui.nuclei.network import NETWORK_FILE
from tmatui.scoring.matching import match_points
from tmatui.tasks.learned import METHOD
from tmatui.tasks.method import ALIGNMENT_PX, MARGIN_PX, Options


def analyse(rgb):
    return METHOD.analyse(Field(np.ascontiguousarray(rgb), GLASS, Stains(), 6))


@cache
def tissue(percent_stained=30, stain_seed=0):
    """A drawn field, the segments that match its nuclei, and those nuclei's rows."""
    core = draw_core(0, 512, 6, percent_stained, on_glass=False, stain_seed=stain_seed)
    segments = analyse(core.rgb)
    found = segments[segments.prior > 0.5]
    ours, theirs = match_points(found.xy, core.xy, 4)
    return core, found[ours], theirs


def fit(segments, labels):
    count = len(segments)
    examples = Examples(segments, np.broadcast_to(labels, count), np.full(count, -1), np.zeros(count, int))
    return METHOD.fit(examples, Options())


def is_malignant(model, segments):
    return model.probabilities(segments)[:, :2].argmax(axis=1) == 0


def test_the_network_fits_in_the_wheel():
    assert NETWORK_FILE.stat().st_size < 3e6


def test_nuclei_are_found_and_graded_without_labels():
    core, matched, rows = tissue()
    found = METHOD.fit(Examples.none(), Options()).probabilities(analyse(core.rgb))[:, 2] < 0.5
    assert 2 * len(rows) / (found.sum() + len(core.xy)) > 0.93
    assert np.mean((grades(matched.dab, DEFAULT_CUTOFFS) > 0) == core.stained[rows]) > 0.95


def test_outlines_follow_the_nuclei():
    core, matched, rows = tissue()
    overlaps = []
    for corners, row in zip(outlines(matched.xy, matched.rays)[::8], rows[::8], strict=True):
        ours = cv2.fillPoly(np.zeros(core.mask.shape, np.uint8), [corners.round().astype(np.int32)], 1) > 0
        theirs = core.mask == row + 1
        overlaps.append((ours & theirs).sum() / (ours | theirs).sum())
    assert np.median(overlaps) > 0.7


@pytest.mark.parametrize("shape", [(1, 1), (20, 20), (7, 300), (200, 200)])
@pytest.mark.parametrize("level", [200, 238, 255])
def test_a_blank_field_has_no_nuclei(shape, level):
    segments = analyse(np.full((*shape, 3), level, np.uint8))
    assert segments.features.shape[1] == tissue()[1].features.shape[1]
    assert (fit(tissue()[1][:2], ["malignant", "benign"]).probabilities(segments)[:, 2] > 0.5).all()


def test_nothing_beyond_the_margin_changes_a_segment():
    rgb, start = tissue()[0].rgb, ALIGNMENT_PX
    whole, part = analyse(rgb), analyse(rgb[start:, start:]).placed(start, start, 1)
    whole, part = (one[(one.xy >= start + MARGIN_PX).all(axis=1)] for one in (whole, part))
    assert len(whole) > 50
    assert np.array_equal(whole.xy, part.xy)
    assert np.array_equal(whole.features, part.features)


def test_a_turned_or_flipped_field_scores_the_same():
    rgb = tissue()[0].rgb
    views = [analyse(view) for view in (rgb, rgb[::-1], np.rot90(rgb))]
    percents = [100 * np.mean(view.dab[view.prior > 0.5] >= DEFAULT_CUTOFFS[0]) for view in views]
    assert np.ptp(percents) < 1


def test_a_few_labels_teach_the_classes():
    core, matched, rows = tissue()
    model = fit(matched[::15], core.labels[rows][::15])
    assert np.mean(is_malignant(model, matched) == core.malignant[rows]) > 0.9


def test_restaining_leaves_the_class_alone():
    """Even for a reader who has shown the model only brown tumour nuclei and blue benign ones."""
    core, matched, rows = tissue()
    taught = np.flatnonzero(core.malignant[rows] == core.stained[rows])[::4]
    model = fit(matched[taught], core.labels[rows][taught])
    (_, blue, blue_rows), (_, brown, brown_rows) = tissue(0), tissue(100)
    _, before, after = np.intersect1d(blue_rows, brown_rows, return_indices=True)
    assert np.mean(is_malignant(model, blue[before]) == is_malignant(model, brown[after])) > 0.95


def test_brown_alone_teaches_no_class():
    core, matched, rows = tissue()
    tumour = core.malignant[rows]
    model = fit(matched[tumour], np.where(core.stained[rows][tumour], "malignant", "benign"))
    core, matched, rows = tissue(50, stain_seed=1)
    chances = model.probabilities(matched)[core.malignant[rows], 0]
    stained = core.stained[rows][core.malignant[rows]]
    assert abs(chances[stained].mean() - chances[~stained].mean()) < 0.15


@pytest.mark.parametrize(("label", "share"), [("malignant", 1), ("benign", 0), ("nucleus", 0.5), ("background", 0.5)])
def test_one_class_takes_every_nucleus(label, share):
    matched = tissue()[1]
    chances = fit(matched[:3], label).probabilities(matched)
    assert chances[:, 0] == pytest.approx(share * (1 - chances[:, 2]), abs=1e-6)
    assert np.mean(chances[:, 2] < 0.5) > 0.9


def test_two_labels_already_split_the_nuclei():
    core, matched, rows = tissue()
    sizes = matched.rays.mean(axis=1)
    typical = [
        np.flatnonzero(kind)[np.argsort(sizes[kind])[kind.sum() // 2]]
        for kind in (core.malignant[rows], ~core.malignant[rows])
    ]
    model = fit(matched[typical], ["malignant", "benign"])
    assert np.mean(is_malignant(model, matched) == core.malignant[rows]) > 0.75


def test_background_labels_remove_what_looks_alike():
    core, matched, rows = tissue()
    model = fit(matched[::3], np.where(core.malignant[rows], "malignant", "background")[::3])
    assert np.mean((model.probabilities(matched)[:, 2] < 0.5) == core.malignant[rows]) > 0.85


def test_a_list_of_nuclei_alone_does_not_make_everything_a_nucleus():
    matched = tissue()[1]
    doubtful = replace(matched, prior=np.random.default_rng(0).uniform(0.05, 1, len(matched)))
    before, after = (
        np.mean(model.probabilities(doubtful)[:, 2] < 0.5)
        for model in (METHOD.fit(Examples.none(), Options()), fit(doubtful[::2], "nucleus"))
    )
    assert after == pytest.approx(before, abs=0.08)


def test_draws_are_seeded_and_narrow_with_labels():
    core, matched, rows = tissue()
    few, many = (fit(matched[::step], core.labels[rows][::step]) for step in (60, 2))
    draws = few.draws(matched, 32)
    assert np.allclose(draws.sum(axis=2), 1)
    assert np.allclose(draws[:, :5], few.draws(matched[:5], 32), atol=1e-5)
    assert many.draws(matched, 32).std(axis=0).mean() < draws.std(axis=0).mean() / 2
