"""A study and a model of format version 1, made by tmatui 0.1.0 from drawn tissue. They are never made again."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

from tmatui import Study


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).with_name("version_1"), tmp_path / "copy")


def test_the_study_opens_whole(folder):
    with Study.open(folder / "study.h5", reader="first") as study:
        first, *_ = labels = study.labels()
        assert (first.image, first.x, first.y, first.stained, first.reader) == ("one.jpg", 196.69, 38, False, "first")
        assert Counter(label.label for label in labels) == {"malignant": 17, "benign": 7, "nuclear": 1}
        assert [(area.kind, area.rings) for area in study.areas("one.jpg")] == [
            ("exclude", (((0, 200), (60, 200), (60, 255)),))
        ]
        live, signed = study.scores()
        assert (study.settings.seed, live.case, live.radius_px, live.basis) == (5, "007", 6, "malignant nuclei")
        assert live.percent_stained == pytest.approx(28.4, abs=3)
        assert (signed.signed_off, signed.malignant, signed.stained, signed.by_eye_percent) == (True, 101, 62, 55)
        assert len(study.nuclei("two.jpg")) == 138
        assert (study.redo().description, study.undo().description) == ("benign", "benign")
        assert study.undo().description == "sign off two.jpg"


def test_the_model_scores_as_it_did(folder):
    (row,) = Study.temporary(folder / "two.jpg", model=folder / "study.model").scores()
    assert (row.malignant, row.benign, row.stained) == pytest.approx((101, 37, 62), abs=2)
