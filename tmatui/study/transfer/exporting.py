"""Exporting a study: tables, GeoJSON, the report or a model, by the ending of the file."""

import datetime
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from tmatui.errors import TmatuiError
from tmatui.exchange.table_writer import Rows, csv_text, xlsx_bytes
from tmatui.imaging.files import output_stems
from tmatui.imaging.segments import outlines
from tmatui.store.files import file_errors, replace_file
from tmatui.store.records import Area, Label
from tmatui.study.analyses import Progress
from tmatui.study.nuclei import Nucleus
from tmatui.study.patterns import PATTERN_COLUMNS, pattern_table
from tmatui.study.scores import SCORE_COLUMNS, ImageScore
from tmatui.study.settings import require_between, require_one_of
from tmatui.study.study import Study
from tmatui.study.tma.cases import CASE_COLUMNS, case_scores, require_cases

log = logging.getLogger(__name__)

ENDINGS = (".csv", ".xlsx", ".geojson", ".html", ".model")
TABLE_COLUMNS = {
    "cores": SCORE_COLUMNS,
    "cases": CASE_COLUMNS,
    "nuclei": ("image", "case", *Nucleus._fields, "source"),
    "labels": ("image", "file", "x", "y", "label", "stained", "task", "reader", "time_utc", "source"),
    "patterns": PATTERN_COLUMNS,
}
MOST_NUCLEI_UNASKED = 100_000
"""More would make a workbook slow to write and to open, so they go in only when asked for."""


def export(
    study: Study,
    path: Path | str,
    *,
    table: str | None = None,
    cutoff_percent: float | None = None,
    on_progress: Callable[[Progress], None] = lambda _: None,
) -> list[str]:
    """Write `path` whole or not at all. Returns the errors of the images that could not be scored."""
    path = Path(path)
    ending = path.suffix.lower()
    _check_request(study, path, table, cutoff_percent)
    path = _replaceable(study, path)
    if ending == ".model":
        study.save_model(path)
        return []
    if table == "patterns":
        patterns = pattern_table(study, on_progress)
        _write_tables(path, {table: [pattern.row() for pattern in patterns]})
        return [pattern.error for pattern in patterns if pattern.error]
    scores = [] if table == "labels" else study.scores(on_progress)
    if ending == ".geojson":
        _write_geojson(study, path, scores)
    elif ending == ".html":
        from tmatui.study.transfer.reporting import report_page

        replace_file(path, report_page(study, scores, cutoff_percent).encode())
    else:
        names = [table] if table else ["cores"] if ending == ".csv" else _sheet_names(scores)
        _write_tables(path, {name: _rows(name, study, scores, cutoff_percent) for name in names})
    return [score.error for score in scores if score.error]


def _check_request(study: Study, path: Path, table: str | None, cutoff_percent: float | None) -> None:
    ending = path.suffix.lower()
    if ending not in ENDINGS:
        raise TmatuiError(f"{path}: an export's name ends in one of {', '.join(ENDINGS)}")
    require_one_of("table", table or "cores", TABLE_COLUMNS)
    require_between("cut-off, in percent,", cutoff_percent, 0, 100)
    if table and ending not in (".csv", ".xlsx") and (ending, table) != (".geojson", "labels"):
        raise TmatuiError(f"{path}: --table {table} is for .csv and .xlsx")
    has_cases = table == "cases" or (ending == ".xlsx" and not table)
    if cutoff_percent is not None and not has_cases and ending != ".html":
        raise TmatuiError(f"{path}: a cut-off is for the table of cases (--table cases) and for the report")
    if table == "cases" or (has_cases and cutoff_percent is not None):
        require_cases(study.layout(), study.path)
    if not path.resolve().parent.is_dir():
        raise TmatuiError(f"{path}: its folder does not exist")


def _replaceable(study: Study, path: Path) -> Path:
    """Where `path` leads, if nothing is there or only a file of the kind that is being written."""
    ending = path.suffix.lower()
    with file_errors(path, "write"):
        real = path.resolve()
        if real.suffix.lower() == ending and (not real.exists() or (real.is_file() and _is_of_kind(real, ending))):
            images = [study.sources.folder / file.path for file in study.layout().files.values()]
            if not (real.exists() and any(image.exists() and image.samefile(real) for image in images)):
                return real
    raise TmatuiError(f"{path}: is a study, an image or something else than a {ending} file, and is never overwritten")


def _is_of_kind(path: Path, ending: str) -> bool:
    with path.open("rb") as file:
        start = file.read(4096)
    # Studies and images all hold zeros. `save_model` has a check of its own.
    return b"\0" not in start or ending == ".model" or (ending == ".xlsx" and start.startswith(b"PK"))


def _write_tables(path: Path, tables: Mapping[str, Rows]) -> None:
    sheets = {name: (rows, TABLE_COLUMNS[name]) for name, rows in tables.items()}
    is_workbook = path.suffix.lower() == ".xlsx"
    replace_file(path, xlsx_bytes(sheets) if is_workbook else csv_text(*next(iter(sheets.values()))).encode())


def _sheet_names(scores: Sequence[ImageScore]) -> list[str]:
    names = ["cases", "cores", "labels"] if any(score.case for score in scores) else ["cores", "labels"]
    count = sum(score.nuclei or 0 for score in scores)
    if count <= MOST_NUCLEI_UNASKED:
        return [*names, "nuclei"]
    log.info("The %s nuclei are not in this workbook; --table nuclei writes them", f"{count:,}")
    return names


def _rows(table: str, study: Study, scores: Sequence[ImageScore], cutoff_percent: float | None) -> Rows:
    if table == "labels":
        return _label_rows(study)
    if table == "nuclei":
        return _nucleus_rows(study, scores)
    return [score.row() for score in (case_scores(scores, cutoff_percent) if table == "cases" else scores)]


def _nucleus_rows(study: Study, scores: Sequence[ImageScore]) -> Iterator[Mapping[str, object]]:
    for score in scores:
        for nucleus in study.nuclei(score.image) if score.nuclei else ():
            yield nucleus._asdict() | {"image": score.image, "case": score.case, "source": "model"}


def _label_rows(study: Study) -> Iterator[Mapping[str, object]]:
    for label in study.store.records(Label):
        time = datetime.datetime.fromtimestamp(label.time, datetime.UTC).replace(tzinfo=None)
        yield asdict(label) | {"image": study.marks.owner(label), "time_utc": str(time)}


def _write_geojson(study: Study, path: Path, scores: Sequence[ImageScore]) -> None:
    """QuPath shows one image at a time, so each of several also gets a file of its own."""
    from tmatui.exchange.geojson_writer import collection

    with_nuclei = {score.image for score in scores if score.nuclei}
    stems = output_stems(study.layout().files)
    if len(stems) > 1:
        folder = path.with_name(f"{path.stem}-by-image")
        parts = {_replaceable(study, folder / f"{stem}.geojson"): file for file, stem in stems.items()}
        for part, file in parts.items():
            with file_errors(part, "write"):
                part.parent.mkdir(parents=True, exist_ok=True)
            replace_file(part, collection(_features(study, file, with_nuclei)))
        log.info("For QuPath, %s holds the same with a file for each image", folder)
    replace_file(path, collection(feature for file in stems for feature in _features(study, file, with_nuclei)))


def _features(study: Study, file: str, with_nuclei: set[str]) -> Iterator[str]:
    from tmatui.exchange import geojson_writer as writer

    for image in study.layout().images_of_file[file]:
        if image.circle:
            yield writer.core_feature(image)
        if image.name in with_nuclei:
            nuclei = study.nuclei(image.name)
            yield from writer.nucleus_features(
                file, outlines(nuclei.xy, nuclei.rays), nuclei.labels, nuclei.grades, nuclei.dab
            )
    for mark in study.store.marks(file):
        yield writer.area_feature(mark) if isinstance(mark, Area) else writer.label_feature(mark)
