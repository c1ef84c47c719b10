"""The layout of a study file: a group for each table, and in it a dataset for each column."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tmatui.arrays import Array
from tmatui.store import hdf5
from tmatui.store.contents import Contents, as_tuples, to_json
from tmatui.store.journal import Position
from tmatui.store.records import TABLES, Record

FORMAT_VERSION = 1


class _Column(NamedTuple):
    dtype: type
    write: Callable[[Any], object]
    read: Callable[[Any], object]


_COLUMNS: dict[object, _Column] = {
    str: _Column(object, str, str),
    int: _Column(np.int64, int, int),
    float: _Column(np.float64, float, float),
    bool: _Column(np.int8, int, bool),
    bool | None: _Column(np.int8, lambda flag: -1 if flag is None else flag, lambda n: None if n < 0 else bool(n)),
    float | None: _Column(np.float64, lambda x: math.nan if x is None else x, lambda x: None if math.isnan(x) else x),
}
_JSON = _Column(object, to_json, lambda text: as_tuples(json.loads(text)))


def unstorable(record: Record) -> str | None:
    """The name of a field that would not come back from the file as it is."""
    for field in fields(record):
        value, column = getattr(record, field.name), _COLUMNS.get(field.type)
        try:
            if column and column.read(column.write(value)) != value:
                return field.name
        except (TypeError, ValueError):
            return field.name
    return None


def encode_study(
    tables: Mapping[type[Record], Sequence[Record]], done: Sequence[str], undone: Sequence[str], position: Position
) -> bytes:
    arrays = {"history/done": _as_bytes(done), "history/undone": _as_bytes(undone)}
    for table, kind in TABLES.items():
        for field in fields(kind):
            column = _COLUMNS.get(field.type, _JSON)
            values = [column.write(getattr(record, field.name)) for record in tables[kind]]
            arrays[f"{table}/{field.name}"] = np.array(values, dtype=column.dtype)
    return hdf5.encode("study", FORMAT_VERSION, position._asdict(), arrays)


def read_study(path: Path) -> tuple[Contents, Position]:
    attributes, arrays = hdf5.decode(path, "study", FORMAT_VERSION)
    records: list[Record] = []
    try:
        for table, kind in TABLES.items():
            columns: list[Any] = [
                map(_COLUMNS.get(field.type, _JSON).read, arrays[f"{table}/{field.name}"].tolist())
                for field in fields(kind)
            ]
            records += [kind(*values) for values in zip(*columns, strict=True)]
        done, undone = (arrays[f"history/{side}"].tobytes().decode().splitlines() for side in ("done", "undone"))
        return Contents(records, done, undone), Position(int(attributes["sequence"]), int(attributes["crc"]))
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise hdf5.damaged(path, "study", error) from error


def _as_bytes(lines: Sequence[str]) -> Array:
    return np.frombuffer("\n".join(lines).encode(), np.uint8)
