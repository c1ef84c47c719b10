"""`tmatui add`"""

from argparse import ArgumentParser, Namespace

from tmatui.cli import options
from tmatui.cli.output import progress, say


def add_arguments(parser: ArgumentParser) -> None:
    options.add_writing_arguments(parser, images="+")


def run(args: Namespace) -> int:
    failures = options.Failures()
    with options.open_for_writing(args, failures, decode=True) as study, progress() as show:
        options.say_radii(study)
        for step in study.prepare():
            failures(step.error)
            show(step)
        count = len(study.layout().usable())
    say(f"{args.study} holds {count} image{'s' * (count != 1)}")
    return failures.status
