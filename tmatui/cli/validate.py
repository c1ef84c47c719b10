"""`tmatui validate`"""

import shutil
import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

import plotext

from tmatui.cli import options
from tmatui.cli.output import print_table, progress, say
from tmatui.errors import TmatuiError
from tmatui.study.settings import require_one_of
from tmatui.study.study import Study
from tmatui.study.validation.model import Validation
from tmatui.study.validation.readers import between_readers
from tmatui.study.validation.readings import readings_of
from tmatui.study.validation.tables import Section
from tmatui.tasks.task import NUCLEI, TASKS

_OF_THE_MODEL = {
    "images": Validation.by_image,
    "sizes": Validation.by_training_size,
    "queues": Validation.by_queue,
    "radii": Validation.by_radius,
}
_TABLES = (*_OF_THE_MODEL, "readers")
_DIGITS = 3
_MARKERS = "●×·"
_PLOT_COLUMNS, _PLOT_LINES = 78, 15


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("study", type=Path, metavar="STUDY.h5")
    parser.add_argument("--task", choices=TASKS, default=NUCLEI.name)
    options.add_format(parser)
    nuclei, patterns = (parser.add_argument_group(f"with --task {task}") for task in TASKS)
    nuclei.add_argument("--reader", metavar="NAME", help="whose labels are the reference (default: the first reader)")
    nuclei.add_argument("--only", choices=_TABLES, action="append", help="this table alone; may be repeated")
    nuclei.add_argument(
        "--marking",
        choices=("all", "sample"),
        help="whether readers marked every nucleus of their images (default: judged for each image)",
    )
    patterns.add_argument("--antibodies", type=Path, metavar="TABLE", help="each image's antibody, to leave one out")


def run(args: Namespace) -> None:
    for option in ("antibodies",) if args.task == NUCLEI.name else ("reader", "only", "marking"):
        if getattr(args, option):
            raise TmatuiError(f"--{option} does not apply to --task {args.task}")
    with Study.open(args.study, read_only=True) as study:
        labels = study.labels(args.task)
        if not labels:
            raise TmatuiError(f"{args.study}: there are no {args.task} labels to validate against")
        labelled = {label.image for label in labels}
        images = [image for image in study.layout().usable() if image.name in labelled]
        with progress() as show:
            for step in study.analyses.prepare(images, TASKS[args.task]):
                if step.error:
                    raise TmatuiError(step.error)
                show(step)
        sections = _of_nuclei(study, args) if args.task == NUCLEI.name else _of_patterns(study, args)
        if args.format == "table":
            for _, section in sections:
                _print_section(section)
        else:
            _print_rows(dict(sections), args.format)


def _of_nuclei(study: Study, args: Namespace) -> Iterator[tuple[str, Section]]:
    complete = None if args.marking is None else args.marking == "all"
    every = ((reader, readings_of(study, reader, complete)) for reader in study.settings.readers)
    readings = {reader: own for reader, own in every if own}
    if not readings:
        raise TmatuiError(f"{args.study}: no label lies in a part of an image that is scored")
    reader = args.reader or next(iter(readings))
    require_one_of("reader", reader, readings)
    say(f"The {study.settings.method} method against the labels of {reader}")
    validation = Validation(study, readings[reader])
    for name in dict.fromkeys(args.only or _TABLES):
        yield name, _OF_THE_MODEL[name](validation) if name in _OF_THE_MODEL else between_readers(study, readings)


def _of_patterns(study: Study, args: Namespace) -> Iterator[tuple[str, Section]]:
    from tmatui.study.validation.patterns import pattern_sections  # loads scikit-learn

    return pattern_sections(study, args.antibodies)


def _print_rows(sections: dict[str, Section], form: str) -> None:
    """One list of all the tables' rows, told apart by the column `table`."""
    rows = [{"table": name, **row} for name, section in sections.items() for row in section.rows]
    columns = list(dict.fromkeys(["table", *(column for row in rows for column in row)]))
    print_table([{column: _rounded(row.get(column)) for column in columns} for row in rows], columns, form)
    for name, section in sections.items():
        if section.note:
            say(f"{name}: {section.note}")


def _rounded(value: object) -> object:
    return round(value, _DIGITS + 1) if isinstance(value, float) else value


def _print_section(section: Section) -> None:
    width = min(shutil.get_terminal_size().columns, 110)
    if section.rows:
        print_table(section.rows, list(section.rows[0]), "table", title=section.title, digits=_DIGITS)
    else:
        print(section.title)
    for part in filter(None, (_plot(section, min(width, _PLOT_COLUMNS)), textwrap.fill(section.note, width))):
        print(part)
    print(flush=True)


def _plot(section: Section, width: int) -> str:
    curves = [column for column in section.plotted if any(row[column] is not None for row in section.rows)]
    if not curves or len(section.rows) < 2:
        return ""
    across, figure = next(iter(section.rows[0])), plotext.figure
    plotext.terminal.limit(False, False)
    figure.clear()
    figure.plot_size(width, _PLOT_LINES)
    keys = list(zip(_MARKERS, curves, strict=False))
    for marker, column in reversed(keys):
        points = [(row[across], row[column]) for row in section.rows if row[column] is not None]
        figure.draw(figure.signal(*map(list, zip(*points, strict=True)), marker=marker).lines())
    figure.ruler("x").ticks([row[across] for row in section.rows])
    figure.label(f"{across}      " + "   ".join(f"{marker} {column}" for marker, column in keys))
    return "\n".join(line.rstrip() for line in figure.build().string(colorless=True).splitlines())
