import json
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tmatui.errors import TmatuiError
from tmatui.exchange import table_reader, table_writer
from tmatui.exchange.table_reader import read_sheets
from tmatui.exchange.table_writer import csv_text, json_text, xlsx_bytes

COLUMNS = {"x": ["x"], "y": ["y"], "case": ["case", "case id"]}


def table_of(path, content=None):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_sheets(path)[0].table(COLUMNS, required=["x", "y"])


@pytest.mark.parametrize(
    "text",
    [
        "x,y,case\n1234.5,20,007\n3,4.25,P 1\n",
        "x;y;case\n1234,5;20;007\n3;4,25;P 1",
        "x;y;case\n1.234,5;20;007\n3;4,25;P 1",
        "x\ty\tcase\t\n1234,5\t20\t007\t\n3\t4,25\tP 1\t\n",
        'x,y,case\n"1,234.5",20,007\n3,4.25,"P 1"\n',
        "\ufeffx,y,case\r\n1234.5,20,007\r\n3,4.25,P 1\r\n",
        "x,y,case\r1234.5,20,007\r3,4.25,P 1\r",
        "x;y;case;\n1.2345E+03;20;007;seen twice\n3;4.25;P 1\nTotal;24.25\n",
        "sep=;\nx;y;case\n1234.5;20;007\n3;4.25;P 1",
        "Nuclei, first pass\nAnna, 3 May\n\nx;y;case\n1234,5;20;007\n3;4,25;P 1",
        "Nuclei,,\n,,\nx,y,case\n\n1234.5,20,007\n,,\nx,y,case\n3,4.25,P 1\n\n",
        " Case_ID , Y , X \n 007 , 20 , 1234.5 \nP 1,4.25,\xa03\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    table = table_of(tmp_path / "points.csv", text)
    assert table.numbers("x", "y") == [[1234.5, 3], [20, 4.25]]
    assert table.texts("case") == ["007", "P 1"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x;y\n5;6\n1.234;2\n", r"line 3: '1.234' could be 1.234 or 1234: save"),
        ("x;y\n1,438;137\n", r"line 2: '1,438' could be 1438 or 1.438"),
        ('x,y\n"1,234",2\n', r"line 2: '1,234' could be 1234 or 1.234"),
        ("x;y\n1,5;2\n1.5;2\n", r"line 3: '1.5' has another decimal mark"),
        ("x,y\n1,2\n\nabc,2\n", r"line 4: x is 'abc', which is not a number"),
        ("x,y\n1,2\n1e999,2\n", r"line 3: x is '1e999'"),
        ("x,y\n1,5,2,5\n", r"line 2: '5' stands beyond the last heading"),
        ("x,y,X\n1,2,3\n", r"line 1: two columns are headed 'x'"),
        ('x,y,case\n1,2,"a\n3,4,b\n', r"line 2: .*never closed"),
        ("x,y,case\n1,2,é\n".encode("cp1252"), r"line 2: not UTF-8"),
        ("\n,,\n", "empty"),
    ],
)
def test_what_is_in_doubt_is_refused_with_line_and_value(tmp_path, content, message):
    with pytest.raises(TmatuiError, match=rf"points\.csv.*{message}"):
        table_of(tmp_path / "points.csv", content).numbers("x", "y")


def test_a_workbook_reads_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Nuclei"], [], ["X", "Y", "Case"], [1.234, 20.0, 7], [3, 0.04, None]):
        book.active.append(row)
    book.active["C4"].number_format = "000"
    book.active["B5"].number_format = "0%"
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("C4:C5")
    book.save(tmp_path / "points.XLSX")
    table = table_of(tmp_path / "points.XLSX")
    assert table.sheet.lines[0].cells == ("Nuclei",)
    assert table.numbers("x", "y") == [[1.234, 3], [20, 4]]
    assert table.texts("case") == ["007", "007"]


def test_limits_and_damage_are_refused(tmp_path, monkeypatch):
    workbook = xlsx_bytes({"points": ([{"x": 1, "y": 2}] * 9, ["x", "y"])})
    with pytest.raises(TmatuiError, match="not a readable xlsx"):
        table_of(tmp_path / "cut.xlsx", workbook[:-100])
    monkeypatch.setattr(table_reader, "MAX_CELLS", 10)
    for name, content in (("big.csv", "x,y\n" + "1,2\n" * 9), ("big.xlsx", workbook)):
        with pytest.raises(TmatuiError, match="more than 10 cells"):
            table_of(tmp_path / name, content)


def test_missing_values_are_empty_or_null():
    rows = [{"a": None, "b": float("nan"), "c": np.float32(0.1), "d": True, "e": ("dim", "few"), "f": -2}]
    assert csv_text(rows, "abcdefg") == "a,b,c,d,e,f,g\n,,0.1,1,dim; few,-2,\n"
    assert json.loads(json_text(rows, "abce")) == [{"a": None, "b": None, "c": 0.1, "e": ["dim", "few"]}]


def test_text_is_never_a_formula_or_an_escape(tmp_path):
    rows = [{"case": name} for name in ("=1+1", "@SUM(A1)", "-2+3", "\x1b[2J", "\x9b2J")]
    assert csv_text(rows, ["case"]).split() == ["case", "'=1+1", "'@SUM(A1)", "'-2+3", "<U+001B>[2J", "<U+009B>2J"]
    assert "\x1b" not in json_text(rows, ["case"])
    (tmp_path / "cases.xlsx").write_bytes(xlsx_bytes({"cases": (rows, ["case"])}))
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "cases.xlsx").read("xl/worksheets/sheet1.xml")


def test_a_long_table_runs_on_in_another_sheet(tmp_path, monkeypatch):
    monkeypatch.setattr(table_writer, "XLSX_MAX_ROWS", 2)
    (tmp_path / "long.xlsx").write_bytes(xlsx_bytes({"nuclei": ([{"x": x} for x in range(3)], ["x"])}))
    assert [(sheet.title, len(sheet.lines)) for sheet in read_sheets(tmp_path / "long.xlsx")] == [
        ("nuclei", 3),
        ("nuclei 2", 2),
    ]


NAMES = st.text("07a é=+-@'\",;\t\n\x1b<>&").map(str.strip) | st.sampled_from(["tile_x0010_y0020.png", "#N/A", "NA"])
NUMBERS = st.floats(-1e6, 1e6).map(lambda value: round(value, 3))


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.fixed_dictionaries({"x": NUMBERS, "y": NUMBERS, "case": NAMES}), min_size=1, max_size=5))
def test_our_own_tables_read_back_unchanged(tmp_path_factory, ending, rows):
    content = csv_text(rows, list(COLUMNS)) if ending == "csv" else xlsx_bytes({"rows": (rows, list(COLUMNS))})
    table = table_of(tmp_path_factory.getbasetemp() / f"own.{ending}", content)
    assert list(zip(*table.numbers("x", "y"), table.texts("case"), strict=True)) == [
        (row["x"], row["y"], row["case"]) for row in rows
    ]
