"""The public contract of `Study`."""

import numpy as np
import pytest
from PIL import Image

from tmatui import Study, TmatuiError
from tmatui.imaging.drawn import draw_core
from tmatui.learning.classifiers import CLASSIFIERS
from tmatui.store.records import Label
from tmatui.tasks.task import CLASSIFIER_NAMES, NUCLEI


def near(nuclei, x, y, reach_px=1):
    return [nucleus for nucleus in nuclei if np.hypot(nucleus.x - x, nucleus.y - y) <= reach_px]


def row_of(core, nucleus):
    return np.hypot(*(core.xy - (nucleus.x, nucleus.y)).T).argmin()


def middle_nucleus(study, image="a.png"):
    return min(study.nuclei(image), key=lambda nucleus: np.hypot(nucleus.x - 224, nucleus.y - 224))


def test_before_labels_the_percentage_is_of_all_nuclei(study, truth):
    for row in study.scores():
        core = truth[row.image]
        assert (row.basis, row.malignant, row.benign) == ("all nuclei", None, None)
        assert {nucleus.label for nucleus in study.nuclei(row.image)} == {"nucleus"}
        assert row.nuclei == pytest.approx(len(core.xy), rel=0.15)
        assert row.percent_stained == pytest.approx(100 * core.stained.mean(), abs=4)


def test_while_one_class_has_labels_every_nucleus_takes_it(study):
    before, first = study.score("b.png"), middle_nucleus(study)
    study.label("a.png", first.x, first.y, "benign")
    row = study.score("b.png")
    assert (row.basis, row.malignant, row.benign, row.percent_stained) == ("only benign labelled", 0, row.nuclei, None)
    study.label("a.png", first.x, first.y, "malignant")
    row = study.score("b.png")
    assert (row.basis, row.malignant, row.benign) == ("only malignant labelled", row.nuclei, 0)
    assert row.percent_stained == pytest.approx(before.percent_stained, abs=1)
    assert len(study.labels()) == 1


@pytest.mark.parametrize("method", NUCLEI.methods)
def test_every_method_learns_and_its_counts_add_up(tmp_path, cores, truth, answer, method):
    with Study.create(tmp_path / "study.h5", cores, radius=8, method=method) as study:
        answer(study, 12)
        core = truth["a.png"]
        study.label_many([("a.png", *core.xy[row], core.labels[row]) for row in range(0, len(core.xy), 4)])
        for row in study.scores():
            nuclei = study.nuclei(row.image)
            malignant = [nucleus for nucleus in nuclei if nucleus.label == "malignant"]
            assert row.basis == "malignant nuclei"
            assert row.nuclei == len(nuclei) == row.malignant + row.benign
            assert row.stained == sum(one.stained for one in malignant) == row.grade_1 + row.grade_2 + row.grade_3
            assert row.percent_low <= row.percent_stained == 100 * row.stained / len(malignant) <= row.percent_high
        other = truth["b.png"]
        found = [(one.label, other.mask[round(one.y), round(one.x)]) for one in study.nuclei("b.png")]
        assert np.mean([label == other.labels[row - 1] for label, row in found if row]) > 0.7


def test_the_names_of_the_classifiers_are_those_of_their_table():
    assert tuple(CLASSIFIERS) == CLASSIFIER_NAMES


def test_a_label_overrides_the_model(study):
    nucleus = middle_nucleus(study)
    study.label("a.png", nucleus.x + 2, nucleus.y, "malignant", stained=not nucleus.stained)
    (now,) = near(study.nuclei("a.png"), nucleus.x, nucleus.y, 4)
    assert (now.label, now.stained, now.labelled) == ("malignant", not nucleus.stained, True)
    study.label("a.png", nucleus.x - 2, nucleus.y, "background")
    assert not near(study.nuclei("a.png"), nucleus.x, nucleus.y, 4)
    assert [label.label for label in study.labels()] == ["background"]
    study.unlabel("a.png", nucleus.x, nucleus.y)
    assert near(study.nuclei("a.png"), nucleus.x, nucleus.y) == [nucleus]


def test_labels_class_a_gland_that_looks_like_the_rest(study, truth):
    """The left of a.png is called benign and the right malignant, though they look alike."""
    core = truth["a.png"]
    tumour = core.xy[core.malignant]
    study.label_many([("a.png", x, y, "benign" if x < 224 else "malignant") for x, y in tumour[::6]])
    others = [one for one in study.nuclei("a.png") if not one.labelled and core.malignant[row_of(core, one)]]
    assert np.mean([(one.label == "benign") == (one.x < 224) for one in others]) > 0.9
    assert all(study.query_at("a.png", one.x, one.y).guess == one.label for one in others)


def test_a_missed_nucleus_is_added_and_measured(tmp_path):
    rgb = np.full((200, 200, 3), 240, np.uint8)
    rgb[40:] = 130, 85, 50
    Image.fromarray(rgb).save(tmp_path / "flat.png")
    with Study.create(tmp_path / "study.h5", tmp_path / "flat.png", radius=8) as study:
        study.label("flat.png", 100, 130, "malignant")
        study.label("flat.png", 100, 12, "malignant")
        assert [one.stained for y in (130, 12) for one in near(study.nuclei("flat.png"), 100, y, 8)] == [True, False]


def test_each_of_a_readers_points_is_one_nucleus(study, truth):
    core = truth["b.png"]
    for (x, y), label in zip(core.xy, core.labels, strict=True):
        study.label("b.png", x, y, label)
    assert len(study.labels()) == sum(nucleus.labelled for nucleus in study.nuclei("b.png")) == len(core.xy)


def test_labels_outlive_a_change_of_radius_and_of_method(study, answer):
    answer(study, 10)
    labels = study.labels()
    study.set_radius(10)
    study.configure(method="deconvolution")
    assert study.labels() == labels
    for label in labels:
        if label.label != "background":
            assert label.label in [one.label for one in near(study.nuclei(label.image), label.x, label.y, 16)]


def test_the_same_labels_give_the_same_numbers_in_any_order_and_after_reopening(study, cores, tmp_path, answer):
    answer(study, 20)
    scores, query, labels = study.scores(), study.next_query(), study.labels()
    study.close()
    with Study.open(study.path) as again:
        assert (again.scores(), again.next_query(), again.labels()) == (scores, query, labels)
    with Study.create(tmp_path / "other.h5", sorted(cores.iterdir(), reverse=True), radius=8) as other:
        for label in reversed(labels):
            other.label(label.image, label.x, label.y, label.label)
        assert other.scores() == scores[::-1]


def test_adding_images_changes_no_score(study, tmp_path, truth, answer):
    answer(study, 20)
    before = study.scores()
    Image.fromarray(truth["b.png"].rgb[::-1] // 10 * 9).save(tmp_path / "0.png")
    study.add(tmp_path / "0.png", radius=8)
    assert study.scores()[:3] == before


def test_unsure_is_not_asked_again_and_not_learned_from(study):
    before, query = study.scores(), study.next_query()
    study.skip(query)
    assert (query.image, query.x, query.y) not in [(one.image, one.x, one.y) for one in study.next_queries(10_000)]
    assert (study.labels(), study.scores()) == ([], before)
    study.undo()
    assert study.next_query() == query


def test_the_queue_ends_once_every_segment_has_been_asked(tmp_path, truth, monkeypatch):
    monkeypatch.setattr("tmatui.study.queries.POOL_SIZE", 3)
    Image.fromarray(truth["a.png"].rgb[180:260, 180:260]).save(tmp_path / "small.png")
    with Study.create(tmp_path / "study.h5", tmp_path / "small.png", radius=8) as study:
        segments = len(study.prediction("small.png").segments)
        for _ in range(segments):
            query = study.next_query()
            study.label(query.image, query.x, query.y, "benign")
        assert study.next_query() is None
        assert len(study.labels()) == study.score("small.png").nuclei == segments > 3


@pytest.mark.parametrize("side_px", [1, 20, 300])
def test_an_image_without_nuclei_has_no_percentage(tmp_path, side_px):
    Image.new("RGB", (side_px, side_px), (238, 237, 240)).save(tmp_path / "glass.png")
    with Study.create(tmp_path / "study.h5", tmp_path / "glass.png") as study:
        (row,) = study.scores()
        assert (row.nuclei, row.percent_stained, row.h_score, study.next_query()) == (0, None, None, None)


def test_an_image_that_is_not_haematoxylin_and_dab_has_no_percentage(tmp_path, truth):
    Image.fromarray(truth["b.png"].rgb).convert("L").save(tmp_path / "grey.png")
    study = Study.temporary(tmp_path / "grey.png", radius=8)
    (row,) = study.scores()
    assert (row.percent_stained, row.stained, row.h_score) == (None, None, None)
    assert "not haematoxylin and DAB: greyscale" in row.flags
    assert {nucleus.stained for nucleus in study.nuclei("grey.png")} == {None}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("d.png", 1, 1, "benign"), "no image named 'd.png'"),
        (("a.png", 448, 1, "benign"), "a.png: the point .* is outside"),
        (("a.png", float("nan"), 1, "benign"), "outside"),
        (("a.png", 1, 1, "tumour"), "unknown class 'tumour'"),
        (("a.png", 1, 1, "benign", "yes"), "stain call"),
    ],
)
def test_a_bad_label_is_refused(study, arguments, cause):
    with pytest.raises(TmatuiError, match=cause):
        study.label_many([("a.png", 9, 9, "benign"), arguments])
    assert study.labels() == []


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda study: study.set_radius(None), "None is no value for radius_px"),
        (lambda study: study.exclude("a.png", None), "None is no value for excluded"),
        (lambda study: study.configure(seed=1.5), "whole number"),
        (lambda study: study.configure(radius=10), "unknown setting 'radius'"),
        (lambda study: study.configure(cutoffs=0.2), "three rising"),
        (lambda study: study.add_area("a.png", "exclude", [0, 0, 9, 9]), "three corners"),
        (lambda study: study.add_area("a.png", "include", [(500, 0), (600, 0), (600, 99)]), "outside the image"),
    ],
)
def test_a_mistake_is_refused_before_it_reaches_the_file(study, mistake, cause):
    revision = study.revision
    with pytest.raises(TmatuiError, match=cause):
        mistake(study)
    assert study.revision == revision


def test_a_model_replaces_only_a_model(study, cores, tmp_path, answer):
    answer(study, 3)
    for path in (study.path, cores / "a.png"):
        before = path.read_bytes()
        with pytest.raises(TmatuiError, match="never overwritten"):
            study.save_model(path)
        assert path.read_bytes() == before
    study.save_model(tmp_path / "x.model")
    first = (tmp_path / "x.model").read_bytes()
    answer(study, 1)
    study.save_model(tmp_path / "x.model")
    assert (tmp_path / "x.model").read_bytes() != first


def test_areas(study):
    left, everywhere = [(-1, -1), (224, -1), (224, 448), (-1, 448)], study.nuclei("a.png")
    study.add_area("a.png", "exclude", left)
    assert list(study.nuclei("a.png")) == [nucleus for nucleus in everywhere if nucleus.x > 224]
    assert all(query.x > 224 for query in study.next_queries(10_000) if query.image == "a.png")
    study.undo()
    study.add_area("a.png", "include", left)
    assert list(study.nuclei("a.png")) == [nucleus for nucleus in everywhere if nucleus.x < 224]
    study.undo()
    study.add_area("a.png", "malignant", [(-1, -1), (448, -1), (448, 448), (-1, 448)])
    study.add_area("a.png", "benign", left)
    assert all((nucleus.label == "benign") == (nucleus.x < 224) for nucleus in study.nuclei("a.png"))
    assert study.score("b.png").basis == "malignant nuclei"


def test_a_sign_off_freezes_an_image(study, answer):
    answer(study, 8)
    study.sign_off("b.png")
    row, nuclei = study.score("b.png"), list(study.nuclei("b.png"))
    answer(study, 15)
    study.configure(cutoffs=(0.7, 0.8, 0.9))
    with pytest.raises(TmatuiError, match="signed off"):
        study.label("b.png", 9, 9, "benign")
    study.close()
    with Study.open(study.path) as again:
        assert (again.scores()[1], list(again.nuclei("b.png"))) == (row, nuclei)
        again.reopen("b.png")
        assert again.score("b.png").percent_stained < row.percent_stained


def test_the_first_reader_holds_until_someone_settles(study):
    nucleus = middle_nucleus(study)
    study.label("a.png", nucleus.x, nucleus.y, "malignant")
    study.close()
    with Study.open(study.path, reader="bob") as second:
        second.begin_second_reading()
        query = second.next_query()
        assert (query.image, query.x, query.y) == ("a.png", nucleus.x, nucleus.y)
        second.label("a.png", query.x, query.y, "benign")
        assert second.next_query() is None
        assert [one.label for one in near(second.nuclei("a.png"), nucleus.x, nucleus.y, 4)] == ["malignant"]
        second.label_many([("a.png", query.x, query.y, "benign")], source="settled")
        assert [one.label for one in near(second.nuclei("a.png"), nucleus.x, nucleus.y, 4)] == ["benign"]
        assert [label.reader for label in second.labels()] == ["ann", "bob", "bob"]


@pytest.mark.parametrize(
    ("first", "second", "holding"),
    [
        (("nucleus", True), ("benign", None), ("benign", True)),
        (("nucleus", True), ("benign", False), ("benign", True)),
        (("malignant", None), ("benign", False), ("malignant", False)),
        (("malignant", None), ("benign", True), ("malignant", True)),
        (("nucleus", False), ("background", None), ("nucleus", False)),
    ],
)
def test_a_second_reader_fills_in_what_the_first_left_open(study, first, second, holding):
    x, y, *_ = middle_nucleus(study)
    labels = {"ann": first, "bob": second}
    study.commit("read", [Label("a.png", x, y, kind, "nuclei", call, name) for name, (kind, call) in labels.items()])
    assert [(one.label, one.stained) for one in near(study.nuclei("a.png"), x, y)] == [holding]


def test_a_disagreement_settled_as_unsure_teaches_nothing(study):
    x, y, *_ = middle_nucleus(study)
    study.label("a.png", x, y, "malignant")
    study.label_many([("a.png", x, y, "unsure")], source="settled")
    assert study.score("a.png").basis == "all nuclei"


def test_the_first_reader_can_read_again(study, answer):
    answer(study, 3)
    study.begin_second_reading()
    answer(study, 3)
    assert [label.reader for label in study.labels()] == ["ann"] * 3 + ["ann (again)"] * 3
    assert study.next_query() is None


def test_scores_come_to_rest(study, answer):
    answer(study, 10)
    assert not study.is_settled()
    answer(study, 190)
    assert study.is_settled()
    first, *_, last = study.learning_curve()
    assert (first.labels, last.labels, last.change) == (0, 200, 0)
    assert first.change > 1


def test_an_image_unlike_the_labelled_ones_is_flagged(study, tmp_path, truth):
    core = truth["a.png"]
    study.label_many([("a.png", *core.xy[row], core.labels[row]) for row in range(0, len(core.xy), 2)])
    lymphoid = draw_core(5, size_px=448, radius_px=4, on_glass=False)
    Image.fromarray(lymphoid.rgb).save(tmp_path / "small cells.png")
    study.add(tmp_path / "small cells.png", radius=8)
    assert ["unlike anything labelled" in row.flags for row in study.scores()] == [False, False, False, True]


def test_later_images_keep_the_studys_radius_unless_their_scale_differs(study, tmp_path, truth):
    for name, side_px in (("same.png", 440), ("double.png", 896)):
        Image.fromarray(truth["a.png"].rgb).resize((side_px, side_px)).save(tmp_path / name)
        study.add(tmp_path / name)
    assert study.score("same.png").radius_px == 8
    assert 12 < study.score("double.png").radius_px < 18


def put_labels(study, *points):
    """As an import does: (reader, x, y) of a.png, none in place of another."""
    study.commit("import", [Label("a.png", x, y, "malignant", reader=reader) for reader, x, y in points])


@pytest.mark.parametrize("offset_px", [0, 0.5])
def test_changing_one_of_two_labels_in_a_segment_keeps_the_other(study, offset_px):
    x, y, *_ = middle_nucleus(study)
    put_labels(study, ("ann", x - 2, y), ("ann", x + 2, y))
    study.label("a.png", x + 2 + offset_px, y, "benign")
    assert [(one.x, one.label) for one in study.labels()] == [(x - 2, "malignant"), (x + 2 + offset_px, "benign")]
    study.unlabel("a.png", x + 2, y)
    assert [one.x for one in study.labels()] == [x - 2]


@pytest.mark.parametrize(("other_reader", "nuclei"), [("bob", 2), ("cat", 1)])
def test_a_second_reading_asks_once_for_each_nucleus_of_a_segment(study, other_reader, nuclei):
    x, y, *_ = middle_nucleus(study)
    put_labels(study, ("bob", x - 2, y), (other_reader, x + 2, y))
    study.begin_second_reading()
    for _ in range(nuclei):
        query = study.next_query()
        study.label(query.image, query.x, query.y, "benign")
    assert study.next_query() is None
    assert sum(one.reader == "ann" for one in study.labels()) == nuclei


def test_a_signed_off_image_keeps_its_labels(study):
    study.label("a.png", 224, 224, "benign")
    study.sign_off("a.png")
    with pytest.raises(TmatuiError, match="signed off"):
        study.unlabel("a.png", 224, 224)
    assert len(study.labels()) == 1
