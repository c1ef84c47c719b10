"""The one reader of tables: CSV, TSV and xlsx, as spreadsheets save them. Every cell comes in as text."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from tmatui.errors import TmatuiError
from tmatui.exchange.cell_text import from_defused, from_printable
from tmatui.exchange.source import read_bytes, read_text

MAX_CELLS = 10_000_000
MAX_TITLE_LINES = 30
"""How far down a header is looked for."""

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-"})
_YES = ("1", "1.0", "1,0", "2", "3", "+", "1+", "2+", "3+", "true", "wahr", "vrai", "yes", "y", "positive", "stained")
_NO = ("0", "0.0", "0,0", "-", "false", "falsch", "faux", "no", "n", "negative", "unstained")
_TRUTHS = dict.fromkeys(MISSING) | dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
_DELIMITERS = "\t;,"
_NUMBERS = {
    mark: re.compile(rf"[+-]?(\d*([{mark}]\d*)?([eE][+-]?\d+)?|[1-9]\d{{0,2}}([{grouping} '’]\d{{3}})+([{mark}]\d*)?)")
    for mark, grouping in (".,", ",.")
}


@dataclass(frozen=True, slots=True)
class Line:
    number: int
    cells: tuple[str, ...]
    """Without spaces around them, and without the empty ones at the end."""
    width: int
    """With them."""

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True, slots=True)
class Sheet:
    """A text file, or one worksheet, without its empty lines."""

    source: str
    """The file, and the worksheet, as a message names them."""
    title: str
    """The worksheet's name."""
    lines: Sequence[Line]
    extent: tuple[int, int]
    """The last line's number and the longest line's length, counting cells that are written but empty."""
    delimiter: str
    """Empty for a worksheet."""

    def table(self, columns: Mapping[str, Sequence[str]], required: Collection[str]) -> "Table | None":
        """What lies below the first line that heads every `required` column, if one does.

        `columns` gives each column's possible headings in the form of `folded`, the preferred one first.
        """
        for start, header in enumerate(self.lines[:MAX_TITLE_LINES]):
            headings = [folded(cell) for cell in header.cells]
            found = {name: [known for known in columns[name] if known in headings] for name in columns}
            if all(found[name] for name in required):
                body = [line for line in self.lines[start + 1 :] if line.cells != header.cells]
                body = body[:-1] if body and folded(body[-1].cells[0]) in ("total", "sum") else body
                places = {name: headings.index(known[0]) for name, known in found.items() if known}
                table = Table(self, header, places, body)
                table.check_shape()
                return table
        return None

    def where(self, line: Line) -> str:
        return f"{self.source}, line {line.number}"

    def error(self, line: Line, cause: str) -> TmatuiError:
        return TmatuiError(f"{self.where(line)}: {cause}")


@dataclass(frozen=True, slots=True)
class Table:
    sheet: Sheet
    header: Line
    places: Mapping[str, int]
    lines: Sequence[Line]

    def __contains__(self, column: str) -> bool:
        return column in self.places

    def heading(self, column: str) -> str:
        return folded(self.header.cells[self.places[column]])

    def texts(self, column: str) -> list[str]:
        """A value for each line; all empty if the table lacks the column."""
        return [line.cell(self.places[column]) if column in self else "" for line in self.lines]

    def numbers(self, *columns: str) -> list[list[float | None]]:
        """For each column, a value for each line. The columns together settle the decimal mark."""
        cells = [list(zip(self.lines, self.texts(column), strict=True)) for column in columns]
        mark = self._decimal_mark([cell for column in cells for cell in column])
        return [
            [self._number(line, name, text, mark) for line, text in column]
            for name, column in zip(columns, cells, strict=True)
        ]

    def truths(self, column: str) -> list[bool | None]:
        """Yes or no for each line. A staining grade of 1 to 3 is a yes."""
        texts = self.texts(column)
        for line, text in zip(self.lines, texts, strict=True):
            if text.lower() not in _TRUTHS:
                raise self.sheet.error(line, f"{self.heading(column)} is {text!r}: write 1, 0 or nothing")
        return [_TRUTHS[text.lower()] for text in texts]

    def check_shape(self) -> None:
        headings = [folded(cell) for cell in self.header.cells]
        for place in self.places.values():
            if headings.count(headings[place]) > 1:
                raise self.sheet.error(self.header, f"two columns are headed {self.header.cells[place]!r}: rename one")
        for line in self.lines:
            if self.sheet.delimiter and len(line.cells) > self.header.width:
                raise self.sheet.error(
                    line,
                    f"{line.cells[-1]!r} stands beyond the last heading: give its column a heading, "
                    "or put quotes around values that hold a comma",
                )

    def _decimal_mark(self, cells: Sequence[tuple[Line, str]]) -> str:
        marks: set[str] = set()
        either = []
        for line, text in cells:
            if "." in text or "," in text:
                fitting = [mark for mark in _NUMBERS if _parse_number(text, mark) is not None]
                either += [(line, text)] * (len(fitting) == 2)
                marks.update(fitting if len(fitting) == 1 else ())
                if len(marks) == 2:
                    raise self.sheet.error(line, f"{text!r} has another decimal mark than the rest: use one mark")
        if marks:
            return marks.pop()
        # Spreadsheets turn to semicolons where the comma is the decimal mark.
        usual = "," if self.sheet.delimiter == ";" else "."
        # 1,438 beside 137 looks like thousands, and beside 1307 does not.
        whole = [len(text) for _, text in cells if text.isdigit()]
        looks_grouped = self.sheet.delimiter in (";", "\t") and 0 < max(whole, default=0) < 4
        for line, text in either:
            if looks_grouped or usual not in text:
                raise self.sheet.error(
                    line,
                    f"{text!r} could be {_parse_number(text, '.'):g} or {_parse_number(text, ','):g}: "
                    "save the numbers without thousands separators, or with two decimals",
                )
        return usual

    def _number(self, line: Line, column: str, text: str, mark: str) -> float | None:
        value = _parse_number(text, mark)
        if value is None and text.lower() not in MISSING:
            raise self.sheet.error(line, f"{self.heading(column)} is {text!r}, which is not a number: correct the line")
        return value


def read_sheets(path: Path) -> list[Sheet]:
    """The file's sheets that hold anything; a text file has one."""
    if path.suffix.lower() in {".xlsx", ".xlsm"}:
        from tmatui.exchange.workbook import worksheets

        sheets = [
            _sheet(f"{path}, sheet {title!r}", title, enumerate(rows, start=1), "")
            for title, rows in worksheets(path, read_bytes(path), MAX_CELLS)
        ]
    else:
        sheets = [_text_sheet(path)]
    if not any(sheet.lines for sheet in sheets):
        raise TmatuiError(f"{path}: the file is empty")
    return [sheet for sheet in sheets if sheet.lines]


def folded(text: str) -> str:
    """The form in which names are compared: `Case_ID ` and `case id` are one, as are `X (µm)` and `x um`."""
    words = re.split(r"[\s_\-()\[\]]+", unicodedata.normalize("NFKC", text).casefold().replace("μ", "u"))
    return " ".join(filter(None, words))


def _text_sheet(path: Path) -> Sheet:
    text = read_text(path)
    if sum(map(text.count, _DELIMITERS + "\n\r")) > MAX_CELLS:
        raise TmatuiError(f"{path}: more than {MAX_CELLS:,} cells; split the table")
    stated = re.match(r'"?sep=([\t;,|])"?[\t;,]*(?=[\r\n])', text)
    body = text[stated.end() :] if stated else text
    delimiter = stated[1] if stated else max(_DELIMITERS, key=lambda candidate: _tidiness(body, candidate))
    return _sheet(str(path), "", _records(path, body, delimiter), delimiter)


def _records(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            if (
                reader.line_num > start
                and any("\n" in cell and delimiter in cell for cell in cells)
                and text.count('"') % 2
            ):
                raise csv.Error("a quotation mark is never closed")
            yield start, [from_defused(cell.strip()) for cell in cells]
            start = reader.line_num + 1
    except csv.Error as error:
        raise TmatuiError(f"{path}, line {start}: not a table: {error}") from None


def _tidiness(text: str, delimiter: str) -> int:
    """How many more cells come out whole than with another delimiter left inside them."""
    lines = islice(filter(str.strip, text[:100_000].splitlines()), 200)
    rows = csv.reader((re.sub(r'"[^"]*"', "quoted", line).replace('"', "") for line in lines), delimiter=delimiter)
    cells = [cell.strip(" ") for row in rows for cell in row if cell.strip(" ")]
    return sum(-1 if re.search(r"[\t;]|,(?! )", cell) and _parse_number(cell, ",") is None else 1 for cell in cells)


def _sheet(source: str, title: str, rows: Iterable[tuple[int, Sequence[str]]], delimiter: str) -> Sheet:
    lines, extent = [], (0, 0)
    for number, row in rows:
        if row:
            extent = number, max(extent[1], len(row))
        cells = [from_printable(cell.strip()) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            lines.append(Line(number, tuple(cells), len(row)))
    return Sheet(source, title, lines, extent, delimiter)


def _parse_number(text: str, mark: str) -> float | None:
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-").removesuffix("%").rstrip()
    if not _NUMBERS[mark].fullmatch(text):
        return None
    try:
        value = float(re.sub(rf"[^\d{mark}eE+-]", "", text).replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None
