"""QuPath's GeoJSON, from version 0.2 on, and our own."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

from tmatui.errors import TmatuiError
from tmatui.exchange.found import DETECTIONS, Found, ImageFacts, Point, Region
from tmatui.exchange.source import read_text
from tmatui.store.records import Ring

Json: TypeAlias = dict[str, Any]

_DETECTION_TYPES = {"detection", "cell", "tile", "PathDetectionObject", "PathCellObject", "PathTileObject"}
_CORE_TYPES = {"tmaCore", "tma_core", "TMACoreObject"}
_DETECTION: Json = {"type": "Feature"}
"""Stands for every detection while the file is parsed, so that a million outlines take no memory."""


def read_json(path: Path) -> object:
    try:
        return json.loads(read_text(path), object_hook=_forget_detection)
    except RecursionError:
        raise TmatuiError(f"{path}: the JSON is nested too deeply") from None
    except ValueError as error:
        raise TmatuiError(f"{path}: the JSON is damaged or cut short: {error}") from None


def read_geojson(path: Path, document: Any) -> Found | None:
    features = document.get("features", [document]) if isinstance(document, dict) else document
    if not isinstance(features, list) or not all(isinstance(item, dict) and "type" in item for item in features):
        return None
    found = Found()
    for number, feature in enumerate(features, start=1):
        where = f"{path}, feature {number}"
        try:
            _add_feature(found, feature, where)
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
            raise TmatuiError(f"{where}: not valid GeoJSON ({type(error).__name__}: {error})") from None
    return found


def _forget_detection(value: Json) -> Json:
    if value.get("type") == "Feature" and ("nucleusGeometry" in value or _object_type(value) in _DETECTION_TYPES):
        return _DETECTION
    return value


def _object_type(feature: Json) -> str:
    properties = feature.get("properties")
    stated = properties if isinstance(properties, dict) else {}
    return str(stated.get("objectType") or stated.get("object_type") or stated.get("type") or feature.get("id"))


def _add_feature(found: Found, feature: Json, where: str) -> None:
    if feature is _DETECTION:
        found.left_out[DETECTIONS] += 1
        return
    properties = feature.get("properties") or {}
    shapes = list(_shapes(feature["geometry"] if feature["type"] == "Feature" else feature))
    if _object_type(feature) in _CORE_TYPES:
        _add_core(found, properties.get("metadata") or {}, _ring(shapes[0][1][0]), where)
    else:
        _add_annotation(found, properties, shapes, where)
    for child in properties.get("childObjects", ()):
        _add_feature(found, child, where)


def _add_annotation(found: Found, properties: Json, shapes: list[tuple[str, Any]], where: str) -> None:
    metadata = {key: str(value) for key, value in (properties.get("metadata") or {}).items()}
    mark: Json = {
        "where": where,
        "names": (_class_name(properties),),
        "image": metadata.get("file", ""),
        "reader": metadata.get("reader", ""),
        "time": float(metadata["labelled_at"]) if "labelled_at" in metadata else None,
    }
    if "drawnRings" in properties:  # our own area as it was drawn, before it was made valid
        shapes = [("Polygon", properties["drawnRings"])]
    for kind, coordinates in shapes:
        if kind == "Point":
            x, y = _corner(coordinates)
            found.points.append(
                Point(x=x, y=y, task=metadata.get("task", ""), source=metadata.get("source", ""), **mark)
            )
        elif kind == "Polygon" and coordinates:
            found.regions.append(Region(rings=tuple(map(_ring, coordinates)), **mark))
        else:
            found.left_out["lines and other shapes"] += 1


def _add_core(found: Found, metadata: Json, ring: Ring, where: str) -> None:
    case = metadata.get("Case ID") or metadata.get("Unique ID")
    if case is None:
        found.left_out["cores without a case"] += 1
        return
    x, y = ((min(values) + max(values)) / 2 for values in zip(*ring, strict=True))
    control = metadata["control"] == "true" if "control" in metadata else None
    image = str(metadata.get("file", ""))
    found.facts.append(ImageFacts(where=where, image=image, centre=(x, y), case=str(case), control=control))


def _class_name(properties: Json) -> str:
    classification = properties.get("classification") or properties.get("name") or ""
    if isinstance(classification, dict):
        classification = classification.get("names") or classification.get("name") or ""
    return ": ".join(classification) if isinstance(classification, list) else str(classification)


def _shapes(geometry: Json | None) -> Iterator[tuple[str, Any]]:
    """The type and coordinates of each single shape in a geometry."""
    if geometry is None:
        return
    kind = geometry["type"]
    if kind == "GeometryCollection":
        for part in geometry["geometries"]:
            yield from _shapes(part)
    elif kind.startswith("Multi"):
        yield from ((kind.removeprefix("Multi"), part) for part in geometry["coordinates"])
    else:
        yield kind, geometry["coordinates"]


def _corner(coordinates: Any) -> tuple[float, float]:
    if not isinstance(coordinates, list):
        raise TypeError("a position is not a list of numbers")
    return float(coordinates[0]), float(coordinates[1])


def _ring(coordinates: Any) -> Ring:
    ring = tuple(map(_corner, coordinates))
    if len(ring) < 3:
        raise ValueError("a ring has fewer than three corners")
    return ring[:-1] if ring[0] == ring[-1] and len(ring) > 3 else ring
