"""`tmatui score`"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from tmatui.cli import options
from tmatui.cli.calls import write_calls
from tmatui.cli.output import print_table, progress, say
from tmatui.errors import TmatuiError
from tmatui.study.nuclei import Nucleus
from tmatui.study.scores import BASIS_NOTES, SCORE_COLUMNS, ImageScore, total
from tmatui.study.tma.cases import CASE_COLUMNS, case_scores, require_cases

_ALWAYS_SHOWN = ("image", "nuclei", "malignant", "benign", "stained", "percent_stained", "95%", "h_score", "allred")
_SHOWN_IF_USED = ("hot_spot_percent", "by_eye_percent", "case", "control", "signed_off", "flags")
_CASES_SHOWN = (
    *("case", "cores", "usable_cores", "counted", "percent_stained", "percent_low", "percent_high"),
    *("percent_mean", "percent_max", "h_score", "versus_cutoff", "flags"),
)
_MIXED_NOTE = "A mixed case pools cores of different bases: reopen those that were signed off earlier."


def add_arguments(parser: ArgumentParser) -> None:
    options.add_reading_arguments(parser)
    parser.add_argument("--by", choices=("image", "case"), default="image")
    parser.add_argument("--cutoff", type=float, metavar="PERCENT", help="say if each case is above or below this")
    parser.add_argument("--nuclei", type=Path, metavar="DIR", help="also write each image's nuclei to DIR/<stem>.csv")


def run(args: Namespace) -> int:
    failures = options.Failures()
    with options.open_for_reading(args, failures, "nuclei") as study:
        if args.by == "case":
            require_cases(study.layout(), args.inputs[0])
        elif args.cutoff is not None:
            raise TmatuiError("--cutoff is for the table of cases: add --by case")
        options.say_radii(study)
        with progress() as show:
            scores = study.scores(show)
        for score in scores:
            failures(score.error)
        if args.nuclei:
            scored = [score.image for score in scores if score.nuclei is not None]
            write_calls(
                args.nuclei,
                study.images(),
                scored,
                Nucleus._fields,
                lambda name: map(Nucleus._asdict, study.nuclei(name)),
            )
        if args.by == "case":
            _print_cases(scores, args.cutoff, args.format)
        else:
            _print_images(scores, args.format)
    return failures.status


def _print_images(scores: Sequence[ImageScore], form: str) -> None:
    if form != "table":
        print_table([score.row() for score in scores], SCORE_COLUMNS, form)
        return
    rows, bases = list(map(_for_reading, scores)), dict.fromkeys(score.basis for score in scores if score.basis)
    blank = _for_reading(ImageScore(""))
    used = [column for column in _SHOWN_IF_USED if any(row[column] != blank[column] for row in rows)]
    used += ["basis"] * (len(bases) > 1)  # a sign-off keeps the basis that it was made on
    footer = _for_reading(total(scores)) if len(scores) > 1 else None
    print_table(
        rows, [*_ALWAYS_SHOWN, *used], form, note=" ".join(BASIS_NOTES[basis] for basis in bases), footer=footer
    )


def _print_cases(scores: Sequence[ImageScore], cutoff_percent: float | None, form: str) -> None:
    cases = case_scores(scores, cutoff_percent)
    if loose := [score.image for score in scores if score.nuclei is not None and not (score.case or score.control)]:
        say(f"Scored, but in no case and so in no row: {len(loose)}, such as {loose[0]}")
    rows = [case.row() for case in cases]
    used = [column for column in _CASES_SHOWN if any(row[column] not in (None, ()) for row in rows)]
    bases = dict.fromkeys(case.basis for case in cases if case.basis)
    used += ["basis"] * (len(bases) > 1 or "mixed" in bases)
    note = " ".join(BASIS_NOTES.get(basis, _MIXED_NOTE) for basis in bases)
    print_table(rows, used if form == "table" else CASE_COLUMNS, form, note=note)


def _for_reading(score: ImageScore) -> dict[str, object]:
    interval = f"{score.estimate.low:.1f}–{score.estimate.high:.1f}" if score.estimate else None
    return asdict(score) | {"95%": interval}
