"""`tmatui patterns`"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tmatui.cli import options
from tmatui.cli.calls import write_calls
from tmatui.cli.output import print_table, progress, say
from tmatui.patterns.patches import PATCH_PX
from tmatui.study.pattern_antibodies import ANTIBODY_COLUMNS, antibody_table, read_antibodies
from tmatui.study.patterns import PATCH_COLUMNS, PATTERN_COLUMNS, ImagePattern, patch_rows, pattern_table
from tmatui.study.study import Study
from tmatui.tasks.task import PATTERNS

_DIGITS = 3
_NOTE = "Each class is a share of all patches; nuclear_share is of the stained ones."


def add_arguments(parser: ArgumentParser) -> None:
    options.add_reading_arguments(parser)
    parser.add_argument("--patches", type=Path, metavar="DIR", help="also write each image's patches to DIR/<stem>.csv")
    parser.add_argument(
        "--antibodies",
        type=Path,
        metavar="TABLE",
        help="a row for each antibody, given each image's (image, antibody, gene)",
    )


def run(args: Namespace) -> int:
    failures = options.Failures()
    with options.open_for_reading(args, failures, "patterns") as study:
        antibodies = read_antibodies(args.antibodies, study.layout()) if args.antibodies else None
        options.say_radii(study)
        _say_patch_sizes(study)
        with progress() as show:
            images = pattern_table(study, show)
        for image in images:
            failures(image.error)
        if args.patches:
            classified = [image.image for image in images if image.counts]
            write_calls(args.patches, study.images(), classified, PATCH_COLUMNS, partial(patch_rows, study))
    if antibodies is None or args.format == "table":
        _print_images(images, args.format)
    if antibodies is not None:
        if args.format == "table":
            print()
        print_table(antibody_table(images, antibodies), ANTIBODY_COLUMNS, args.format, digits=_DIGITS)
    return failures.status


def _say_patch_sizes(study: Study) -> None:
    layout = study.layout()
    scales = {
        (layout.calibration(image).mpp, layout.recipe(image, PATTERNS).downsample): None for image in layout.usable()
    }
    for mpp, downsample in scales:
        side_px = PATCH_PX * downsample
        say(f"Patches: {side_px:.0f} px ({f'{side_px * mpp:.0f} µm' if mpp else 'pixel size unknown'})")


def _print_images(images: Sequence[ImagePattern], form: str) -> None:
    rows = [image.row() for image in images]
    unused = {"error", *(column for column in ("labels", "flags") if not any(row[column] for row in rows))}
    columns = [column for column in PATTERN_COLUMNS if form != "table" or column not in unused]
    print_table(rows, columns, form, note=_NOTE, digits=_DIGITS)
