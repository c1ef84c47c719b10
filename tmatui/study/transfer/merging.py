"""Comparing what an import brings with what the study holds."""

import time
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tmatui.errors import TmatuiError
from tmatui.store.records import SETTLED, Area, Image, Label, Record
from tmatui.study.areas import touches
from tmatui.study.marks import points_of
from tmatui.study.study import Study
from tmatui.study.transfer.incoming import UNDATED

TAKEN, KNOWN, NOT_TAKEN = "taken", "already there", "not taken"
_REPLACING = ", in place of earlier ones"


@dataclass
class Merge:
    """The edit that a run of files adds up to."""

    study: Study
    put: dict[tuple[type, Hashable], Record] = field(default_factory=dict)
    remove: dict[Hashable, Label] = field(default_factory=dict)
    taken: defaultdict[str, list[Label | Area]] = field(default_factory=lambda: defaultdict(list))
    """The marks put so far on each file, some of which may have been replaced again."""
    case_sources: dict[str, Path] = field(default_factory=dict)
    """The file that gave each image its case."""
    now: float = field(default_factory=time.time)

    def add(
        self, path: Path, marks: Sequence[Label | Area], details: dict[str, dict[str, Any]]
    ) -> Counter[tuple[str, str, str]]:
        """Takes one file. Counts by outcome, kind of record and reader."""
        tally: Counter[tuple[str, str, str]] = Counter()
        unique = {mark.key: mark for mark in reversed(marks)}
        tally[NOT_TAKEN, "repeated points", ""] += len(marks) - len(unique)
        earlier = dict(self._earlier_labels([mark for mark in unique.values() if isinstance(mark, Label)]))
        for mark in (unique.pop(mark.key) for mark in marks if mark.key in unique):
            old = self._current(mark) or earlier.get(mark.key)
            what = f"{mark.kind} areas" if isinstance(mark, Area) else f"{mark.label} labels"
            tally[*self._add_mark(mark, old, what), mark.reader] += 1
        for name, values in details.items():
            tally[*self._add_details(path, name, values), ""] += 1
        return +tally

    def signed_off(self) -> list[str]:
        """The images that get new marks, but whose scores are frozen."""
        layout = self.study.layout()
        return [
            image.name
            for image in map(layout.image, layout.sign_offs)
            if any(
                touches(mark, image) if isinstance(mark, Area) else self.study.marks.owner(mark) == image.name
                for mark in self.taken[image.file]
            )
        ]

    def _add_details(self, path: Path, name: str, values: dict[str, Any]) -> tuple[str, str]:
        old = self._current(self.study.layout().images[name])
        image = self.put[Image, name] = replace(old, **values)
        first = self.case_sources.setdefault(name, path) if values.get("case") else path
        if first != path and image.case != old.case:
            raise TmatuiError(
                f"{path}: gives {name} the case {image.case!r}, but {first} gives it {old.case!r}. "
                "Name each map after its slide, or import them one by one with --image"
            )
        what = _kind_of_details(image, values) + f" on {image.file}" * (image.circle is not None)
        return KNOWN if image == old else TAKEN, what + _REPLACING * (old.case not in ("", image.case))

    def _add_mark(self, mark: Label | Area, old: Label | Area | None, what: str) -> tuple[str, str]:
        if old and _meaning(old) == _meaning(mark) and (isinstance(old, Area) or not _is_later(mark, old)):
            return KNOWN, what
        gone = self._withdrawn.get(_meaning(mark))
        if (gone and not _is_later(mark, gone)) or (old and mark.time != UNDATED and _is_later(old, mark)):
            return NOT_TAKEN, "marks that were changed or removed since"
        if isinstance(old, Label):
            self.put.pop((Label, old.key), None)
            self.remove[old.key] = old
            what += _REPLACING
        mark = self.put[type(mark), mark.key] = replace(mark, time=self.now) if mark.time == UNDATED else mark
        self.taken[mark.file].append(mark)
        return TAKEN, what

    @cached_property
    def _withdrawn(self) -> dict[Hashable, Label | Area]:
        return {_meaning(old): old for old in self.study.store.withdrawn() if isinstance(old, Label | Area)}

    def _current(self, record: Record) -> Any:
        kind = type(record)
        stored = None if record.key in self.remove else self.study.store.contents.tables[kind].get(record.key)
        return self.put.get((kind, record.key)) or stored

    def _earlier_labels(self, labels: Sequence[Label]) -> Iterator[tuple[Hashable, Label]]:
        """For each label, the same reader's earlier one a few pixels off, which would count one nucleus twice."""
        layout, keys = self.study.layout(), {label.key for label in labels}
        readings = defaultdict(list)
        for label in labels:
            if not self._current(label):
                readings[_reading(label)].append(label)
        for reading, new in readings.items():
            file = new[0].file
            marks = [mark for mark in (*self.study.store.marks(file), *self.taken[file]) if self._current(mark) is mark]
            old = [one for one in marks if isinstance(one, Label) and _reading(one) == reading]
            if old := [one for one in old if one.key not in keys]:
                from tmatui.scoring.matching import match_points

                reach_px = layout.batches[layout.files[file].batch].radius_px / 2
                pairs = match_points(points_of(new), points_of(old), reach_px)
                yield from ((new[first].key, old[second]) for first, second in zip(*pairs, strict=True))


def _meaning(mark: Label | Area) -> Hashable:
    return mark.key if isinstance(mark, Area) else (mark.key, mark.label, mark.stained)


def _is_later(mark: Label | Area, other: Label | Area) -> bool:
    return round(mark.time - other.time, 3) > 0  # a table holds a time to the microsecond


def _reading(label: Label) -> tuple[str, str, str, bool]:
    """A settlement stands beside its reader's own label, and neither takes the other's place."""
    return label.file, label.task, label.reader, label.source == SETTLED


def _kind_of_details(image: Image, values: dict[str, Any]) -> str:
    if "case" not in values:
        return "percentages by eye"
    if image.case:
        return "control cores" if image.control else "cores with a case"
    return "cores with tissue but no case" if image.present else "empty positions"
