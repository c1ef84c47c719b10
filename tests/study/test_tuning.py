import pytest

from tmatui.imaging.picture import Box
from tmatui.study.review.tuning import CUTOFFS, RADIUS, THRESHOLDS, Trial, applies, apply, stepped, values_of

WHOLE = Box(0, 0, 448, 448)


@pytest.mark.parametrize(
    ("method", "control", "steps"),
    [("learned", CUTOFFS[2], 15), ("learned", RADIUS, 8), ("deconvolution", THRESHOLDS[0], 20)],
)
def test_the_preview_changes_nothing_and_is_what_applying_gives(study, truth, method, control, steps):
    study.configure(method=method)
    for xy, label in zip(truth["b.png"].xy[:12], truth["b.png"].labels, strict=False):
        study.label("b.png", *xy, str(label))
    study.add_area("b.png", "exclude", [(250, 250), (448, 250), (448, 448)])
    before, revision, in_force = study.score("b.png"), study.revision, values_of(study, "b.png")
    values = stepped(in_force, control, steps)
    now, tuned = (Trial(study, "b.png").preview(WHOLE, tried) for tried in (in_force, values))
    assert study.revision == revision
    assert (len(now.nuclei), now.scores.percent_stained) == (before.nuclei, before.percent_stained)
    assert (len(tuned.nuclei), tuned.scores) != (len(now.nuclei), now.scores)

    apply(study, "b.png", values)
    assert values_of(study, "b.png") == values
    if control == RADIUS:  # the model is then fitted anew, to features at the new radius
        assert len(tuned.nuclei) == pytest.approx(study.score("b.png").nuclei, rel=0.15)
    else:
        assert list(tuned.nuclei) == list(study.nuclei("b.png"))
    study.undo()
    assert study.score("b.png") == before


def test_only_the_nuclei_in_the_box_count(study):
    preview = Trial(study, "a.png").preview(Box(100, -50, 150, 300), values_of(study, "a.png"))
    inside = [one for one in study.nuclei("a.png") if 99.5 <= one.x < 249.5 and one.y < 249.5]
    assert inside and list(preview.nuclei) == inside


def test_steps_stay_in_range_and_cutoffs_in_order():
    values = (8.3, 0.055, 0.07, 0.2, 0.4, 0.6)
    assert stepped(values, RADIUS, 1)[RADIUS] == 9
    assert stepped(values, RADIUS, -99)[RADIUS] == 2
    assert stepped(values, CUTOFFS[0], 99)[3:] == (0.39, 0.4, 0.6)
    assert stepped(values, CUTOFFS[1], -99)[3:] == (0.2, 0.21, 0.6)


def test_thresholds_belong_to_the_deconvolution_method(study):
    assert [applies(study, control) for control in range(6)] == [True, False, False, True, True, True]
    study.configure(method="deconvolution")
    assert all(applies(study, control) for control in THRESHOLDS)
