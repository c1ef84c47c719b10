"""TMARKER's XML: nuclei and areas of one or more spots."""

from pathlib import Path
from xml.etree.ElementTree import Element

from tmatui.errors import TmatuiError
from tmatui.exchange.found import DETECTIONS, Found, Point, Region
from tmatui.exchange.source import xml_number, xml_text

_CLASSES = {"-1": "unknown", "0": "benign", "1": "malignant", "2": "background"}
_STAINED = {"": None, "0": False, "1": True, "2": True, "3": True}
_AREAS = {"includingAreas": "include", "excludingAreas": "exclude"}


def tmarker_names(label: str) -> tuple[str, ...]:
    """A class's name and its number, from either, so that the user can remap by either."""
    return next(((name, number) for number, name in _CLASSES.items() if label.lower() in (name, number)), (label,))


def read_tmarker_xml(path: Path, root: Element) -> Found | None:
    if root.tag not in {"list", "object-stream"}:
        return None
    found = Found()
    for spot in root.iterfind("TMAspot"):
        image = xml_text(spot, "original__filename")
        for number, point in enumerate(spot.iterfind("nuclei/TMApoint"), start=1):
            _add_point(found, point, image, f"{path}, point {number} of {image}")
        for tag, kind in _AREAS.items():
            for number, area in enumerate(spot.iterfind(f"{tag}/*"), start=1):
                _add_area(found, area, image, kind, f"{path}, area {number} of {image}")
    return found


def _add_point(found: Found, point: Element, image: str, where: str) -> None:
    reader, staining = xml_text(point, "goldStandard"), xml_text(point, "staining")
    if "reference" in point.attrib:
        found.left_out["repeated points"] += 1
    elif not reader.removeprefix("-").isdecimal() or staining not in _STAINED:
        raise TmatuiError(f"{where}: goldStandard {reader!r} or staining {staining!r} is not what TMARKER writes")
    elif reader == "0":
        found.left_out[DETECTIONS] += 1
    else:
        x, y = (xml_number(point.findtext(axis), where) for axis in "xy")
        names = tmarker_names(xml_text(point, "label"))
        found.points.append(
            Point(
                where=where, names=names, image=image, reader=f"reader {reader}", x=x, y=y, stained=_STAINED[staining]
            )
        )


def _add_area(found: Found, area: Element, image: str, kind: str, where: str) -> None:
    xs, ys = ([xml_number(value.text, where) for value in area.iterfind(f".//{axis}points/int")] for axis in "xy")
    count = xml_number(area.findtext(".//npoints", "0"), where)  # Java's arrays have spare room at the end
    ring = tuple(corner for index, corner in enumerate(zip(xs, ys, strict=False)) if index < count)
    if len(ring) < 3:
        found.left_out["areas that are not polygons"] += 1
    else:
        found.regions.append(Region(where=where, names=(kind,), image=image, rings=(ring,)))
