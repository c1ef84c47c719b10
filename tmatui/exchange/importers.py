"""The table of importers. Each returns what it finds, or None for a file that is not of its kind."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from tmatui.errors import TmatuiError
from tmatui.exchange.case_tables import read_case_grid, read_case_list
from tmatui.exchange.cell_counter import read_cell_counter
from tmatui.exchange.found import Found
from tmatui.exchange.geojson_reader import read_geojson, read_json
from tmatui.exchange.point_tables import read_imagej_results, read_plain_points, read_tmarker_csv
from tmatui.exchange.source import read_xml
from tmatui.exchange.table_reader import Sheet, read_sheets
from tmatui.exchange.tmarker_xml import read_tmarker_xml

DocumentImporters = dict[str, Callable[[Path, Any], Found | None]]

JSON_IMPORTERS: DocumentImporters = {"GeoJSON": read_geojson}
XML_IMPORTERS: DocumentImporters = {"TMARKER XML": read_tmarker_xml, "Cell Counter XML": read_cell_counter}
TABLE_IMPORTERS: dict[str, Callable[[Sheet], Found | None]] = {
    "TMARKER CSV": read_tmarker_csv,
    "ImageJ Results": read_imagej_results,
    "point table": read_plain_points,
    "list of cases": read_case_list,
}
"""In the order in which they are tried."""
TMA_MAP = "TMA map"
"""What a table is taken for when it has none of the others' headings."""

_DOCUMENTS: dict[str, tuple[Callable[[Path], object], DocumentImporters]] = {
    ".geojson": (read_json, JSON_IMPORTERS),
    ".json": (read_json, JSON_IMPORTERS),
    ".xml": (read_xml, XML_IMPORTERS),
}
_TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".qpmap", ".xlsx", ".xlsm")
_ADVICE = {
    ".tma": "it is TMARKER's classifier and holds no labels: save the session as XML",
    ".qpdata": "export the objects from QuPath as GeoJSON",
    ".xls": "save it as xlsx or CSV",
    ".ods": "save it as xlsx or CSV",
}


def read_file(path: Path) -> list[tuple[str, Found]]:
    """The format and contents of a file; for a workbook, of each sheet that holds something to import."""
    ending = path.suffix.lower()
    if ending in _TABLE_ENDINGS:
        sheets = read_sheets(path)
        tables = [table for sheet in sheets if (table := _first(TABLE_IMPORTERS, sheet))]
        return tables or [(TMA_MAP, read_case_grid(sheet)) for sheet in sheets]
    if ending not in _DOCUMENTS:
        advice = _ADVICE.get(ending, f"import takes a study, or {', '.join([*_DOCUMENTS, *_TABLE_ENDINGS])}")
        raise TmatuiError(f"{path}: cannot be imported; {advice}")
    parse, importers = _DOCUMENTS[ending]
    document = _first(importers, path, parse(path))
    if document is None:
        raise TmatuiError(f"{path}: not {' or '.join(importers)}")
    return [document]


def _first(importers: dict[str, Callable[..., Found | None]], *arguments: object) -> tuple[str, Found] | None:
    return next(((name, found) for name, read in importers.items() if (found := read(*arguments))), None)
