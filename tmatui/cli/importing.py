"""`tmatui import`"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import asdict, fields
from pathlib import Path

from tmatui.cli.options import add_format
from tmatui.cli.output import print_table
from tmatui.study.study import Study
from tmatui.study.transfer.importing import ImportCount, import_files


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("study", type=Path, metavar="STUDY.h5")
    parser.add_argument("files", nargs="+", type=Path, metavar="FILES", help="GeoJSON, XML, tables, maps or studies")
    parser.add_argument("--image", metavar="NAME", help="the image or slide (default: the one that the file names)")
    parser.add_argument("--reader", metavar="NAME", help="whose labels (default: the file's, or the login name)")
    parser.add_argument(
        "--map",
        type=_pair,
        action="append",
        default=[],
        metavar="FROM=TO",
        help="read a class or a case as another; TO may be skip, or control for a case",
    )
    parser.add_argument("--units", choices=("px", "um"), help="of a table's coordinates, where it does not say")
    parser.add_argument("--flip", choices=("horizontal", "vertical"), help="mirror a TMA map")
    parser.add_argument("--rotate", type=int, choices=(90, 180, 270), default=0, help="then turn it clockwise")
    add_format(parser)


def run(args: Namespace) -> None:
    options = {name: getattr(args, name) for name in ("image", "reader", "units", "flip", "rotate")}
    with Study.open(args.study, reader=args.reader) as study:
        counts = import_files(study, args.files, remap=dict(args.map), **options)
    print_table(list(map(asdict, counts)), [field.name for field in fields(ImportCount)], args.format)


def _pair(text: str) -> tuple[str, str]:
    old, equals, new = text.rpartition("=")
    if not equals or not new.strip():
        raise ArgumentTypeError(f"{text!r} is not FROM=TO, as in Stroma=benign")
    return old, new
