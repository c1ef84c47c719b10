"""Tables with a row for each point: plain ones, QuPath's, ImageJ's Results and TMARKER's."""

import datetime
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from tmatui.exchange.case_tables import CASE_COLUMNS
from tmatui.exchange.found import DETECTIONS, Found, Point
from tmatui.exchange.table_reader import MISSING, Line, Sheet, Table, folded
from tmatui.exchange.tmarker_xml import tmarker_names

_XY = {axis: [axis, f"{axis} px", f"{axis} pixels", f"{axis} um", f"{axis} microns"] for axis in "xy"}
_PLAIN = _XY | {
    "label": ["label", "class", "classification", "type", "name"],
    "name": ["name"],
    "stained": ["stained", "staining", "positive"],
    "image": ["file", "image", "image name", "file name", "filename", "slide"],
    "reader": ["reader", "annotator", "observer"],
    "task": ["task"],
    "time": ["time utc"],
    "source": ["source", "object type"],
    "core": CASE_COLUMNS["core"],
    "of a core": [*CASE_COLUMNS["case"], "present"],
}
_IMAGEJ = _XY | {"label": ["counter"], "image": ["label"], "area": ["area"]}
_TMARKER = {
    "x": ["nucleus x"],
    "y": ["nucleus y"],
    "label": ["nucleus label"],
    "stained": ["nucleus staining"],
    "manual": ["nucleus manuallydrawn", "nucleus manually drawn"],
    "image": ["name"],
}
_PROGRAMS = {"model", "computer", "detection", "cell", "tile"}


def read_plain_points(sheet: Sheet) -> Found | None:
    """`x` and `y`, with any of `label`, `stained`, `image` and `reader`. QuPath's points file is one such."""
    table = sheet.table(_PLAIN, required=["x", "y"])
    # A grid of cores, as `tmatui dearray` prints it, has x and y too.
    if table is None or ("core" in table and "of a core" in table and "label" not in table):
        return None
    units = {table.heading(axis)[2:] for axis in "xy"}
    if len(units) > 1:
        raise sheet.error(table.header, "x and y have different units")
    found = Found(units={"": "", "px": "px", "pixels": "px"}.get(units.pop(), "um"))
    columns = map(table.texts, ("name", "reader", "task", "time", "source"))
    for line, point, name, reader, task, time, source in zip(table.lines, _points(table), *columns, strict=True):
        if source.lower() in _PROGRAMS:
            found.left_out[DETECTIONS] += 1
        else:
            names = point.names if point.names[0] else (name,)
            seconds, reader = _seconds(table, line, time), unicodedata.normalize("NFC", reader)
            found.points.append(replace(point, names=names, reader=reader, task=task, time=seconds, source=source))
    return found


def read_imagej_results(sheet: Sheet) -> Found | None:
    """What Measure writes for a multi-point selection. Its header does not say whether it is in pixels."""
    table = sheet.table(_IMAGEJ, required=["x", "y"])
    if table is None:
        return None
    headings = set(map(folded, table.header.cells))
    numbered = not table.header.cells[0] and table.header.cells[table.places["x"]] == "X" and len(headings) == 3
    if not (numbered or "counter" in headings or {"mean", "min", "max"} <= headings):
        return None
    found = Found(units=None)
    areas = table.numbers("x", "y", "area")[2]
    for point, area in zip(_points(table), areas, strict=True):
        if area:
            found.left_out["measured shapes, which are not points"] += 1
        else:
            names = (*point.names, f"counter {point.names[0]}")
            found.points.append(replace(point, names=names, image=point.image.partition(":")[0]))
    return found


def read_tmarker_csv(sheet: Sheet) -> Found | None:
    table = sheet.table(_TMARKER, required=["x", "y", "label", "manual"])
    if table is None:
        return None
    found, image = Found(), ""
    # An image without nuclei has a row all the same.
    table = replace(table, lines=[line for line, x in zip(table.lines, table.texts("x"), strict=True) if x])
    for point, manual in zip(_points(table), table.truths("manual"), strict=True):
        image = point.image or image  # only an image's first row names it
        if manual:
            found.points.append(replace(point, names=tmarker_names(point.names[0]), image=image))
        else:
            found.left_out[DETECTIONS] += 1
    return found


def _points(table: Table) -> Iterator[Point]:
    xs, ys = table.numbers("x", "y")
    rows = zip(table.lines, xs, ys, table.texts("label"), table.truths("stained"), table.texts("image"), strict=True)
    for line, x, y, name, stained, image in rows:
        if x is None or y is None:
            raise table.sheet.error(line, f"{'x' if x is None else 'y'} is missing: complete or delete the line")
        names = ("" if name.lower() in MISSING else name,)
        yield Point(where=table.sheet.where(line), names=names, image=image, x=x, y=y, stained=stained)


def _seconds(table: Table, line: Line, text: str) -> float | None:
    try:
        return datetime.datetime.fromisoformat(text).replace(tzinfo=datetime.UTC).timestamp() if text else None
    except ValueError:
        raise table.sheet.error(line, f"the time {text!r} is not written as 2025-05-03 14:30:00") from None
