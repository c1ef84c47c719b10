import json
import shutil

import pytest
from PIL import Image

from tmatui import Study
from tmatui.errors import TmatuiError
from tmatui.store.records import Area, Label
from tmatui.study.transfer.importing import import_files


@pytest.fixture
def take(study, tmp_path):
    """`take({name: text}, **options)` writes the files and imports them."""

    def take(files, into=study, **options):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        return import_files(into, [tmp_path / name for name in files], **options)

    return take


def labels_of(study):
    return [(label.image, label.x, label.y, label.label, label.stained, label.reader) for label in study.labels()]


def test_an_image_is_told_by_a_column_the_stem_or_the_option(study, take):
    take({"b.csv": "x,y,label,stained\n1,2,malignant,1\n"})
    take({"all.csv": "image,x,y,reader\nD:\\scans\\A.PNG,3,4,bo\nc,5,6,\n"})
    take({"points.csv": "image,x,y,class\nrenamed.png,70,80,Stroma\n"}, image="c.png", reader="cy")
    assert labels_of(study) == [
        ("b.png", 1, 2, "malignant", True, "ann"),
        ("a.png", 3, 4, "nucleus", None, "bo"),
        ("c.png", 5, 6, "nucleus", None, "ann"),
        ("c.png", 70, 80, "benign", None, "cy"),
    ]
    assert {label.source for label in study.labels()} == {"import"}


def test_one_name_in_two_folders_needs_its_folder(tmp_path, cores, take):
    shutil.copytree(cores, tmp_path / "more")
    shutil.copy(cores / "b.png", tmp_path / "more" / "a.png")
    with Study.create(tmp_path / "two.h5", [cores / "a.png", tmp_path / "more" / "a.png"], radius=8) as two:
        with pytest.raises(TmatuiError, match=r"could be 'cores/a\.png' or 'more/a\.png'"):
            take({"a.csv": "x,y\n1,2\n"}, into=two)
        take({"more/a.csv": "x,y\n1,2\n"}, into=two)
        assert [label.image for label in two.labels()] == ["more/a.png"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("b.csv", "x,y\n1,2\n448,2\n", r"b\.csv, line 3: the point \(448, 2\) is outside b\.png"),
        ("b.csv", "x,y,label\n1,2,mitosis\n", "--map 'mitosis=malignant'"),
        ("b.csv", " ,Mean,Min,Max,X,Y\n1,0,0,0,5,5\n", "--units px or --units um"),
        ("b.csv", "x (µm),y (µm)\n5,5\n", "no pixel size"),
        ("d.csv", "x,y\n1,2\n", "--image"),
        ("b.csv", "image,x,y\nb.png,1,2\nd.png,1,2\n", "line 3: the study has no image named 'd.png'"),
        ("b.csv", "image,x,y\na.png,1,2\n,5,6\nc.png,1,2\n", "line 3: names no image"),
        ("b.csv", "image,case\nb.png,1\nb.png,2\n", "line 3: b.png is listed again"),
        ("b.csv", "p1,p2\np3,p4\n", "2 x 2 .* no grid"),
        ("b.json", '{"type": "Point", "coordinates": [NaN, 2]}', "outside"),
        ("b.json", '{"type": "Polygon", "coordinates": [[[0, 0], [9, 0], [9, 9]]]}', "unclassified=exclude"),
    ],
)
def test_one_bad_file_leaves_the_study_unchanged(study, take, name, text, message):
    revision = study.revision
    with pytest.raises(TmatuiError, match=message):
        take({"a.csv": "x,y\n1,2\n", name: text})
    assert study.revision == revision


def test_an_import_is_one_edit_and_twice_is_once(study, take):
    files = {"a.csv": "x,y,label\n1,2,benign\n1,2,benign\n50,50,dust\n", "b.csv": "x,y\n3,4\n"}
    counts = take(files, remap={"dust": "skip"})
    assert {(count.outcome, count.count, count.what) for count in counts} == {
        ("taken", 1, "benign labels"),
        ("taken", 1, "nucleus labels"),
        ("not taken", 1, "repeated points"),
        ("not taken", 1, "skipped class 'dust'"),
    }
    revision = study.revision
    assert "taken" not in {count.outcome for count in take(files, remap={"dust": "skip"})}
    assert study.revision == revision
    study.undo()
    assert study.labels() == []


def test_a_nucleus_is_not_labelled_twice_by_one_reader(study, take):
    take({"a.csv": "x,y,label\n100,100,benign\n200,200,benign\n"})
    take({"a.csv": "x,y,label\n100.5,101,malignant\n"})
    assert sorted(label[1:4] for label in labels_of(study)) == [(100.5, 101, "malignant"), (200, 200, "benign")]


def test_microns_become_pixels(tmp_path, cores, take):
    with Study.create(tmp_path / "scaled.h5", cores / "a.png", radius=8, mpp=0.23) as scaled:
        take({"a.csv": " ,X,Y,Counter\n1,31.510,28.290,0\n"}, into=scaled, units="um", remap={"0": "benign"})
        assert labels_of(scaled)[0][1:4] == (137, 123, "benign")


def test_microns_are_those_of_each_file_not_of_its_batch(tmp_path, truth, take):
    for name, mpp in (("a.tif", 0.246), ("b.tif", 0.254)):
        Image.fromarray(truth["a.png"].rgb).save(tmp_path / name, resolution=1e4 / mpp, resolution_unit=3)
    with Study.create(tmp_path / "scaled.h5", sorted(tmp_path.glob("*.tif")), radius=8) as scaled:
        assert len(scaled.layout().batches) == 1
        take({"p.csv": "image,x,y,label\na,98.4,0,benign\nb,101.6,0,benign\n"}, into=scaled, units="um")
        assert [label.x for label in scaled.labels()] == [400, 400]


def test_labels_of_a_namesake_in_another_folder_do_not_land_on_our_image(study, take):
    with pytest.raises(TmatuiError, match=r"'her2/a\.png' both fit 'a\.png'"):
        take({"p.csv": "image,x,y,label\nki67/a.png,1,2,benign\nher2/a.png,30,40,benign\n"})
    assert study.labels() == []


def test_a_patch_is_labelled_at_its_centre(study, take):
    take({"patches.csv": "image,x,y,label\na.png,64,0,background\nb.png,0,128,nuclear\n"})
    assert [(label.task, label.x, label.y) for label in study.labels()] == [
        ("patterns", 95.5, 31.5),
        ("patterns", 31.5, 159.5),
    ]


def test_an_imported_area_is_left_out_of_the_score(study, take):
    left_half = {"type": "Polygon", "coordinates": [[[0, 0], [224, 0], [224, 448], [0, 448], [0, 0]]]}
    properties = {"classification": {"name": "Ignore*"}}
    take({"a.geojson": json.dumps({"type": "Feature", "geometry": left_half, "properties": properties})})
    assert min(nucleus.x for nucleus in study.nuclei("a.png")) >= 224


def test_our_own_detections_never_become_labels(study, tmatui, tmp_path):
    tmatui("score", study.path, "--nuclei", tmp_path / "calls")
    with pytest.raises(TmatuiError, match=r"only \d+ detections"):
        import_files(study, [tmp_path / "calls" / "a.csv"])


def test_a_copy_is_merged_by_content_and_the_later_label_holds(study, tmp_path, cores):
    shutil.copy(cores / "a.png", tmp_path / "renamed.png")
    with Study.create(tmp_path / "copy.h5", tmp_path / "renamed.png", radius=8, reader="bo") as copy:
        copy.commit("labels", [Label("renamed.png", x, 9, "benign", reader="ann", time=5) for x in (50, 90)])
        copy.label("renamed.png", 50, 9, "malignant")
        copy.add_area("renamed.png", "exclude", [(0, 0), (5, 0), (5, 5)])
        study.commit("labels", [Label("a.png", x, 9, "nucleus", reader="ann", time=t) for x, t in ((50, 1), (90, 9))])
        import_files(study, [copy.path])
        revision = study.revision
        import_files(study, [copy.path])
    assert study.revision == revision
    assert [(label.x, label.label, label.reader) for label in study.labels()] == [
        (50, "benign", "ann"),
        (90, "nucleus", "ann"),
        (50, "malignant", "bo"),
    ]
    assert [area.file for area in study.store.records(Area)] == ["a.png"]


def test_the_command_counts_what_it_took(study, tmatui, tmp_path):
    study.close()
    (tmp_path / "points.csv").write_text("x;y;label\n1,5;2;0\n30;40;1\n")
    words = ["--image", "a", "--reader", "[bo]", "--map", "0=benign", "--map", "1=skip", "--map", "2=benign"]
    status, output, messages = tmatui("import", study.path, tmp_path / "points.csv", *words, "--format", "json")
    assert status == 0
    assert [(row["outcome"], row["count"], row["reader"]) for row in json.loads(output)] == [
        ("taken", 1, "[bo]"),
        ("not taken", 1, None),
    ]
    assert "nothing that was imported is called '2'" in messages


def test_two_files_of_the_same_points_import_together_as_they_do_in_turn(study, take):
    take({"a.csv": "x,y,label\n100,100,benign\n", "again/a.csv": "x,y,label\n100.5,100.5,malignant\n"})
    assert labels_of(study) == [("a.png", 100.5, 100.5, "malignant", None, "ann")]


def test_an_import_does_not_take_away_a_settlement(study, take):
    study.label_many([("a.png", 100, 100, "malignant")], source="settled")
    take({"a.csv": "x,y,label\n101,100,benign\n"})
    assert [(label.label, label.source) for label in study.labels()] == [("malignant", "settled"), ("benign", "import")]


def test_an_area_inside_another_lies_on_top(study, take):
    def square(name, low, high):
        ring = [[low, low], [high, low], [high, high], [low, high], [low, low]]
        geometry = {"type": "Polygon", "coordinates": [ring]}
        return {"type": "Feature", "geometry": geometry, "properties": {"classification": {"name": name}}}

    take({"a.geojson": json.dumps([square("Stroma", 150, 300), square("Tumor", 0, 447)])})
    inside = {(one.label, 150 < one.x < 300 and 150 < one.y < 300) for one in study.nuclei("a.png")}
    assert inside == {("benign", True), ("malignant", False)}


def test_a_given_reader_does_not_take_over_the_named_among_unnamed_labels(study, take):
    take({"a.csv": "x,y,reader\n10,10,ann\n90,90,\n"}, reader="bob")
    assert [label.reader for label in study.labels()] == ["ann", "bob"]


def test_importing_again_keeps_what_was_corrected_or_removed_since(study, take):
    files = {"a.csv": "x,y,label\n100,100,benign\n200,200,benign\n"}
    take(files)
    study.label("a.png", 100, 100, "malignant")
    study.unlabel("a.png", 200, 200)
    assert [(count.outcome, count.count) for count in take(files)] == [("not taken", 2)]
    assert labels_of(study) == [("a.png", 100, 100, "malignant", None, "ann")]


def test_an_import_can_be_made_again_after_another_has_replaced_it(study, take):
    for label in ("benign", "malignant", "benign"):
        take({"a.csv": f"x,y,label\n100,100,{label}\n"})
        assert [one.label for one in study.labels()] == [label]


def test_any_reader_can_undo_an_import(study, take):
    take({"a.csv": "x,y\n1,2\n"})
    study.close()
    with Study.open(study.path, reader="bob") as other:
        other.undo()
        assert other.labels() == []


def test_an_import_names_the_signed_off_images_that_it_does_not_rescore(study, take, caplog):
    study.sign_off("a.png")
    study.sign_off("b.png")
    take({"a.csv": "x,y\n1,2\n"})
    assert caplog.text.strip().endswith("reopened: a.png")
