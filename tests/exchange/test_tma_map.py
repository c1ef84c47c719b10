import pytest

from tmatui.exchange.table_reader import read_sheets
from tmatui.exchange.tma_map import is_control, read_grid

CASES = [["007", "007", "P-12"], ["P-12", "", "liver control"]]


def map_of(tmp_path, text):
    (tmp_path / "map.csv").write_text(text)
    return read_grid(read_sheets(tmp_path / "map.csv")[0])


@pytest.mark.parametrize(
    "text",
    [
        "007,007,P-12\nP-12,,liver control\n",
        "\t1\t2\t3\nA\t007\t007\tP-12\nB\tP-12\t\tliver control\n",
        "Row;A;B;C\n1;007;007;P-12\n2;P-12;empty;liver control\n",
        ",Col 3,Col 2,Col 1\nRow B,007,007,P-12\nRow A,P-12,-,liver control\n",
        "1,2,3\n007,007,P-12\nP-12,,liver control\n",
        "1,2,3\nA,007,007,P-12\nB,P-12,,liver control\n",
        "A,007,007,P-12\nB,P-12,,liver control\n",
        "Block 4, second cut\n\n;1;2;3\nA;007;007;P-12\nB;P-12;;liver control\n",
        "Breast TMA 2,,\n007,007,P-12\n,,\nP-12,,liver control\n\nCut in May,,\n",
        "Breast report\n007,007,P-12\u200b\nP-12,,liver\xa0control\n",
        ",,,,\n,007,007,,P-12\n,P-12,,,liver control\n",
    ],
)
def test_a_map_reads_the_same_however_it_is_laid_out(tmp_path, text):
    tma_map = map_of(tmp_path, text)
    assert (tma_map.shape, tma_map.fitted((2, 3))) == ((2, 3), CASES)
    assert tma_map.fitted((3, 2)) is None


@pytest.mark.parametrize(
    ("text", "cases"),
    [
        ("1,2,3\n4,5,6\n", [["1", "2", "3"], ["4", "5", "6"]]),
        ("1,3,5\n2,4,6\n", [["1", "3", "5"], ["2", "4", "6"]]),
        ("1,2,3\n1,2,3\n", [["1", "2", "3"], ["1", "2", "3"]]),
        ("1,1,1\n2,2,2\n", [["1", "1", "1"], ["2", "2", "2"]]),
        ("P1,,\nP2,P3,P4\n", [["P1", "", ""], ["P2", "P3", "P4"]]),
        ("P1,P2\n,\nP3,P4\n", [["P1", "P2"], ["", ""], ["P3", "P4"]]),
        ("P1,P2,\n,,\n", [["P1", "P2", ""], ["", "", ""]]),
        (",1,2\nA,,\nB,P1,\n", [["", ""], ["P1", ""]]),
    ],
)
def test_numbered_cases_and_blank_rows_keep_their_places(tmp_path, text, cases):
    assert map_of(tmp_path, text).fitted((len(cases), len(cases[0]))) == cases


def test_flipping_and_rotating(tmp_path):
    tma_map = map_of(tmp_path, "p1,p2,p3\np4,p5,p6\n")
    assert tma_map.flipped("horizontal").fitted((2, 3)) == [["p3", "p2", "p1"], ["p6", "p5", "p4"]]
    assert tma_map.flipped("vertical").fitted((2, 3)) == [["p4", "p5", "p6"], ["p1", "p2", "p3"]]
    assert tma_map.rotated(90).fitted((3, 2)) == [["p4", "p1"], ["p5", "p2"], ["p6", "p3"]]
    assert tma_map.rotated(270).rotated(90) == tma_map


def test_controls_are_told_by_a_word():
    assert [is_control(case) for case in ("Liver Control", "ctrl_1", "uncontrolled 5", "007")] == [1, 1, 0, 0]
