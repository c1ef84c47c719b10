"""`tmatui dearray`"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from tmatui.cli import options
from tmatui.cli.output import print_table, say
from tmatui.errors import TmatuiError
from tmatui.imaging.dearray.cores import find_cores
from tmatui.imaging.readers import open_picture

COLUMNS = ("core", "x", "y", "radius", "present", "row", "column", "doubt")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("slide", type=Path, metavar="SLIDE", help="a slide, or an overview of one")
    options.add_format(parser)


def run(args: Namespace) -> None:
    cores = find_cores(open_picture(args.slide))
    if not cores:
        raise TmatuiError(f"{args.slide}: no cores found")
    rows = []
    for core in cores:
        row, column = (index + 1 for index in core.position) if core.position else (None, None)
        rows.append(asdict(core) | {"core": core.name, "present": int(core.present), "row": row, "column": column})
    print_table(rows, COLUMNS, args.format)
    grid = [row for row in rows if row["row"]]
    say(
        f"{grid[-1]['row']} × {grid[-1]['column']} places: {sum(not core.present for core in cores)} missing, "
        f"{sum(bool(core.doubt) for core in cores)} in doubt, {len(cores) - len(grid)} outside the grid"
    )
