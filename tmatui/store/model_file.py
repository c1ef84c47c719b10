"""A model file: the examples and settings that a model is fitted from, and no fitted object."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tmatui.arrays import Array
from tmatui.errors import TmatuiError
from tmatui.imaging.segments import Segments
from tmatui.learning.model import Examples
from tmatui.store import hdf5
from tmatui.store.contents import as_tuples, to_json
from tmatui.store.files import replace_file

FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class SavedModel:
    settings: Mapping[str, Any]
    examples: Mapping[str, Examples]
    """For each task that has labels."""
    versions: Mapping[str, str]
    """For each of those tasks, the version of the method that computed the features."""
    radius_px: float
    mpp: float | None


def write_model(path: Path, model: SavedModel) -> None:
    """Replaces an earlier model, and no other file."""
    if path.exists() and path.stat().st_size:
        try:
            read_model(path)
        except TmatuiError:
            raise TmatuiError(f"{path}: is something else than a model, and is never overwritten") from None
    arrays: dict[str, Array] = {}
    for task, examples in model.examples.items():
        columns = {"labels": examples.labels.astype(object), "stained": examples.stained, "images": examples.images}
        arrays |= {f"{task}/{name}": column for name, column in (examples.segments.columns() | columns).items()}
    attributes = {name: to_json(getattr(model, name)) for name in ("settings", "versions", "radius_px", "mpp")}
    replace_file(path, hdf5.encode("model", FORMAT_VERSION, attributes, arrays))


def read_model(path: Path) -> SavedModel:
    attributes, arrays = hdf5.decode(path, "model", FORMAT_VERSION)
    try:
        settings, versions, radius_px, mpp = (
            json.loads(attributes[name]) for name in ("settings", "versions", "radius_px", "mpp")
        )
        examples = {task: _examples(task, arrays) for task in versions}
        settings = {name: as_tuples(value) for name, value in settings.items()}
        return SavedModel(settings, examples, versions, float(radius_px), mpp)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise hdf5.damaged(path, "model", error) from error


def _examples(task: str, arrays: Mapping[str, Array]) -> Examples:
    columns = {name.removeprefix(f"{task}/"): array for name, array in arrays.items() if name.startswith(f"{task}/")}
    if len({len(column) for column in columns.values()}) != 1:
        raise ValueError(f"the columns of {task} differ in length")
    labels, stained, images = (columns.pop(name) for name in ("labels", "stained", "images"))
    return Examples(Segments(**columns), labels.astype(np.str_), stained, images)
