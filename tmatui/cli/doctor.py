"""`tmatui doctor`"""

from argparse import ArgumentParser, Namespace

from tmatui.tui.doctor import examine
from tmatui.tui.graphics.terminal import GRAPHICS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--graphics", choices=GRAPHICS, default="auto", help="draw the test picture this way")


def run(args: Namespace) -> None:
    examine(args.graphics)
