"""One contract for every importer, then what is particular to each format."""

import json

import pytest

from tmatui.errors import TmatuiError
from tmatui.exchange import importers, source
from tmatui.exchange.classes import Remapping
from tmatui.exchange.found import DETECTIONS
from tmatui.exchange.importers import read_file


def feature(kind, coordinates, **properties):
    return {"type": "Feature", "geometry": {"type": kind, "coordinates": coordinates}, "properties": properties}


def tmarker_point(x, y, label, reader, more=""):
    return f"<TMApoint><x>{x}</x><y>{y}</y><label>{label}</label><goldStandard>{reader}</goldStandard>{more}</TMApoint>"


def tmarker(points, more=""):
    name = r"<original__filename>..\a.png</original__filename>"
    return f"<list><TMAspot>{name}<nuclei>{points}</nuclei>{more}</TMAspot></list>"


def counter_type(number, name, x, y):
    marker = f"<Marker><MarkerX>{x}</MarkerX><MarkerY>{y}</MarkerY></Marker>"
    return f"<Marker_Type><Type>{number}</Type><Name>{name}</Name>{marker}</Marker_Type>"


SQUARE = [[[0, 0], [9, 0], [9, 9], [0, 9], [0, 0]]]
SAMPLES = {
    "GeoJSON": (
        "a.geojson",
        json.dumps(
            [
                feature("MultiPoint", [[10, 20]], classification={"name": "Tumor"}),
                feature("Point", [30, 40], classification={"name": "Stroma"}),
                feature("Polygon", SQUARE, objectType="cell", measurements={"area": float("nan")}),
            ]
        ),
    ),
    "TMARKER XML": (
        "a.xml",
        tmarker(tmarker_point(10, 20, 1, 1) + tmarker_point(30, 40, 0, 1) + tmarker_point(5, 5, 1, 0)),
    ),
    "Cell Counter XML": (
        "a.xml",
        "<CellCounter_Marker_File><Marker_Data>"
        f"{counter_type(1, 'tumour', 10, 20)}{counter_type(2, 'benign', 30, 40)}"
        "</Marker_Data></CellCounter_Marker_File>",
    ),
    "TMARKER CSV": (
        "a.csv",
        "Name;nucleus_x;nucleus_y;nucleus_label;nucleus_staining;nucleus_manuallyDrawn\nempty.png;;;;;\n"
        "a.png;5;5;benign;0;false\n;10;20;malignant;2;true\n;30;40;benign;0;true\n",
    ),
    "ImageJ Results": ("a.csv", " ,Area,Mean,X,Y,Counter\n1,0,9,10,20,7\n2,0,9,30,40,8\n"),
    "point table": ("a.tsv", "x\ty\tclass\tsource\t\n10\t20\tTumor\t\t\n30\t40\tStroma\t\t\n5\t5\tTumor\tmodel\t\n"),
    "list of cases": ("a.csv", "Image;Case ID\na.png;007\n"),
    "TMA map": ("a.qpmap", "007,008\n"),
}


def read(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    [(kind, found)] = read_file(tmp_path / name)
    return kind, found


@pytest.mark.parametrize(
    "kind", [*importers.JSON_IMPORTERS, *importers.XML_IMPORTERS, *importers.TABLE_IMPORTERS, importers.TMA_MAP]
)
def test_every_importer_keeps_the_contract(tmp_path, kind):
    """It knows its own files, takes only what a reader made, and meets a cut file with nothing worse than a refusal."""
    name, text = SAMPLES[kind]
    taken_for, found = read(tmp_path, name, text)
    assert taken_for == kind
    if "007" in text:
        assert (found.facts[0].case if found.facts else found.tma_map.cells[0][0]) == "007"
    else:
        remapping = Remapping({"7": "malignant", "8": "benign"})
        points = [(point.x, point.y, remapping.meaning(point.names)[0]) for point in found.points]
        assert points == [(10, 20, "malignant"), (30, 40, "benign")]
        assert all(name in point.where for point in found.points)
        assert found.left_out[DETECTIONS] == (kind not in ("Cell Counter XML", "ImageJ Results"))
    for length in range(0, len(text), 3):
        try:
            assert len(read(tmp_path, name, text[:length])[1].points) <= 3
        except TmatuiError as error:
            assert name in str(error)


def test_older_qupath_files_and_areas(tmp_path):
    hole = [[2, 2], [4, 2], [4, 4], [2, 2]]
    features = [
        feature("Point", [1, 2], object_type="detection"),
        feature("Point", [1, 2]) | {"id": "PathCellObject"},
        feature("Point", [3, 4]) | {"properties": None},
        feature("LineString", [[0, 0], [1, 1]]),
        feature("MultiPolygon", [[*SQUARE, hole]], classification={"name": "Ignore*", "colorRGB": -1}),
        feature("Polygon", SQUARE, objectType="tmaCore", metadata={"Case ID": "007"}),
    ]
    _, found = read(tmp_path, "a.json", json.dumps({"type": "FeatureCollection", "features": features}))
    assert [(point.x, point.y, point.names) for point in found.points] == [(3, 4, ("",))]
    assert found.regions[0].rings == (((0, 0), (9, 0), (9, 9), (0, 9)), ((2, 2), (4, 2), (4, 4)))
    assert (found.facts[0].centre, found.facts[0].case) == ((4.5, 4.5), "007")
    assert found.left_out == {DETECTIONS: 2, "lines and other shapes": 1}


def test_tmarker_readers_staining_and_areas(tmp_path):
    points = tmarker_point(1, 2, -1, 2, "<staining>3</staining>") + '<TMApoint reference="../TMApoint"/>'
    corners = "".join(f"<int>{value}</int>" for value in (1, 8, 4, 0))
    polygon = f"<polygon><npoints>3</npoints><xpoints>{corners}</xpoints><ypoints>{corners}</ypoints></polygon>"
    _, found = read(tmp_path, "a.xml", tmarker(points, f"<excludingAreas>{polygon}</excludingAreas>"))
    assert [(point.names[0], point.reader, point.stained) for point in found.points] == [("unknown", "reader 2", True)]
    assert (found.regions[0].names, found.regions[0].rings) == (("exclude",), (((1, 1), (8, 8), (4, 4)),))


def test_tmarker_names_an_image_on_its_first_row_only(tmp_path):
    assert [point.image for point in read(tmp_path, *SAMPLES["TMARKER CSV"])[1].points] == ["a.png", "a.png"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.xml", '<!DOCTYPE list [<!ENTITY a "b">]><list>&a;</list>', "entities"),
        ("a.xml", '<!DOCTYPE list [<!ENTITY a SYSTEM "beside.txt">]><list>&a;</list>', "entities"),
        ("a.xml", "<svg/>", "not TMARKER XML or Cell Counter XML"),
        ("a.xml", tmarker(tmarker_point(1, 2, 1, "")), "goldStandard"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", '{"name": "x"}', "not GeoJSON"),
        ("a.json", json.dumps(feature("Point", "12")), "feature 1: not valid GeoJSON"),
        ("a.tma", "", "classifier"),
        ("a.csv", "x,y,stained\n1,2,maybe\n", "line 2: stained is 'maybe'"),
        ("a.csv", "x,y\n1,\n", "line 2: y is missing"),
    ],
    ids=range(10),
)
def test_wrong_files_are_refused_with_the_cause(tmp_path, name, text, message):
    with pytest.raises(TmatuiError, match=message):
        read(tmp_path, name, text)


def test_a_file_past_the_size_limit_is_not_read(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(source.MAX_BYTES + 1)
    with pytest.raises(TmatuiError, match="larger than the 500 MB"):
        read_file(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("pairs", "names", "meaning"),
    [
        ({}, ["Tumor: Positive"], ("malignant", True)),
        ({}, ["Negative"], ("nucleus", False)),
        ({}, [" STROMA : 2+"], ("benign", True)),
        ({"0": "malignant", "1": "benign"}, ["benign", "0"], ("malignant", None)),
        ({"benign": "malignant", "malignant": "benign"}, ["Tumor: Negative"], ("benign", False)),
        ({"tumor": "skip"}, ["Tumor: Positive"], ("skip", True)),
        ({"Type 1": "malignant:positive"}, ["brown", "Type 1"], ("malignant", True)),
        ({"unclassified": "include"}, [""], ("include", None)),
    ],
)
def test_class_names_and_remapping(pairs, names, meaning):
    assert Remapping(pairs).meaning(names) == meaning
