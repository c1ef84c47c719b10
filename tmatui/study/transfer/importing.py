"""Importing labels, areas and cases: all or nothing, as one edit, and twice the same as once."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tmatui.errors import TmatuiError
from tmatui.exchange.classes import PATCH_CLASSES, POINT_CLASSES, SKIP, Remapping, unknown_classes
from tmatui.exchange.importers import read_file
from tmatui.store.files import file_errors
from tmatui.store.hdf5 import SIGNATURE
from tmatui.store.records import Area, File, Image, Label, Record
from tmatui.store.store import Store
from tmatui.study.labelling import SETTLED
from tmatui.study.layout import Layout
from tmatui.study.marks import points_of
from tmatui.study.settings import require_one_of
from tmatui.study.study import Study
from tmatui.study.transfer.import_cases import add_facts, add_maps, spell_cases_alike
from tmatui.study.transfer.import_marks import add_areas, add_labels
from tmatui.study.transfer.incoming import UNDATED, ImportContext, ImportOptions, Incoming
from tmatui.tasks.task import NUCLEI

log = logging.getLogger(__name__)

TAKEN, KNOWN, NOT_TAKEN = "taken", "already there", "not taken"


@dataclass(frozen=True, slots=True)
class ImportCount:
    file: str
    format: str
    outcome: str
    """One of "taken", "already there" and "not taken"."""
    count: int
    what: str
    reader: str = ""


def import_files(study: Study, paths: Iterable[Path | str], **options: Any) -> list[ImportCount]:
    """Import other programs' files, maps and other studies. `options` are the fields of `ImportOptions`."""
    choices = ImportOptions(**options)
    require_one_of("units", choices.units or "px", ("px", "um"))
    require_one_of("flip", choices.flip or "vertical", ("horizontal", "vertical"))
    require_one_of("rotation", str(choices.rotate), ("0", "90", "180", "270"))
    context = ImportContext(study.layout(), study.sources, choices)
    files = {path: _read(context, path) for path in map(Path, paths)}
    if files and not any(incoming.marks or incoming.details for _, incoming in files.values()):
        path, (_, incoming) = next(iter(files.items()))
        only = ", ".join(f"{count} {what}" for what, count in (+incoming.left_out).items())
        raise TmatuiError(f"{path}: holds no reader's labels, areas or cases" + (f", only {only}" if only else ""))

    with study.store.guard:
        merge = _Merge(study)
        counts = []
        for path, (kind, incoming) in files.items():
            tally = merge.add(_with_readers(incoming.marks, choices.reader, study.reader), incoming.details)
            tally.update({(NOT_TAKEN, what, ""): count for what, count in (+incoming.left_out).items()})
            counts += [ImportCount(str(path), kind, key[0], count, *key[1:]) for key, count in tally.items()]
        what = next(iter(files)).name if len(files) == 1 else f"{len(files)} files"
        # Oldest first, because readers rank in the order of their first labels.
        put = sorted(merge.put.values(), key=lambda record: getattr(record, "time", 0))
        study.commit(f"import {what}", put, merge.remove.values())

    for warning in dict.fromkeys(warning for _, incoming in files.values() for warning in incoming.warnings):
        log.warning("%s", warning)
    for name in context.remapping.unused:
        log.warning("--map: nothing that was imported is called %r", name)
    return counts


def _read(context: ImportContext, path: Path) -> tuple[str, Incoming]:
    with file_errors(path, "read"):
        if not path.is_file():
            raise TmatuiError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
        with path.open("rb") as file:
            is_study = file.read(len(SIGNATURE)) == SIGNATURE
    if is_study:
        return "study", _other_study(path, context.layout, context.remapping)
    parts, incoming = read_file(path), Incoming(path)
    for _, found in parts:
        incoming.left_out += found.left_out
        add_labels(context, incoming, found)
        add_areas(context, incoming, found.regions)
        add_facts(context, incoming, found.facts)
    add_maps(context, incoming, [found.tma_map for _, found in parts if found.tma_map])
    spell_cases_alike(context, incoming)
    return ", ".join(dict.fromkeys(kind for kind, _ in parts)), incoming


def _other_study(path: Path, layout: Layout, remapping: Remapping) -> Incoming:
    """Its labels and areas, on whichever of our files has the same content."""
    other, incoming = Store.open(path, "", read_only=True), Incoming(path)
    by_content = defaultdict(list)
    for file in layout.files.values():
        by_content[file.sha256].append(file.name)
    ours = {
        file.name: file.name if file.name in twins else twins[0]
        for file in other.records(File)
        if (twins := by_content[file.sha256])
    }
    marks: list[Label | Area] = [*other.records(Label), *other.records(Area)]
    for mark in marks:
        if mark.file not in ours:
            incoming.left_out["marks on images that this study does not have"] += 1
        elif isinstance(mark, Area):
            incoming.marks.append(replace(mark, file=ours[mark.file]))
        elif (name := remapping.meaning([mark.label])[0]) == SKIP:
            incoming.left_out[f"skipped class {mark.label!r}"] += 1
        elif name in (classes := POINT_CLASSES if mark.task == NUCLEI.name else PATCH_CLASSES):
            incoming.marks.append(replace(mark, file=ours[mark.file], label=name))
        else:
            raise unknown_classes(str(path), [mark.label], classes)
    return incoming


def _with_readers(marks: Sequence[Label | Area], given: str | None, default: str) -> list[Label | Area]:
    """The given reader replaces the one that a file names. Where it names several, they stay apart."""
    is_renamed = given and len({mark.reader for mark in marks} - {""}) <= 1
    return [mark if mark.reader and not is_renamed else replace(mark, reader=given or default) for mark in marks]


@dataclass(slots=True)
class _Merge:
    """The edit that a run of files adds up to."""

    study: Study
    put: dict[tuple[type, Hashable], Record] = field(default_factory=dict)
    remove: dict[Hashable, Label] = field(default_factory=dict)
    taken: defaultdict[str, list[Label | Area]] = field(default_factory=lambda: defaultdict(list))
    """The marks put so far on each file, some of which may have been replaced again."""
    now: float = field(default_factory=time.time)

    def add(self, marks: Sequence[Label | Area], details: dict[str, dict[str, Any]]) -> Counter[tuple[str, str, str]]:
        """Counts by outcome, kind of record and reader."""
        tally: Counter[tuple[str, str, str]] = Counter()
        unique = {mark.key: mark for mark in reversed(marks)}
        tally[NOT_TAKEN, "repeated points", ""] += len(marks) - len(unique)
        earlier = dict(self._earlier_labels([mark for mark in unique.values() if isinstance(mark, Label)]))
        for mark in (unique.pop(mark.key) for mark in marks if mark.key in unique):
            old = self._current(mark) or earlier.get(mark.key)
            what = f"{mark.kind} areas" if isinstance(mark, Area) else f"{mark.label} labels"
            tally[*self._add_mark(mark, old, what), mark.reader] += 1
        for name, values in details.items():
            old_image = self._current(self.study.layout().images[name])
            image = self.put[Image, name] = replace(old_image, **values)
            tally[KNOWN if image == old_image else TAKEN, _kind_of_details(image, values), ""] += 1
        return +tally

    def _add_mark(self, mark: Label | Area, old: Label | Area | None, what: str) -> tuple[str, str]:
        if isinstance(old, Label) and isinstance(mark, Label):
            later_s = round(mark.time - old.time, 3)  # a table holds a time to the microsecond
            if (old.key, old.label, old.stained) == (mark.key, mark.label, mark.stained) and later_s <= 0:
                return KNOWN, what
            if mark.time != UNDATED and later_s < 0:
                return NOT_TAKEN, "labels that their reader has changed since"
            self.put.pop((Label, old.key), None)
            self.remove[old.key] = old
            what += ", in place of earlier ones"
        elif old:
            return KNOWN, what
        mark = self.put[type(mark), mark.key] = replace(mark, time=self.now) if mark.time == UNDATED else mark
        self.taken[mark.file].append(mark)
        return TAKEN, what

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


def _reading(label: Label) -> tuple[str, str, str, bool]:
    """A settlement stands beside its reader's own label, and neither takes the other's place."""
    return label.file, label.task, label.reader, label.source == SETTLED


def _kind_of_details(image: Image, values: dict[str, Any]) -> str:
    if "case" not in values:
        return "percentages by eye"
    if image.case:
        return "control cores" if image.control else "cores with a case"
    return "cores with tissue but no case" if image.present else "empty positions"
