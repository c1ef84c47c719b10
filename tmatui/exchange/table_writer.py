"""Rows to CSV, JSON and xlsx. A missing value (None, NaN or an absent key) is empty or null."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from tmatui.exchange.cell_text import defused, printable

Rows: TypeAlias = Iterable[Mapping[str, object]]

XLSX_MAX_ROWS = 1_048_575
"""Below the header. A longer table runs on in a further sheet."""


def csv_text(rows: Rows, columns: Sequence[str]) -> str:
    """Truth values become 1 and 0, and a list is joined by semicolons."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_csv_cell, columns))
    writer.writerows([_csv_cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def json_text(rows: Rows, columns: Sequence[str]) -> str:
    """An array with an object for each row. Empty text is a missing value."""
    objects = [
        {column: None if row.get(column) == "" else _plain(row.get(column)) for column in columns} for row in rows
    ]
    return json.dumps(objects, indent=2) + "\n"


def xlsx_bytes(sheets: Mapping[str, tuple[Rows, Sequence[str]]]) -> bytes:
    """A workbook with a sheet for each title's rows and columns."""
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    for title, (rows, columns) in sheets.items():
        sheet = _headed_sheet(book, title, columns)
        for count, row in enumerate(rows):
            if count and count % XLSX_MAX_ROWS == 0:
                sheet = _headed_sheet(book, f"{title} {count // XLSX_MAX_ROWS + 1}", columns)
            sheet.append([_xlsx_cell(sheet, row.get(column)) for column in columns])
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def _plain(value: object) -> object:
    if isinstance(value, np.floating):
        value = float(str(value))  # the shortest decimal that the value's own precision allows
    elif isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _flat(value: object) -> object:
    value = _plain(value)
    if isinstance(value, list | tuple):
        value = "; ".join(map(str, value))
    if isinstance(value, str):
        return printable(value)
    return int(value) if isinstance(value, bool) else value


def _csv_cell(value: object) -> object:
    value = _flat(value)
    return defused(value) if isinstance(value, str) else value


def _xlsx_cell(sheet: Any, value: object) -> object:
    from openpyxl.cell import WriteOnlyCell

    value = _flat(value)
    if not isinstance(value, str) or not value:
        return None if value == "" else value
    # Excel reads _x0010_, as in tile_x0010_y0020.png, as an escaped character.
    cell = WriteOnlyCell(sheet, re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", value))
    cell.data_type = "s"
    if defused(value) != value:
        cell.quotePrefix = True  # stays text when the cell is edited
    return cell


def _headed_sheet(book: Any, title: str, columns: Sequence[str]) -> Any:
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    sheet = book.create_sheet(title)
    sheet.freeze_panes = "B2"
    headings: list[Any] = [_xlsx_cell(sheet, column) for column in columns]
    for number, heading in enumerate(headings, start=1):
        heading.font = Font(bold=True)
        sheet.column_dimensions[get_column_letter(number)].width = 28 if number == 1 else len(heading.value) + 5
    sheet.append(headings)
    return sheet
