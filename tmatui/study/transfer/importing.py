"""Importing labels, areas and cases: all or nothing, as one edit, and twice the same as once."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tmatui.errors import TmatuiError
from tmatui.exchange.classes import PATCH_CLASSES, POINT_CLASSES, SKIP, Remapping, unknown_classes
from tmatui.exchange.importers import read_file
from tmatui.store.files import file_errors
from tmatui.store.hdf5 import SIGNATURE
from tmatui.store.records import Area, File, Image, Label
from tmatui.store.store import Store
from tmatui.study.layout import Layout
from tmatui.study.settings import require_one_of
from tmatui.study.study import Paths, Study, as_paths
from tmatui.study.transfer.import_cases import add_facts, add_maps, spell_cases_alike
from tmatui.study.transfer.import_marks import add_areas, add_labels
from tmatui.study.transfer.incoming import ImportContext, ImportOptions, Incoming
from tmatui.study.transfer.merging import NOT_TAKEN, Merge
from tmatui.tasks.task import NUCLEI

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ImportCount:
    file: str
    format: str
    outcome: str
    """One of "taken", "already there" and "not taken"."""
    count: int
    what: str
    reader: str = ""


def import_files(study: Study, paths: Paths, **options: Any) -> list[ImportCount]:
    """Import other programs' files, maps and other studies. `options` are the fields of `ImportOptions`."""
    choices = ImportOptions(**options)
    require_one_of("units", choices.units or "px", ("px", "um"))
    require_one_of("flip", choices.flip or "vertical", ("horizontal", "vertical"))
    require_one_of("rotation", str(choices.rotate), ("0", "90", "180", "270"))
    context = ImportContext(study.layout(), study.sources, choices)
    files = {path: _read(context, path) for path in map(Path, as_paths(paths))}
    if files and not any(incoming.marks or incoming.details for _, incoming in files.values()):
        path, (_, incoming) = next(iter(files.items()))
        only = ", ".join(f"{count} {what}" for what, count in (+incoming.left_out).items())
        raise TmatuiError(f"{path}: holds no reader's labels, areas or cases" + (f", only {only}" if only else ""))

    with study.store.guard:
        merge = Merge(study)
        counts = []
        for path, (kind, incoming) in files.items():
            tally = merge.add(path, _with_readers(incoming.marks, choices.reader, study.reader), incoming.details)
            tally.update({(NOT_TAKEN, what, ""): count for what, count in (+incoming.left_out).items()})
            counts += [ImportCount(str(path), kind, key[0], count, *key[1:]) for key, count in tally.items()]
        what = next(iter(files)).name if len(files) == 1 else f"{len(files)} files"
        # Oldest first, because readers rank in the order of their first labels.
        put = sorted(merge.put.values(), key=lambda record: getattr(record, "time", 0))
        study.commit(f"import {what}", put, merge.remove.values(), is_import=True)

    if frozen := merge.signed_off():
        log.warning("Signed off, so the new marks change no score there until it is reopened: %s", ", ".join(frozen))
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
    for theirs in other.records(Image):
        own = layout.images.get(theirs.name, Image("", ""))
        incoming.left_out["exclusions"] += bool(theirs.excluded and not own.excluded)
        incoming.left_out["percentages by eye"] += theirs.by_eye_percent not in (None, own.by_eye_percent)
    return incoming


def _with_readers(marks: Sequence[Label | Area], given: str | None, default: str) -> list[Label | Area]:
    """The given reader replaces the one that a file names. Where its labels differ in reader, the named ones stay."""
    is_renamed = given and len({mark.reader for mark in marks if mark.reader or isinstance(mark, Label)}) <= 1
    return [mark if mark.reader and not is_renamed else replace(mark, reader=given or default) for mark in marks]
