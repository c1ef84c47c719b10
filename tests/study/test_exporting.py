import csv
import json
import os
import shutil
from dataclasses import replace
from html.parser import HTMLParser
from itertools import product

import numpy as np
import pytest
import shapely

from tmatui import Study
from tmatui.errors import TmatuiError
from tmatui.exchange.table_reader import read_sheets
from tmatui.store.records import Area, Image, Label
from tmatui.study.transfer.exporting import ENDINGS, export
from tmatui.study.transfer.importing import import_files

NASTY = "=<script>[red]\x1b[2J"
CLASSES = {
    "nuclei": ["malignant", "benign", "background", "nucleus", "unsure"],
    "patterns": ["background", "connective", "cytoplasmic", "nuclear", "unsure"],
}


def random_marks(seed):
    """Labels of every kind, and areas of which most cross themselves."""
    rng = np.random.default_rng(seed)

    def pick(choices):
        return choices[rng.integers(len(choices))]

    def common():
        return {"reader": pick(["ann", "Zoë; 2", NASTY, "007"]), "time": round(rng.uniform(1e9, 2e9), 4)}

    marks = []
    for _ in range(40):
        task = pick(list(CLASSES))
        name, source = pick(CLASSES[task]), pick(["single", "bulk", "import", "settled"])
        stained = pick([None, True, False]) if name in ("malignant", "benign", "nucleus") else None
        x, y = rng.uniform(0, 447, 2).round(rng.integers(6)).tolist()
        marks.append(Label(pick(["a.png", "b.png"]), x, y, name, task, stained, source=source, **common()))
    for corners in (3, 4, 5, 9):
        ring = tuple(map(tuple, rng.uniform(-20, 460, (corners, 2)).tolist()))
        marks.append(Area("a.png", pick(["exclude", "include", "malignant", "benign"]), (ring,), **common()))
    return marks


@pytest.mark.parametrize("ending", ["geojson", "csv", "xlsx"])
@pytest.mark.parametrize("seed", range(3))
def test_export_then_import_is_the_identity(study, tmp_path, seed, ending):
    marks, path = random_marks(seed), tmp_path / f"out.{ending}"
    study.commit("marks", marks)
    export(study, path, table="labels")
    assert {count.outcome for count in import_files(study, [path])} == {"already there"}
    study.undo()
    import_files(study, [path])
    expected = {mark for mark in marks if ending == "geojson" or isinstance(mark, Label)}
    assert {*study.store.records(Label), *study.store.records(Area)} == expected
    assert study.settings.readers[0] == min(marks[:40], key=lambda label: label.time).reader


def test_geojson_is_what_qupath_loads(study, tmp_path):
    core = Image("c.png/A1", "c.png", (224.0, 224.0, 190.0), (0, 0), case="007")
    study.commit(
        "marks", [*random_marks(0)[-4:], Label("a.png", 9, 9, "nucleus", reader="bo"), core], [Image("c.png", "c.png")]
    )
    export(study, tmp_path / "out.geojson")
    features = json.loads((tmp_path / "out.geojson").read_text())["features"]
    kinds = [feature["properties"]["objectType"] for feature in features]
    assert (kinds.count("tmaCore"), kinds.count("annotation")) == (1, 5)
    assert kinds.count("detection") == sum(score.nuclei for score in study.scores())
    for feature in features:
        shape = shapely.from_geojson(json.dumps(feature["geometry"]))  # it refuses a ring that is not closed
        assert shape.is_valid and not shape.is_empty and shape.geom_type in ("Point", "Polygon", "MultiPolygon")
        assert len(feature["properties"].get("classification", {"color": "rgb"})["color"]) == 3
    of_b = json.loads((tmp_path / "out-by-image" / "b.geojson").read_text())["features"]
    assert len(of_b) == study.score("b.png").nuclei

    study.commit("forget the case", [replace(core, case="")])
    import_files(study, [tmp_path / "out.geojson"])
    assert (study.layout().image(core.name), len(study.labels())) == (core, 1)


def test_tables_are_written_while_the_study_is_open_elsewhere(study, tmatui, tmp_path):
    study.commit("case", [replace(study.layout().image("a.png"), case="007")])
    assert tmatui("export", study.path, tmp_path / "all.XLSX", "--cutoff", "90")[0] == 0
    sheets = {sheet.title: sheet.lines for sheet in read_sheets(tmp_path / "all.XLSX")}
    nuclei = sum(score.nuclei for score in study.scores())
    assert {title: len(lines) - 1 for title, lines in sheets.items()} == {
        "cases": 1,
        "cores": 3,
        "labels": 0,
        "nuclei": nuclei,
    }
    assert {"007", "below"} <= set(sheets["cases"][1].cells)
    assert "taken" not in {count.outcome for count in import_files(study, [tmp_path / "all.XLSX"])}

    tmatui("export", study.path, tmp_path / "cores.csv")
    assert (tmp_path / "cores.csv").read_text() == tmatui("score", study.path, "--format", "csv")[1]
    tmatui("export", study.path, tmp_path / "cores.csv", "--table", "nuclei")
    assert len(list(csv.DictReader((tmp_path / "cores.csv").read_text().splitlines()))) == nuclei
    tmatui("export", study.path, tmp_path / "patterns.csv", "--table", "patterns")
    assert (tmp_path / "patterns.csv").read_text() == tmatui("patterns", study.path, "--format", "csv")[1]


@pytest.mark.parametrize("precious", ["study.h5", "cores/a.png"])
def test_a_study_or_an_image_is_never_overwritten(study, answer, tmp_path, precious):
    answer(study, 1)
    before, paths = (tmp_path / precious).read_bytes(), [tmp_path / precious]
    for disguise, ending in product((shutil.copy, os.link, os.symlink), ENDINGS):
        paths.append(tmp_path / f"{disguise.__name__}{ending}")
        disguise(paths[0], paths[-1])
    for path in paths:
        with pytest.raises(TmatuiError, match=r"never overwritten|ends in"):
            export(study, path)
        assert path.read_bytes() == before


def test_a_model_replaces_a_model_and_scores_alike(study, answer, tmp_path, cores):
    answer(study, 6)
    for _ in range(2):
        export(study, tmp_path / "ki67.model")
    with Study.temporary(cores, model=tmp_path / "ki67.model", radius=8) as other:
        assert len(other.training().examples) == len(study.training().examples)


def test_a_full_disk_leaves_the_last_export(study, tmp_path, monkeypatch):
    def no_space(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "out.csv").write_text("earlier")
    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(TmatuiError, match=r"out\.csv: cannot write: No space"):
        export(study, tmp_path / "out.csv", table="labels")
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert not list(tmp_path.glob(".out*"))


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.ids, self.text = [], [], set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]
        self.ids |= {value for name, value in attributes if name == "id"}

    def handle_data(self, data):
        self.text.append(data.strip())


def test_the_report_is_self_contained_and_text_stays_text(study, tmatui, tmp_path, cores):
    study.commit(
        "case", [replace(study.layout().image("a.png"), case=NASTY), Label("a.png", 9, 9, "unsure", reader=NASTY)]
    )
    study.exclude("b.png", NASTY)
    percent = study.score("a.png").percent_stained
    (cores / "c.png").unlink()
    status, _, messages = tmatui("export", study.path, tmp_path / "report.html", "--cutoff", "90")
    assert (status, "c.png: not found" in messages) == (1, True)
    text = (tmp_path / "report.html").read_text()
    page = Page(text)
    assert "script" not in page.tags and "\x1b" not in text
    assert page.tags.count("img") == 2
    assert all(link.startswith("data:image/") or link.removeprefix("#") in page.ids for link in page.links)
    assert {"=<script>[red]<U+001B>[2J", f"{percent:.1f}", "below", "not scored"} <= set(page.text)


def test_a_report_with_nothing_scored(study, tmp_path):
    for image in study.images():
        study.exclude(image, "folded")
    export(study, tmp_path / "report.html")
    assert "excluded: folded" in Page((tmp_path / "report.html").read_text()).text
