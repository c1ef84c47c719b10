from dataclasses import replace

import numpy as np
import pytest

from tmatui.study.labelling import Answer
from tmatui.study.review import gallery
from tmatui.study.review.gallery import DISPUTED, DOUBTED, Selection, confirm, find_page


def page_of(study, size=12, passed=(), **selection):
    return find_page(study, Selection(**selection), size, study.images(), passed)


@pytest.fixture
def taught(study, truth):
    core = truth["a.png"]
    study.label_many([Answer("a.png", *xy, str(label)) for xy, label in zip(core.xy[:80], core.labels, strict=False)])
    return study


def test_a_page_is_the_least_sure_unlabelled_nuclei(taught):
    page = page_of(taught)
    unlabelled = [one for name in taught.images() for one in taught.nuclei(name) if not one.labelled]
    assert page.found == len(unlabelled)
    expected = sorted(one.confidence for one in unlabelled)[:12]
    assert [tile.confidence for tile in page.tiles] == pytest.approx(expected, abs=1e-3)
    following = page_of(taught, passed={tile.place for tile in page.tiles})
    assert following.tiles[0].confidence >= page.tiles[-1].confidence and not set(following.tiles) & set(page.tiles)


def test_filters(taught):
    tiles = page_of(taught, 500, label="malignant", grade=0, image="b.png").tiles
    expected = [(one.x, one.y) for one in taught.nuclei("b.png") if (one.label, one.grade) == ("malignant", 0)]
    assert expected and sorted((tile.x, tile.y) for tile in tiles) == sorted(expected)


def test_signed_off_excluded_and_unready_images_stay_out(study):
    study.sign_off("a.png")
    study.exclude("b.png", "folded")
    assert {tile.image for tile in page_of(study, 500).tiles} == {"c.png"}
    assert not find_page(study, Selection(), 12, ["a.png"]).tiles


def test_work_is_bounded_and_moves_on_through_the_study(study, monkeypatch):
    monkeypatch.setattr(gallery, "IMAGES_PER_PAGE", 1)
    seen = []
    for _ in range(3):
        page = page_of(study)
        assert (page.searched, page.images) == (1, 3)
        seen.append(page.tiles[0].image)
        confirm(study, Selection(), page.tiles, page.tiles)
    assert seen == study.images()


def test_confirming_is_one_edit_and_saves_only_flipped_stain_calls(taught):
    tiles = page_of(taught).tiles
    assert tiles[0].with_stain_flipped().with_stain_flipped() == tiles[0]
    confirm(taught, Selection(), tiles, [tiles[0].with_stain_flipped(), replace(tiles[1], label=""), *tiles[2:]])
    assert [label.stained for label in taught.labels()[80:]] == [not tiles[0].stained, *[None] * 10]
    taught.undo()
    assert len(taught.labels()) == 80


def test_a_wrong_label_is_doubted_and_those_kept_are_not_rewritten(taught):
    surest = max((one for one in taught.nuclei("b.png") if one.label == "malignant"), key=lambda one: one.confidence)
    taught.label("b.png", surest.x, surest.y, "benign")
    tiles = page_of(taught, kind=DOUBTED).tiles
    (wrong,) = (tile for tile in tiles[:3] if tile.image == "b.png")
    assert wrong.opinions[0] == ("you", "benign") and wrong.opinions[1][1].startswith("malignant")
    before = taught.labels()
    confirm(
        taught,
        Selection(kind=DOUBTED),
        tiles,
        [replace(one, label="malignant") if one is wrong else one for one in tiles],
    )
    assert taught.labels()[:-1] == before[:-1] and taught.labels()[-1].label == "malignant"


def test_disagreements_are_listed_until_settled(study):
    nuclei = [one for one in study.nuclei("a.png") if one.confidence > 0.9][:4]
    points = np.array([(one.x, one.y) for one in nuclei])
    first = [("malignant", None), ("benign", True), ("benign", None), ("nucleus", None)]
    second = [("benign", None), ("benign", False), ("benign", True), ("malignant", None)]
    for reader, shift, answers in ("ann", 0, first), ("bob", 1, second):
        study.store.reader = reader
        study.label_many([Answer("a.png", *xy, *answer) for xy, answer in zip(points + shift, answers, strict=True)])
    tiles = page_of(study, kind=DISPUTED).tiles
    assert {tile.opinions for tile in tiles} == {
        (("ann", "malignant"), ("bob", "benign")),
        (("ann", "benign, stained"), ("bob", "benign, unstained")),
    }
    confirm(study, Selection(kind=DISPUTED), tiles, [replace(tile, label="benign") for tile in tiles])
    assert not page_of(study, kind=DISPUTED).tiles
    assert [one.label for one in study.nuclei("a.png") if (one.x, one.y) == tuple(points[0])] == ["benign"]
    assert sum(label.source != "settled" for label in study.labels()) == 8
