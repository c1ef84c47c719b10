import json

import pytest

from tmatui.errors import TmatuiError
from tmatui.exchange.table_writer import xlsx_bytes
from tmatui.store.records import Image
from tmatui.study.scores import ImageScore
from tmatui.study.tma.cases import case_scores
from tmatui.study.transfer.importing import import_files


@pytest.fixture
def slides(study):
    """a.png and b.png cut into 2 x 3 cores each, of which B2 is missing."""
    places = [(file, row, column) for file in ("a.png", "b.png") for row in range(2) for column in range(3)]
    cores = [
        Image(f"{file}/{'AB'[r]}{c + 1}", file, (114.0 + 110 * c, 164.0 + 120 * r, 48.0), (r, c), (r, c) != (1, 1))
        for file, r, c in places
    ]
    study.commit("cut", cores, [study.layout().image(file) for file in ("a.png", "b.png")])
    return study


def cases_of(study, slide):
    return [core.case + "*" * core.control for core in study.layout().images_of_file[slide]]


def take(study, name, text, **options):
    path = study.path.with_name(name)
    path.write_text(text)
    return import_files(study, [path], **options)


def test_each_slide_takes_its_map(slides):
    take(slides, "a.qpmap", "007,007,P-12\nP-12,,liver control\n")
    take(
        slides,
        "map.csv",
        "007,tonsil\np-12,\nP-14,P-14\n",
        image="b",
        flip="horizontal",
        rotate=270,
        remap={"tonsil": "control"},
    )
    assert cases_of(slides, "a.png") == ["007", "007", "P-12", "P-12", "", "liver control*"]
    assert cases_of(slides, "b.png") == ["007", "P-12", "P-14", "tonsil*", "", "P-14"]
    assert slides.undo().description == "import map.csv"
    assert cases_of(slides, "b.png") == [""] * 6


def test_a_workbook_has_a_sheet_for_each_slide(slides, tmp_path):
    rows = [dict(zip("r123", (row, f"{row}-1", "", f"{row}-2"), strict=True)) for row in "AB"]
    (tmp_path / "maps.xlsx").write_bytes(xlsx_bytes({"Notes": ([], ["Cut in May"]), "b": (rows, "r123")}))
    import_files(slides, [tmp_path / "maps.xlsx"])
    assert cases_of(slides, "b.png") == ["A-1", "", "A-2", "B-1", "", "B-2"]


def test_a_list_names_cores_or_images(slides):
    take(slides, "list.csv", "Slide;Core;Patient\na;A-01;007\nb.png;b3;007\n")
    take(slides, "more.csv", "core,case\nA2,008\n", image="b.png")
    take(slides, "eye.csv", "image,core,percent_positive\nc.png,2,40 %\n")
    assert cases_of(slides, "a.png")[0] == "007"
    assert cases_of(slides, "b.png") == ["", "008", "", "", "", "007"]
    assert slides.layout().image("c.png").by_eye_percent == 40
    with pytest.raises(TmatuiError, match=r"could be 'a\.png/A2' or 'b\.png/A2'"):
        take(slides, "more.csv", "core,case\nA2,008\n")


def test_a_map_that_does_not_fit_is_refused_with_both_shapes(slides):
    with pytest.raises(TmatuiError, match=r"the map has 3 x 2 .* a\.png has 2 x 3 .* if rotated"):
        take(slides, "a.csv", "p1,p2\np3,p4\np5,p6\n")
    with pytest.raises(TmatuiError, match="say with --image which slide"):
        take(slides, "map.csv", "p1,p2,p3\np4,p5,p6\n")


@pytest.mark.parametrize("text", [",,\np1,p2,p3\n", ",,\n,p1,p2\n,p3,p4\n"])
def test_a_sheets_margin_does_not_make_a_small_map_fit(slides, text):
    with pytest.raises(TmatuiError, match=r"but a\.png has 2 x 3 .* write - in them"):
        take(slides, "a.csv", text)
    take(slides, "a.csv", "-,-,-\np1,p2,p3\n")
    assert cases_of(slides, "a.png") == ["", "", "", "p1", "p2", "p3"]


def test_a_copied_workbook_whose_sheet_names_another_slide_is_refused(slides, tmp_path):
    rows = [dict(zip("r123", (row, f"{row}-1", "", f"{row}-2"), strict=True)) for row in "AB"]
    (tmp_path / "b.xlsx").write_bytes(xlsx_bytes({"a": (rows, "r123")}))
    with pytest.raises(TmatuiError, match=r"named after b\.png, but has a sheet named after a\.png"):
        import_files(slides, [tmp_path / "b.xlsx"])


def test_two_maps_for_one_slide_are_refused_together_and_told_of_in_turn(slides, tmp_path):
    take(slides, "one.csv", "p1,p2,p3\np4,,p6\n", image="a")
    counts = take(slides, "two.csv", "q1,q2,q3\nq4,,q6\n", image="a")
    assert (counts[0].count, counts[0].what) == (5, "cores with a case on a.png, in place of earlier ones")
    with pytest.raises(TmatuiError, match=r"gives a\.png/A1 the case 'q1', but .*one\.csv gives it 'p1'"):
        import_files(slides, [tmp_path / "one.csv", tmp_path / "two.csv"], image="a")


def test_a_lists_slide_column_holds_beside_its_image_column(slides):
    take(slides, "list.csv", "slide,image,case\nb,A1,Q1\na,A2,P2\n", image="a")
    assert cases_of(slides, "a.png")[:2] == ["", "P2"]


def test_the_printed_grid_with_cases_added_is_a_list_and_no_labels(slides):
    take(slides, "grid.csv", "core,x,y,radius,present,case\nA1,114,164,48,1,P1\n", image="a")
    assert (cases_of(slides, "a.png")[0], slides.labels()) == ("P1", [])


def test_a_map_that_seems_upside_down_is_pointed_out(slides, caplog):
    take(slides, "a.csv", "p1,,p3\np4,p5,p6\n")
    assert "flipped vertically" in caplog.text


def core(name, case, counted, stained, **more):
    percent = 100 * stained / counted
    interval = {"percent_low": max(percent - 5, 0), "percent_high": min(percent + 5, 100)}
    values = {"percent_stained": percent, "h_score": percent, "grade_1": stained, **interval, **more}
    return ImageScore(name, case, nuclei=counted, counted=counted, stained=stained, **values)


def test_a_case_pools_its_usable_cores():
    cores = [
        core("one/A1", "007", 300, 30),
        core("two/C4", "007", 100, 50),
        core("two/C5", "007", 2, 2, flags=("few nuclei",)),
        ImageScore("two/C6", "007", flags=("missing",)),
        core("one/A2", "10", 400, 300),
        core("one/A3", "9", 400, 4),
        core("one/A4", "liver", 400, 4, control=True),
        core("one/A5", "", 400, 4),
        ImageScore("one/A6", "11"),
    ]
    first, *others = case_scores(cores, cutoff_percent=20)
    assert (first.cores, first.usable_cores, first.counted) == (4, 2, 400)
    assert (first.percent_stained, first.percent_mean, first.percent_max, first.h_score) == (20, 30, 50, 20)
    assert first.flags == ("two/C5: few nuclei", "two/C6: missing")
    assert [(case.case, case.versus_cutoff) for case in (first, *others)] == [
        ("007", "crosses"),
        ("9", "below"),
        ("10", "above"),
        ("11", None),
    ]


def test_score_by_case(study, tmatui):
    assert "no image has a case" in tmatui("score", study.path, "--by", "case")[2]
    take(study, "cases.csv", "image,case\na.png,007\nb.png,007\n")
    _, output, messages = tmatui("score", study.path, "--by", "case", "--cutoff", "5", "--format", "json")
    [row], (a, b, _) = json.loads(output), study.scores()
    assert (row["case"], row["stained"], row["versus_cutoff"]) == ("007", a.stained + b.stained, "above")
    assert "c.png" in messages
    assert "above" in tmatui("score", study.path, "--by", "case", "--cutoff", "5")[1]
