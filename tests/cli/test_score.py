"""`add`, `score` and model files, as scripts use them."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import h5py
import pytest
from PIL import Image

from tmatui import Study


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_the_table_follows_from_the_nuclei_files(tmatui, cores, tmp_path):
    status, table, messages = tmatui("score", cores, "--radius", 8, "--nuclei", tmp_path / "out", "--format", "csv")
    assert (status, messages) == (0, "Nucleus radius: 8.0 px (given)\n")
    assert [row["image"] for row in rows(table)] == ["a.png", "b.png", "c.png"]
    for row in rows(table):
        nuclei = rows((tmp_path / "out" / row["image"]).with_suffix(".csv").read_text())
        assert list(nuclei[0])[:4] == ["x", "y", "label", "stained"]
        assert int(row["nuclei"]) == len(nuclei)
        percent = 100 * sum(int(nucleus["stained"]) for nucleus in nuclei) / len(nuclei)
        assert float(row["percent_stained"]) == pytest.approx(percent, abs=0.001)


def test_a_missing_value_in_each_format(tmatui, tmp_path):
    glass = tmp_path / "[bold]glass.png"
    Image.new("RGB", (64, 64), (240, 240, 240)).save(glass)
    table, as_csv, as_json = (tmatui("score", glass, "--format", form)[1] for form in ("table", "csv", "json"))
    assert table.splitlines()[2].split()[:6] == ["[bold]glass.png", "0", "NA", "NA", "0", "NA"]
    assert "of all nuclei" in table
    assert (rows(as_csv)[0]["percent_stained"], json.loads(as_json)[0]["percent_stained"]) == ("", None)


def test_score_works_while_the_study_is_open_for_labelling(tmatui, study, answer):
    answer(study, 12)
    rows = [row.row() | {"case": None, "error": None, "flags": []} for row in study.scores()]
    assert json.loads(tmatui("score", study.path, "--format", "json")[1]) == rows


def test_a_batch_goes_on_past_a_bad_image(tmatui, cores, tmp_path):
    os.truncate(cores / "b.png", 4000)
    status, table, messages = tmatui("score", cores, "--radius", 8, "--format", "csv")
    assert (status, [row["image"] for row in rows(table) if row["nuclei"]]) == (1, ["a.png", "c.png"])
    assert messages.count("b.png") == 1
    status, _, messages = tmatui("add", tmp_path / "study.h5", cores, "--radius", 8)
    assert (status, messages.count("b.png")) == (1, 1)
    assert Study.open(tmp_path / "study.h5", read_only=True).images() == ["a.png", "c.png"]


def test_options_given_for_an_existing_study_take_effect(tmatui, study, cores):
    study.close()
    assert tmatui("add", study.path, cores, "--radius", 9.5, "--method", "deconvolution")[0] == 0
    again = Study.open(study.path, read_only=True)
    assert (again.settings.method, again.score("a.png").radius_px) == ("deconvolution", 9.5)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("score nowhere", "nowhere: No such file"),
        ("score nowhere.h5", "nowhere.h5: no such study"),
        ("score cores --radius 0", "radius, in pixels, must be between"),
        ("score cores --mpp nan", "pixel size, in microns, must be between"),
        ("score cores --jobs 0", "at least 1"),
        ("score cores --model study.h5", "study.h5: not a tmatui model"),
        ("score study.h5 --radius 20", "--radius differs"),
        ("score study.h5 cores", "one study, or images"),
        ("score cores --radius 8 --nuclei study.h5", "study.h5"),
        ("add cores/a.png cores/b.png", "a.png: the study comes first"),
        ("add study.h5 cores", "study.h5 is open for writing: ann"),
        ("add nowhere/study.h5 cores --radius 8", "study.h5: cannot open for writing"),
        ("label study.h5", "needs a terminal"),
    ],
)
def test_a_mistake_gets_a_message_that_names_the_cause(tmatui, study, monkeypatch, words, message):
    monkeypatch.chdir(study.path.parent)
    status, table, messages = tmatui(*words.split())
    assert (status, table) == (1, "")
    assert message in messages


def test_the_nuclei_files_never_replace_a_readers_points(tmatui, cores):
    points = "x,y,label,stained\n1,2,malignant,1\n"
    (cores / "b.csv").write_text(points)
    status, _, messages = tmatui("score", cores, "--radius", 8, "--nuclei", cores)
    assert (status, (cores / "b.csv").read_text()) == (1, points)
    assert "b.csv" in messages
    (cores / "b.csv").unlink()
    assert [tmatui("score", cores, "--radius", 8, "--nuclei", cores)[0] for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("method", ["learned", "tmarker"])
def test_a_saved_model_scores_an_image_as_its_study_does(tmatui, tmp_path, cores, truth, method):
    core, model = truth["a.png"], tmp_path / "x.model"
    with Study.create(tmp_path / "study.h5", cores, radius=8, method=method, seed=3) as study:
        answers = [("a.png", *core.xy[row], core.labels[row], core.stained[row]) for row in range(0, len(core.xy), 5)]
        study.label_many([*answers, ("a.png", 5, 5, "background")])
        assert tmatui("export", study.path, model)[0] == 0
        expected = [(row.malignant, row.benign, row.stained) for row in study.scores()[1:]]
    table = json.loads(tmatui("score", cores, "--model", model, "--format", "json")[1])
    assert [(row["malignant"], row["benign"], row["stained"]) for row in table[1:]] == expected


def test_a_model_of_the_other_task_is_refused(tmatui, study, cores, tmp_path, answer):
    answer(study, 3)
    study.save_model(tmp_path / "x.model")
    assert "taught no patterns labels" in tmatui("patterns", cores, "--model", tmp_path / "x.model")[2]


def test_tables_are_utf_8_in_any_locale(cores):
    command = [sys.executable, "-m", "tmatui", "score", cores / "a.png"]
    printed = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "latin-1"}, capture_output=True, check=True)
    assert "–" in printed.stdout.decode()


def test_a_model_with_other_features_is_refused(tmatui, study, cores, tmp_path, answer):
    answer(study, 3)
    study.save_model(tmp_path / "x.model")
    with h5py.File(tmp_path / "x.model", "a") as file:
        file.attrs["versions"] = '{"nuclei": "other"}'
    assert "Export the model again" in tmatui("score", cores, "--model", tmp_path / "x.model")[2]


def test_the_default_score_loads_no_slow_library(cores, tmp_path):
    shutil.copy(cores / "a.png", tmp_path)
    program = "import sys; from tmatui.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", program, "score", tmp_path / "a.png"]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "a.png" in table
    assert not {"sklearn", "skimage", "scipy", "numba", "textual", "openslide"} & set(table.split())


def test_the_plain_tables_say_which_rows_are_of_all_nuclei(tmatui, study):
    study.sign_off("a.png")
    study.label("b.png", 224, 224, "malignant")
    study.commit("map", [replace(image, case="P1") for image in study.layout().images.values()])
    _, table, _ = tmatui("score", study.path)
    first, second = (line for line in table.splitlines() if line.startswith(("a.png", "b.png")))
    assert first.endswith("all nuclei")
    assert second.endswith("only malignant labelled")
    assert "pools cores of different bases" in tmatui("score", study.path, "--by", "case")[1]
