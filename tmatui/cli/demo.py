"""`tmatui demo`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from platformdirs import user_data_path

from tmatui.cli.label import add_app_options, require_terminal, run_app
from tmatui.cli.output import say
from tmatui.study.samples import open_sample_study


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", type=Path, help="where the study is kept (default: tmatui's folder in your user data)"
    )
    add_app_options(parser)


def run(args: Namespace) -> None:
    require_terminal()
    with open_sample_study(args.folder or user_data_path("tmatui") / "demo") as study:
        run_app(study, args)
    say(f"The sample study, with your labels, is {study.path}. Try `tmatui score` on it.")
