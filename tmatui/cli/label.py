"""`tmatui label`"""

import sys
import threading
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from tmatui.cli import loading, options
from tmatui.errors import TmatuiError
from tmatui.imaging.tissue import overview
from tmatui.study.study import Study
from tmatui.tasks.task import NUCLEI, TASKS


def add_arguments(parser: ArgumentParser) -> None:
    options.add_writing_arguments(parser, images="*")
    add_app_options(parser)
    parser.add_argument(
        "--second-reading", action="store_true", help="label, blind, the points that have been labelled already"
    )


def add_app_options(parser: ArgumentParser) -> None:
    parser.add_argument("--graphics", choices=("auto", "kitty", "sixel", "halfcell"), default="auto")
    parser.add_argument("--task", choices=TASKS, default=NUCLEI.name)
    parser.add_argument("--blind", action="store_true", help="hide the model's guess")
    parser.add_argument("--theme", metavar="NAME")


def run(args: Namespace) -> int:
    require_terminal()
    failures = options.Failures()
    with options.open_for_writing(args, failures, decode=False) as study:
        if args.second_reading:
            study.begin_second_reading()
        run_app(study, args)
    return failures.status


def require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise TmatuiError("the app needs a terminal (over SSH, `ssh -t`); `tmatui add` and `tmatui score` do not")


def run_app(study: Study, args: Namespace) -> None:
    threading.Thread(target=_read_first_image, args=(study,)).start()
    with loading.for_good():
        from tmatui.tui import app

    app.run(study, graphics=args.graphics, task=args.task, blind=args.blind or study.second_reading, theme=args.theme)


def _read_first_image(study: Study) -> None:
    """The app opens on it, so it is decoded while Textual loads."""
    with suppress(TmatuiError):  # the app reports it
        for image in study.layout().usable()[:1]:
            overview(study.picture(image.name), study.layout().box(image), side_px=256)
