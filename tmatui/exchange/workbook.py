"""The cells of an xlsx file as the text that a spreadsheet shows. Only the table reader calls this."""

import datetime
import io
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from tmatui.errors import TmatuiError
from tmatui.exchange.source import MAX_BYTES
from tmatui.exchange.table_writer import XLSX_MAX_ROWS

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')


def worksheets(path: Path, data: bytes, max_cells: int) -> list[tuple[str, list[list[str]]]]:
    """The title and rows of each visible worksheet. A formula gives its last result."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings(action="ignore"):
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise TmatuiError(f"{path}: unpacks to more than {MAX_BYTES // 10**6} MB")
            book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            sheets = []
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    rows = _rows(path, sheet, max_cells)
                    _fill_merged(rows, _MERGED.findall(archive.read(sheet._worksheet_path)), max_cells)
                    sheets.append((sheet.title, rows))
            return sheets
    except TmatuiError:
        raise
    except Exception as error:  # openpyxl lets through whatever a damaged archive or its XML causes
        raise TmatuiError(f"{path}: not a readable xlsx file ({error})") from None


def _rows(path: Path, sheet: Any, max_cells: int) -> list[list[str]]:
    sheet.reset_dimensions()  # the stated size is often wrong
    rows: list[list[str]] = []
    cells = 0
    for row in sheet.iter_rows():
        cells += len(row)
        if cells > max_cells or len(rows) > XLSX_MAX_ROWS:
            raise TmatuiError(f"{path}: more than {max_cells:,} cells or {XLSX_MAX_ROWS:,} rows; split the table")
        rows.append(list(map(_shown, row)))
    return rows


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime.datetime):
        return value.isoformat(sep=" ").removesuffix(" 00:00:00")
    if isinstance(value, str):
        return str(unescape(value))
    if isinstance(value, int | float) and cell.number_format.endswith("%"):
        return f"{100 * value:.10g}%"
    if isinstance(value, bool) or not isinstance(value, int | float) or value != int(value):
        return str(value)
    digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 1  # 7 in the format 000 is 007
    return f"{int(value):0{digits}d}"


def _fill_merged(rows: list[list[str]], ranges: list[bytes], max_cells: int) -> None:
    """A case that is merged over several cores belongs to each. A title merged over the table stays one cell."""
    width = max(map(len, rows), default=0)
    first_full = next((number for number, row in enumerate(rows, start=1) if sum(map(bool, row)) > 1), 0)
    for merged in ranges:
        left, top, right, bottom = range_boundaries(merged.decode())
        if first_full <= top <= len(rows) and left <= len(rows[top - 1]):
            value, right = rows[top - 1][left - 1], min(right, 2 * width)
            max_cells -= (min(bottom, len(rows)) - top + 1) * right
            if max_cells < 0:
                raise ValueError("too many merged cells")
            for row in rows[top - 1 : bottom]:
                row.extend([""] * (right - len(row)))
                row[left - 1 : right] = [value] * (right - left + 1)
