"""The table of commands. A command's module is imported only when it is called.

Each module has `add_arguments(parser)` and `run(args)`, which returns the exit status or None.
"""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from tmatui import __version__
from tmatui.cli import loading
from tmatui.errors import TmatuiError

COMMANDS = {
    "demo": ("demo", "open a ready sample study"),
    "label": ("label", "create or open a study, add images, and start the app"),
    "add": ("add", "create or open a study, add images, and analyse them"),
    "score": ("score", "print the count and stain table"),
    "patterns": ("patterns", "print the staining pattern of each image"),
    "dearray": ("dearray", "print the grid of cores on a slide"),
    "import": ("importing", "take labels, areas or a TMA map into a study"),
    "export": ("exporting", "write tables, GeoJSON, a report or a model"),
    "validate": ("validate", "measure the model against a reader, and readers against each other"),
    "doctor": ("doctor", "check what this terminal can show"),
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="tmatui",
        description="Score immunohistochemistry on tissue microarrays. For research; not a diagnostic device.",
        epilog="Start with `tmatui demo`. `tmatui COMMAND --help` lists a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"tmatui {__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    parsers = {
        name: subparsers.add_parser(name, help=about, description=about) for name, (_, about) in COMMANDS.items()
    }
    name = parser.parse_args(words[:1] or ["--help"]).command

    # Images are analysed side by side; a pool of threads inside each would only contend. Set before NumPy loads.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # At the default of 700, collections land in the middle of key presses.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # The collections at exit would take a tenth of a short command.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)  # as exports are, whatever the locale
    try:
        with loading.for_good():
            from tmatui.cli import output

            command = import_module(f"tmatui.cli.{COMMANDS[name][0]}")
        command.add_arguments(parsers[name])
        args = parsers[name].parse_intermixed_args(words[1:])
        with output.messages():
            try:
                status: int | None = command.run(args)
                sys.stdout.flush()
            except BrokenPipeError:  # as after `| head`
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                return 141
            except (TmatuiError, OSError) as error:
                output.say(f"tmatui: {error}")
                return 1
    except KeyboardInterrupt:
        return 130
    return status or 0
