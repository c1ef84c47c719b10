"""A study's records in memory, and the edits that change them."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, fields
from typing import Any, Self

from tmatui.store.records import TABLES, Area, Label, Record

_TABLE_OF = {kind: table for table, kind in TABLES.items()}


@dataclass(frozen=True, slots=True)
class Edit:
    """One human decision: the records that it took away, and those that it put in."""

    description: str
    reader: str
    """Who alone may undo it. Empty for an import, which anyone may."""
    time: float
    before: tuple[Record, ...]
    after: tuple[Record, ...]

    def to_json(self) -> str:
        sides = {"before": self.before, "after": self.after}
        records = {side: [_as_object(record) for record in records] for side, records in sides.items()}
        return to_json({"description": self.description, "reader": self.reader, "time": self.time, **records})

    @classmethod
    def from_json(cls, text: str) -> Self:
        edit = json.loads(text)
        before, after = (tuple(map(_as_record, edit[side])) for side in ("before", "after"))
        return cls(edit["description"], edit["reader"], edit["time"], before, after)


class Contents:
    """The records in force, with the edits that can be undone and redone, each as JSON."""

    def __init__(self, records: Iterable[Record] = (), done: Iterable[str] = (), undone: Iterable[str] = ()) -> None:
        self.tables: dict[type[Record], dict[Hashable, Record]] = {kind: {} for kind in _TABLE_OF}
        self.marks: defaultdict[str, dict[Hashable, Label | Area]] = defaultdict(dict)
        """The labels and areas of each file."""
        self.file_revisions: dict[str, int] = {}
        """Changes with the marks of that file."""
        self.layout_revision = 0
        """Changes with any record that is not a mark."""
        self.revision = 0
        self.done, self.undone = list(done), list(undone)
        self._swap((), records)

    def apply(self, action: str, text: str = "") -> Edit:
        """Carry out one line of the journal: "edit", "fact" (an edit with no undo), "undo" or "redo"."""
        if action == "undo":
            self.undone.append(self.done.pop())
            edit = Edit.from_json(self.undone[-1])
            self._swap(edit.after, edit.before)
            return edit
        if action == "redo":
            text = self.undone.pop()
        elif action == "edit":
            self.undone.clear()
        if action != "fact":
            self.done.append(text)
        edit = Edit.from_json(text)
        self._swap(edit.before, edit.after)
        return edit

    def _swap(self, old: Iterable[Record], new: Iterable[Record]) -> None:
        self.revision += 1
        # A record that is replaced keeps its place, and so an image its row in the tables.
        changes: dict[tuple[type[Record], Hashable], tuple[Record, bool]] = {}
        for records, kept in ((old, False), (new, True)):
            changes.update({(type(record), record.key): (record, kept) for record in records})
        for (kind, key), (record, kept) in changes.items():
            tables: list[dict[Hashable, Any]] = [self.tables[kind]]
            if isinstance(record, Label | Area):
                tables.append(self.marks[record.file])
                self.file_revisions[record.file] = self.revision
            else:
                self.layout_revision = self.revision
            for table in tables:
                if kept:
                    table[key] = record
                else:
                    table.pop(key, None)


def to_json(value: object) -> str:
    # NumPy's scalars have `item`.
    return json.dumps(value, separators=(",", ":"), allow_nan=False, default=lambda scalar: scalar.item())


def as_tuples(value: Any) -> Any:
    """JSON's lists as the tuples that frozen records hold."""
    return tuple(map(as_tuples, value)) if isinstance(value, list) else value


def _as_object(record: Record) -> dict[str, object]:
    return {"table": _TABLE_OF[type(record)]} | {field.name: getattr(record, field.name) for field in fields(record)}


def _as_record(values: dict[str, Any]) -> Record:
    return TABLES[values.pop("table")](**{name: as_tuples(value) for name, value in values.items()})
