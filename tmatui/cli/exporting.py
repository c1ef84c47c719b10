"""`tmatui export`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tmatui.cli.options import Failures
from tmatui.cli.output import progress, say
from tmatui.study.study import Study
from tmatui.study.transfer.exporting import ENDINGS, TABLE_COLUMNS, export


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("study", type=Path, metavar="STUDY.h5")
    parser.add_argument("out", type=Path, metavar="OUT", help=f"its ending says what is written: {', '.join(ENDINGS)}")
    parser.add_argument(
        "--table",
        choices=TABLE_COLUMNS,
        help="write only this (default: cores to .csv, all to .xlsx); with .geojson, labels leaves out the outlines",
    )
    parser.add_argument("--cutoff", type=float, metavar="PERCENT", help="say if each case is above or below this")
    parser.add_argument("--jobs", type=int, metavar="N", help="images at a time (default: the cores allowed)")


def run(args: Namespace) -> int:
    failures = Failures()
    with Study.open(args.study, read_only=True, jobs=args.jobs) as study, progress() as show:
        errors = export(study, args.out, table=args.table, cutoff_percent=args.cutoff, on_progress=show)
    for error in errors:
        failures(error)
    say(f"Wrote {args.out}")
    return failures.status
