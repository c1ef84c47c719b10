"""The XML of ImageJ's Cell Counter. Its markers are in pixels even on a calibrated image."""

from pathlib import Path
from xml.etree.ElementTree import Element

from tmatui.exchange.found import Found, Point
from tmatui.exchange.source import xml_number, xml_text


def read_cell_counter(path: Path, root: Element) -> Found | None:
    if root.tag != "CellCounter_Marker_File":
        return None
    found = Found()
    image = xml_text(root, "Image_Properties/Image_Filename").removeprefix("Counter Window - ")
    for counter in root.iterfind("Marker_Data/Marker_Type"):
        number = xml_text(counter, "Type")
        names = (xml_text(counter, "Name") or f"Type {number}", f"Type {number}", number)
        for index, marker in enumerate(counter.iterfind("Marker"), start=1):
            where = f"{path}, marker {index} of {names[0]}"
            x, y = (xml_number(marker.findtext(f"Marker{axis}"), where) for axis in "XY")
            found.points.append(Point(where=where, names=names, image=image, x=x, y=y))
    return found
