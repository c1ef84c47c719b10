import csv
import io
import json

import numpy as np
import pytest

from tmatui.store.records import Label


@pytest.fixture
def mark(study, truth):
    """`mark(reader, rows)` labels those rows of each core's true nuclei, perhaps with other `labels`."""

    def mark(reader, rows=slice(None), labels=lambda true: true, images=None, shift=0, source="import"):
        study.commit(
            "import",
            [
                Label(name, x + shift, y, str(label), reader=reader, source=source)
                for name in images or truth
                for (x, y), label in zip(truth[name].xy[rows].tolist(), labels(truth[name].labels)[rows], strict=True)
            ],
        )

    return mark


@pytest.fixture
def table(study, tmatui):
    def table(name, *options):
        status, output, messages = tmatui("validate", study.path, "--only", name, "--format", "json", *options)
        assert status == 0, messages
        return json.loads(output)

    return table


def swapped(labels):
    return np.where(labels == "malignant", "benign", "malignant")


def test_fully_marked_images_get_every_figure(mark, table, truth):
    mark("ann")
    *images, total = table("images")
    assert [(row["image"], row["marking"], row["marked"]) for row in images] == [
        (name, "all", len(core.xy)) for name, core in truth.items()
    ]
    assert total["found"] == sum(row["found"] for row in images)
    assert total["f_score"] > 0.75
    assert total["balanced_accuracy"] > 0.8


def test_an_image_is_tested_on_a_model_that_never_saw_its_labels(mark, table):
    mark("ann", images=["a.png"])
    mark("ann", labels=swapped, images=["b.png"])
    assert table("images")[-1]["accuracy"] < 0.2


def test_a_sample_gets_no_precision_and_no_radius_sweep(mark, table):
    mark("ann", slice(None, None, 4))
    total = table("images")[-1]
    assert (total["marking"], total["precision"], total["f_score"]) == ("sample", None, None)
    assert total["recall"] > 0.8
    assert table("radii") == []
    assert table("images", "--marking", "all")[-1]["precision"] < 0.4


def test_an_image_where_the_method_does_badly_stays_in_the_total(mark, table, truth):
    mark("ann", np.arange(len(truth["b.png"].xy)) % 2 == 0, images=["b.png"])
    assert table("images")[0]["marking"] == "sample"
    mark("ann", images=["a.png"])
    assert [row["marking"] for row in table("images")] == ["all"] * 3


def test_a_fully_marked_area_is_enough(study, mark, table, truth):
    mark("ann", truth["a.png"].xy[:, 0] < 200, images=["a.png"])
    study.add_area("a.png", "include", [(0, 0), (199.5, 0), (199.5, 447), (0, 447)])
    (row,) = table("images")
    assert row["marking"] == "all"
    assert row["precision"] > 0.8
    assert row["accuracy"] is None


def test_the_curves(study, mark, table):
    study.configure(method="deconvolution", classifier="svm")
    mark("ann", images=["a.png", "b.png"])
    sizes, queues, radii = table("sizes"), table("queues"), table("radii")
    assert sizes[0]["labels"] == pytest.approx(sizes[-1]["labels"] / 20, abs=1)
    assert [row["labels"] for row in queues[:3]] == [20, 40, 60]
    assert queues[0]["informative"] == queues[0]["least-confidence"] == queues[0]["random"]
    assert queues[-1]["random"] > 0.8
    assert radii[0]["found"] > radii[3]["found"] > radii[-1]["found"]


def test_readers_who_marked_every_nucleus(mark, table, truth):
    mark("ann")
    mark("bob", slice(10, None), shift=3)
    mark("ann", slice(20), swapped, shift=1, source="settled")
    (row,) = table("readers")
    marked = sum(len(core.xy) for core in truth.values())
    assert (row["marked"], row["other_marked"], row["matched"]) == (marked, marked - 30, marked - 30)
    assert row["f_score"] == pytest.approx((marked - 30) / (marked - 15), abs=1e-4)
    assert row["kappa"] == row["class_agreement"] == 1
    assert row["icc"] > 0.95


def test_an_unfinished_second_reading_is_judged_on_the_points_that_both_labelled(mark, table):
    mark("ann", slice(40))
    mark("bob", slice(20), swapped)
    (row,) = table("readers")
    assert (row["marking"], row["matched"], row["f_score"], row["class_agreement"]) == ("sample", 60, None, 0)
    mark("bob", slice(20, 30), lambda true: np.full(len(true), "background"))
    assert table("readers")[0]["f_score"] == pytest.approx(2 * 60 / (90 + 60))


def test_tables_come_with_plots_and_say_what_does_not_apply(study, mark, tmatui):
    mark("[red]ann\x1b", slice(None, None, 12))
    status, output, messages = tmatui("validate", study.path)
    assert status == 0
    assert "● accuracy" in output
    assert "This needs an image that two readers have labelled." in output
    assert "[red]ann" in messages
    assert "\x1b" not in output + messages
    rows = list(csv.DictReader(io.StringIO(tmatui("validate", study.path, "--format", "csv")[1])))
    assert {row["table"] for row in rows} == {"images", "sizes"}


def test_mistakes_are_named(study, mark, tmatui):
    status, _, messages = tmatui("validate", study.path)
    assert status == 1
    assert "study.h5: there are no nuclei labels" in messages
    assert "--only does not apply" in tmatui("validate", study.path, "--task", "patterns", "--only", "sizes")[2]
    mark("ann", slice(3))
    assert "unknown reader 'bob'" in tmatui("validate", study.path, "--reader", "bob")[2]
