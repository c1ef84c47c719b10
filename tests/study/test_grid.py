import shutil
from dataclasses import replace

import pytest
from PIL import Image

from tmatui import Study
from tmatui.errors import TmatuiError
from tmatui.imaging.drawn import draw_core
from tmatui.imaging.drawn_slide import write_slide
from tmatui.study import adding
from tmatui.study.tma import grid
from tmatui.study.transfer.importing import import_files

PLACES = {(0, 0): 10, (0, 1): 50, (0, 2): 10, (1, 0): 50, (1, 2): 10}


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    """A folder with two cores, a slide of them with B2 missing, and its study with a case for each place."""
    folder = tmp_path_factory.mktemp("slide")
    drawn = {percent: draw_core(percent, 400, 8, percent).rgb for percent in (10, 50)}
    for percent, rgb in drawn.items():
        Image.fromarray(rgb).save(folder / f"{percent}.png")
    write_slide(folder / "s.tif", {place: drawn[percent] for place, percent in PLACES.items()}, rotation_degrees=4)
    with Study.create(folder / "s.h5", folder / "s.tif", radius=8) as study:
        study.commit("map", [replace(core, case=f"case {name}") for name, core in cores_of(study).items()])
    return folder


@pytest.fixture
def slide(tmp_path, scanned):
    with Study.open(shutil.copytree(scanned, tmp_path / "copy") / "s.h5") as study:
        yield study


def cores_of(study):
    return {grid.short_name(core): core for core in study.layout().images.values()}


def test_a_slides_cores_score_as_they_do_alone(slide, scanned):
    assert slide.images() == [f"s.tif/{row}{column}" for row in "AB" for column in (1, 2, 3)]
    assert "missing" in slide.score("s.tif/B2").flags
    with Study.temporary(scanned.glob("*.png"), radius=8) as alone:
        for core in slide.layout().usable():
            expected = alone.score(f"{PLACES[core.position]}.png").percent_stained
            assert slide.score(core.name).percent_stained == pytest.approx(expected, abs=2)


def test_each_correction_is_one_undoable_edit(slide):
    before = cores_of(slide)
    x, y, radius = before["B2"].circle
    grid.move_core(slide, "s.tif/A1", 300, 310, 200)
    assert cores_of(slide)["A1"].circle == (300, 310, 200)
    assert grid.add_core(slide, "s.tif", x + 5, y) == "s.tif/B2"
    assert cores_of(slide)["B2"] == replace(before["B2"], present=True, circle=(x + 5, y, radius))
    assert grid.add_core(slide, "s.tif", 20, 20, 30) == "s.tif/extra-1"
    assert grid.rename_core(slide, "s.tif/extra-1", " liver ") == "s.tif/liver"
    grid.remove_core(slide, "s.tif/liver")
    grid.remove_core(slide, "s.tif/A3")
    assert cores_of(slide).keys() == before.keys()
    assert not cores_of(slide)["A3"].present
    for _ in range(6):
        slide.undo()
    assert cores_of(slide) == before


def test_a_renamed_core_takes_the_case_of_its_new_place_and_keeps_its_labels(slide):
    before = cores_of(slide)
    slide.label("s.tif/A2", *before["A2"].circle[:2], "malignant")
    grid.rename_core(slide, "s.tif/A2", "b2")
    after = cores_of(slide)
    assert after["B2"] == replace(before["B2"], circle=before["A2"].circle, present=True)
    assert after["A2"] == replace(before["A2"], circle=before["B2"].circle, present=False)
    assert [label.image for label in slide.labels()] == ["s.tif/B2"]


def test_a_core_renamed_to_a_new_place_leaves_its_old_one_missing(slide):
    grid.rename_core(slide, "s.tif/B3", "C3")
    after = cores_of(slide)
    assert (after["B3"].present, after["B3"].case) == (False, "case B3")
    assert (after["C3"].present, after["C3"].position, after["C3"].case) == (True, (2, 2), "")


def test_an_added_core_can_be_given_a_missing_place(slide):
    grid.rename_core(slide, grid.add_core(slide, "s.tif", 20, 20, 30), "B2")
    cores = cores_of(slide)
    assert (len(cores), cores["B2"].circle, cores["B2"].case) == (6, (20, 20, 30), "case B2")


def test_a_doubt_is_flagged_until_it_is_cleared(slide):
    slide.commit("doubt", [replace(cores_of(slide)["B2"], doubt="lies between two rows")])
    assert "position in doubt: lies between two rows" in slide.score("s.tif/B2").flags
    grid.clear_doubt(slide, "s.tif/B2")
    assert slide.score("s.tif/B2").flags == ("missing",)


def test_a_mistake_changes_nothing(slide):
    grid.rename_core(slide, "s.tif/A3", "tonsil")
    slide.sign_off("s.tif/B1")
    before = cores_of(slide)
    mistakes = {
        "outside the slide": lambda: grid.move_core(slide, "s.tif/A1", -5, 10),
        "radius": lambda: grid.move_core(slide, "s.tif/A1", 50, 50, float("nan")),
        "there already": lambda: grid.add_core(slide, "s.tif", *before["A1"].circle[:2]),
        "no slide": lambda: grid.add_core(slide, "other.tif", 5, 5),
        "slash": lambda: grid.rename_core(slide, "s.tif/A1", "../x"),
        "another image": lambda: grid.rename_core(slide, "s.tif/A1", "tonsil"),
        "B1 is signed off": lambda: grid.rename_core(slide, "s.tif/A1", "B1"),
    }
    for cause, mistake in mistakes.items():
        with pytest.raises(TmatuiError, match=cause):
            mistake()
    assert cores_of(slide) == before


def test_a_file_that_was_taken_whole_can_be_given_cores(study):
    assert grid.add_core(study, "a.png", 200, 200, 100) == "a.png/extra-1"
    assert study.images() == ["a.png/extra-1", "b.png", "c.png"]


def test_a_slide_among_many_single_cores_is_split_and_they_are_not_all_searched(tmp_path, cores, truth, monkeypatch):
    for number in range(9):
        shutil.copy(cores / "a.png", cores / f"a{number}.png")
    write_slide(cores / "z.tif", dict.fromkeys([(0, 0), (0, 1), (1, 0), (1, 1)], truth["a.png"].rgb), mpp=0.5)
    searched = []
    monkeypatch.setattr(adding, "images_of", lambda name, *rest: searched.append(name) or grid.images_of(name, *rest))
    assert Study.temporary(cores, radius=8).images()[-5:] == ["c.png", "z.tif/A1", "z.tif/A2", "z.tif/B1", "z.tif/B2"]
    assert len(searched) == 7


def test_a_label_beside_a_core_is_refused_as_it_would_count_nowhere(slide):
    x, y, radius = cores_of(slide)["A1"].circle
    with pytest.raises(TmatuiError, match="outside the core"):
        slide.label("s.tif/A1", x + radius, y + radius, "malignant")
    assert slide.labels() == []


def test_a_label_where_cores_overlap_is_one_of_the_core_that_counts_it(slide):
    x, y, radius = cores_of(slide)["A2"].circle
    grid.move_core(slide, "s.tif/A1", x - radius, y)
    nucleus = min(slide.nuclei("s.tif/A2"), key=lambda one: abs(one.x - x) + abs(one.y - y))
    slide.label("s.tif/A2", nucleus.x + 1, nucleus.y, "benign")
    slide.label("s.tif/A1", nucleus.x - 3.5, nucleus.y, "malignant")
    assert [(one.image, one.label) for one in slide.labels()] == [("s.tif/A2", "malignant")]
    slide.sign_off("s.tif/A2")
    with pytest.raises(TmatuiError, match="A2 is signed off"):
        slide.label("s.tif/A1", nucleus.x, nucleus.y, "benign")


def test_an_area_at_the_rim_of_a_core_excludes_its_nuclei(slide):
    x, y, _ = cores_of(slide)["A1"].circle
    grid.move_core(slide, "s.tif/A1", x, y, 120)
    before, left = slide.nuclei("s.tif/A1"), x + 121
    slide.add_area("s.tif/A1", "exclude", [(left, y - 99), (left + 30, y - 99), (left + 30, y + 99), (left, y + 99)])
    assert len(before) > slide.score("s.tif/A1").nuclei == sum(one.x < left for one in before)


def test_an_import_warns_of_labels_that_lie_in_no_core(slide, tmp_path, caplog):
    x, y, radius = cores_of(slide)["A1"].circle
    (tmp_path / "s.csv").write_text(f"x,y,label\n{x},{y},benign\n{x + radius},{y + radius},benign\n")
    import_files(slide, [tmp_path / "s.csv"])
    assert [label.image for label in slide.labels()] == ["s.tif/A1", ""]
    assert "1 of its labels lie in no core" in caplog.text
