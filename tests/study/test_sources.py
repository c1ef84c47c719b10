"""Images that move, change or vanish, and caches that do."""

import os
import shutil

import pytest
from PIL import Image

from tmatui import Study, TmatuiError


@pytest.fixture
def scores(study, truth):
    """Of the closed study, which has labels in a.png alone."""
    core = truth["a.png"]
    study.label_many([("a.png", *core.xy[row], core.labels[row]) for row in range(0, len(core.xy), 8)])
    with study:
        return study.scores()


@pytest.fixture
def elsewhere(tmp_path_factory):
    return tmp_path_factory.mktemp("elsewhere")


def scores_of(path):
    return Study.open(path, read_only=True).scores()


def test_a_study_moved_with_its_images(study, scores, cores, elsewhere):
    shutil.copytree(cores, elsewhere / "cores", copy_function=shutil.copy)
    shutil.rmtree(cores)
    assert scores_of(shutil.move(study.path, elsewhere)) == scores


def test_a_study_moved_without_its_images(study, scores, elsewhere):
    assert scores_of(shutil.move(study.path, elsewhere)) == scores


def test_images_renamed_beside_the_study_are_found_by_content(study, scores, cores):
    (cores / "a.png").rename(cores / "z.png")
    cores.rename(cores.with_name("renamed"))
    assert scores_of(study.path) == scores


def test_images_moved_away_are_asked_for_and_found_by_add(study, scores, cores, elsewhere):
    moved = shutil.move(cores, elsewhere)
    assert all("not found. `tmatui add" in row.error and row.nuclei is None for row in scores_of(study.path))
    with Study.open(study.path) as again:
        again.add(moved)
    assert scores_of(study.path) == scores


def test_adding_the_same_images_again_reads_none_and_changes_nothing(study, scores, cores, monkeypatch):
    before = study.path.read_bytes()
    monkeypatch.delattr("tmatui.study.adding.content_hash")
    with Study.open(study.path) as again:
        again.add(cores)
    assert study.path.read_bytes() == before


def test_an_image_changed_under_its_labels_is_never_scored(study, scores, cores, truth):
    Image.fromarray(truth["a.png"].rgb[::-1]).save(cores / "a.png")
    changed, *others = scores_of(study.path)
    assert (changed.nuclei, others) == (None, scores[1:])
    assert "a.png: the file has changed" in changed.error
    with Study.open(study.path) as again:
        for use in (lambda: again.nuclei("a.png"), lambda: again.add(cores), again.next_query):
            with pytest.raises(TmatuiError, match="has changed"):
                use()
    shutil.rmtree(f"{study.path}.cache")
    with pytest.raises(TmatuiError, match=r"Every score depends on the labels in a\.png"):
        scores_of(study.path)


def test_a_changed_image_without_labels_can_be_added_again(study, scores, cores):
    shutil.copy(cores / "c.png", cores / "b.png")
    with Study.open(study.path) as again:
        again.add(cores)
        assert [row.nuclei for row in again.scores()] == [scores[index].nuclei for index in (0, 2, 2)]


@pytest.mark.parametrize("fault", ["deleted", "truncated", "flipped byte", "a file in its place"])
def test_a_bad_cache_changes_no_score(study, scores, fault):
    cache = study.path.with_suffix(".h5.cache")
    for entry in cache.iterdir():
        data = bytearray(entry.read_bytes())
        data[len(data) // 2] ^= 0xFF
        entry.write_bytes(data[: len(data) // 2] if fault == "truncated" else data)
    if fault in ("deleted", "a file in its place"):
        shutil.rmtree(cache)
    if fault == "a file in its place":
        cache.touch()
    assert scores_of(study.path) == scores


def test_one_name_in_two_folders(tmp_path, cores):
    shutil.copytree(cores, tmp_path / "more")
    study = Study.temporary([cores / "a.png", cores / "b.png", tmp_path / "more/a.png"], radius=8)
    assert study.images() == ["cores/a.png", "b.png", "more/a.png"]


def test_a_bad_file_adds_nothing(study, cores, tmp_path):
    Image.open(cores / "a.png").rotate(90).save(cores / "d.png")
    shutil.copy(cores / "b.png", cores / "e.png")
    os.truncate(cores / "e.png", 5000)
    with pytest.raises(TmatuiError, match=r"e\.png"):
        study.add(cores)
    assert study.images() == ["a.png", "b.png", "c.png"]
    with pytest.raises(TmatuiError, match=r"e\.png"):
        Study.create(tmp_path / "new.h5", cores)
    assert not list(tmp_path.glob("new*"))
