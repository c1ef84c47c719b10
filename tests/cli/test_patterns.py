import csv
import io
import json
from functools import cache

import numpy as np
import pytest
from PIL import Image

from tmatui import Study
from tmatui.imaging.drawn import draw_core

STAININGS = {"cytoplasmic": (0, 0.5), "negative": (0, 0), "nuclear": (60, 0)}


@cache
def drawn(pattern):
    percent, cytoplasm_dab = STAININGS[pattern]
    return draw_core(1001, (400, 330), 7, percent, cytoplasm_dab=cytoplasm_dab, tumour_share=0.7).rgb


@pytest.fixture
def images(tmp_path):
    folder = tmp_path / "images"
    folder.mkdir()
    for pattern in STAININGS:
        Image.fromarray(drawn(pattern)).save(folder / f"{pattern}.png", compress_level=1)
    return folder


@pytest.fixture
def labelled(tmatui, tmp_path, images):
    """A study whose patches carry the built-in model's calls as imported labels."""
    tmatui("patterns", images, "--radius", 7, "--patches", tmp_path / "calls")
    lines = [
        f"{path.stem}.png,{row['x']},{row['y']},{row['label']}\n"
        for path in (tmp_path / "calls").iterdir()
        for row in rows_of(path.read_text())[::2]
    ]
    (tmp_path / "patches.csv").write_text("image,x,y,label\n" + "".join(lines))
    tmatui("add", tmp_path / "study.h5", images, "--radius", 7)
    assert tmatui("import", tmp_path / "study.h5", tmp_path / "patches.csv")[0] == 0
    return tmp_path / "study.h5"


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_each_image_gets_frequencies_a_call_and_its_patches(tmatui, tmp_path, images):
    status, table, _ = tmatui("patterns", images, "--radius", 7, "--format", "json", "--patches", tmp_path / "out")
    assert status == 0
    assert {row["image"]: row["pattern"] for row in json.loads(table)} == {f"{name}.png": name for name in STAININGS}
    row, patches = json.loads(table)[2], rows_of((tmp_path / "out" / "nuclear.csv").read_text())
    assert [(int(one["x"]), int(one["y"])) for one in patches] == [(x * 64, y * 64) for y in range(5) for x in range(6)]
    for label in ("background", "connective", "cytoplasmic", "nuclear"):
        assert row[label] == pytest.approx(np.mean([one["label"] == label for one in patches]), abs=1e-4)


def test_patches_follow_the_pixel_size(tmatui, tmp_path, images):
    messages = tmatui("patterns", images / "nuclear.png", "--mpp", 0.25, "--patches", tmp_path)[2]
    assert "128 px (32 µm)" in messages
    assert [one["x"] for one in rows_of((tmp_path / "nuclear.csv").read_text())] == ["0", "128", "256"] * 2


def test_what_cannot_be_called_is_not(tmatui, images):
    Image.fromarray(drawn("nuclear")).convert("L").save(images / "grey.png")
    Image.fromarray(drawn("nuclear")[150:190, 150:190]).save(images / "tiny.png")
    Image.new("RGB", (128, 128), (240, 240, 240)).save(images / "glass.png")
    (images / "broken.png").write_text("no picture")
    status, table, messages = tmatui("patterns", images, "--radius", 7, "--format", "csv")
    rows = {row["image"]: row for row in rows_of(table)}
    assert status == 1
    assert "broken.png" in messages
    assert [rows[f"{name}.png"]["pattern"] for name in ("grey", "tiny", "glass", "nuclear")] == ["", "", "", "nuclear"]
    assert "greyscale" in rows["grey.png"]["flags"]
    assert "smaller than a patch" in rows["tiny.png"]["flags"]


def test_antibodies_against_one_protein_are_compared(tmatui, tmp_path, images):
    Image.fromarray(drawn("nuclear")[::-1]).save(images / "flipped.png")
    table = tmp_path / "antibodies.csv"
    table.write_text("image,gene,antibody\nnuclear,P,007\nnegative,P,007\nflipped,P,b\ncytoplasmic,Q,c\nabsent,Q,d\n")
    _, output, messages = tmatui("patterns", images, "--radius", 7, "--antibodies", table, "--format", "csv")
    assert [(row["antibody"], row["patches"], row["pattern"], row["agreement"]) for row in rows_of(output)] == [
        ("007", "60", "nuclear", "agree"),
        ("b", "30", "nuclear", "agree"),
        ("c", "30", "cytoplasmic", ""),
    ]
    assert "'absent'" in messages
    table.write_text("image,gene,antibody\nnuclear,P,a\ncytoplasmic,P,b\n")
    assert "disagree" in tmatui("patterns", images, "--radius", 7, "--antibodies", table)[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image,gene\nnuclear,P\n", "expected the columns"),
        ("image,antibody\nnuclear,a\nnuclear.png,b\n", "line 3"),
        ("image,antibody,gene\nnuclear,a,P\nnegative,a,Q\n", "line 3"),
        ("image,antibody\nelsewhere,a\n", "any of these images"),
    ],
)
def test_a_bad_table_of_antibodies_is_refused(tmatui, tmp_path, images, text, cause):
    (tmp_path / "bad.csv").write_text(text)
    status, output, messages = tmatui("patterns", images, "--radius", 7, "--antibodies", tmp_path / "bad.csv")
    assert (status, output) == (1, "")
    assert "bad.csv" in messages
    assert cause in messages


def test_labels_and_areas_hold_and_a_saved_model_carries_the_labels(tmatui, tmp_path, images):
    path = tmp_path / "study.h5"
    with Study.create(path, images, radius=7) as study:
        found = study.prediction("cytoplasmic.png", "patterns")
        for x, y in found.segments.xy[found.classes == "cytoplasmic"].tolist():
            study.label("cytoplasmic.png", x, y, "nuclear", task="patterns")
        study.add_area("negative.png", "exclude", [(0, 0), (400, 0), (400, 128), (0, 128)])
        study.save_model(tmp_path / "own.model")
    own = rows_of(tmatui("patterns", path, "--format", "csv")[1])
    assert (own[0]["pattern"], own[1]["patches"]) == ("nuclear", "18")
    applied = tmatui("patterns", images / "cytoplasmic.png", "--model", tmp_path / "own.model", "--format", "csv")[1]
    assert rows_of(applied)[0]["pattern"] == "nuclear"


@pytest.mark.parametrize("method", ["learned", "deconvolution"])
def test_score_flags_a_stain_that_is_not_nuclear(tmatui, images, method):
    rows = rows_of(tmatui("score", images, "--radius", 7, "--method", method, "--format", "csv")[1])
    assert [row["image"] for row in rows if "not nuclear" in row["flags"]] == ["cytoplasmic.png"]


def test_validate_gives_the_papers_table_for_each_split(tmatui, tmp_path, labelled):
    (tmp_path / "groups.csv").write_text("image,antibody\nnuclear,a\ncytoplasmic,b\n")
    output = tmatui(
        "validate", labelled, "--task", "patterns", "--antibodies", tmp_path / "groups.csv", "--format", "json"
    )[1]
    rows = json.loads(output)
    at = {(row["table"], row["method"]): row for row in rows}
    assert len({method for _, method in at}) == 8
    assert [at[split, "default"]["patches"] for split in ("10-fold", "cores", "groups")] == [45, 45, 30]
    assert at["10-fold", "GLCM + UAADT-CWT"]["accuracy"] > 0.6
    # Only one core has nuclear patches, so a split that does not leak cannot learn them from labels.
    assert at["cores", "PCA-LDA-CHARM"]["nuclear"] == 0 < at["10-fold", "PCA-LDA-CHARM"]["nuclear"]
    matrix = [row for row in rows if (row["table"], row["method"]) == ("cores confusion", "GLCM")]
    assert sum(row[f"as {row['label']}"] for row in matrix) / 45 == pytest.approx(
        at["cores", "GLCM"]["accuracy"], abs=1e-3
    )


def test_validate_asks_for_more_labels(tmatui, study):
    study.label("a.png", 200, 200, "nuclear", task="patterns")
    status, _, messages = tmatui("validate", study.path, "--task", "patterns")
    assert status == 1
    assert "at least 20" in messages
