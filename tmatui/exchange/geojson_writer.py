"""Labels, areas, cores and nucleus outlines as GeoJSON features that QuPath loads.

One bad feature makes QuPath refuse the whole file, so every polygon is made valid and every class has a colour.
"""

import io
import json
from collections.abc import Iterable, Iterator

import numpy as np
import shapely

from tmatui.arrays import Array
from tmatui.store.records import Area, Image, Label

_QUPATH_NAMES = {"malignant": "Tumor", "include": "Region*", "exclude": "Ignore*"}
_COLOURS = {
    "malignant": (200, 0, 0),
    "benign": (0, 158, 115),
    "nucleus": (230, 159, 0),
    "include": (0, 0, 180),
    "connective": (86, 180, 233),
    "cytoplasmic": (230, 159, 0),
    "nuclear": (200, 0, 0),
}
_GREY = (180, 180, 180)
_OUTLINE_TOLERANCE_PX = 0.25


def collection(features: Iterable[str]) -> bytes:
    data = io.BytesIO()  # a slide's outlines take hundreds of megabytes, which are held only once
    data.write(b'{"type":"FeatureCollection","features":[')
    for count, feature in enumerate(features):
        data.write(f"{',' if count else ''}\n{feature}".encode())
    data.write(b"\n]}\n")
    return data.getvalue()


def label_feature(label: Label) -> str:
    properties = _annotation(label, label.label, label.stained, task=label.task, source=label.source)
    return _feature(_json({"type": "Point", "coordinates": [label.x, label.y]}), properties)


def area_feature(area: Area) -> str:
    properties = _annotation(area, area.kind, None)
    closed = [[*ring, ring[0]] for ring in area.rings]
    shape = shapely.Polygon(closed[0], closed[1:])
    if shape.is_valid:
        return _feature(_json({"type": "Polygon", "coordinates": closed}), properties)
    return _feature(_json(_valid(shape).__geo_interface__), properties | {"drawnRings": closed})


def core_feature(core: Image) -> str:
    assert core.circle is not None
    x, y, radius = core.circle
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    ring = np.c_[x + radius * np.cos(angles), y + radius * np.sin(angles)].round(2).tolist()
    case = {"Case ID": core.case, "control": _json(core.control)} if core.case else {}
    properties = {
        "objectType": "tmaCore",
        "name": core.name.rpartition("/")[2],
        "isMissing": not core.present or bool(core.excluded),
        "metadata": {"file": core.file, **case},
    }
    return _feature(_json({"type": "Polygon", "coordinates": [[*ring, ring[0]]], "isEllipse": True}), properties)


def nucleus_features(file: str, outlines: Array, labels: Array, grades: Array, dab: Array) -> Iterator[str]:
    """Detections, from (n, k, 2) outlines and each nucleus's class, grade (-1 for none) and DAB optical density."""
    shapes = shapely.simplify(shapely.polygons(outlines.astype(np.float64).round(2)), _OUTLINE_TOLERANCE_PX)
    for shape, label, grade, density in zip(shapes, labels.tolist(), grades.tolist(), dab.tolist(), strict=True):
        properties = {
            "objectType": "detection",
            "classification": _classification(label, None if grade < 0 else grade > 0),
            "measurements": {} if grade < 0 else {"DAB OD": round(density, 3), "Grade": grade},
            "metadata": {"file": file},
        }
        yield _feature(shapely.to_geojson(shape if shape.is_valid else _valid(shape)), properties)


def _annotation(mark: Label | Area, name: str, stained: bool | None, **metadata: str) -> dict[str, object]:
    return {
        "objectType": "annotation",
        "classification": _classification(name, stained),
        "metadata": {"file": mark.file, "reader": mark.reader, "labelled_at": repr(float(mark.time)), **metadata},
    }


def _classification(name: str, stained: bool | None) -> dict[str, object]:
    colour = _COLOURS.get(name, _GREY)
    known_as = _QUPATH_NAMES.get(name, name.capitalize())
    if stained is None:
        return {"name": known_as, "color": colour}
    paler = tuple((value + 255) // 2 for value in colour)
    return {"names": [known_as, "Positive" if stained else "Negative"], "color": colour if stained else paler}


def _valid(shape: shapely.Polygon) -> shapely.Geometry:
    """The same surface without crossings; a thin strip where the shape has no surface."""
    parts = shapely.get_parts(shapely.get_parts(shapely.make_valid(shape)))
    surfaces = [part for part in parts if isinstance(part, shapely.Polygon)]
    return shapely.union_all(surfaces) if surfaces else shape.convex_hull.buffer(0.5)


def _feature(geometry: str, properties: object) -> str:
    return f'{{"type":"Feature","geometry":{geometry},"properties":{_json(properties)}}}'


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
