"""Tables to standard output; messages and progress to standard error."""

import logging
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tmatui.exchange.cell_text import printable
from tmatui.exchange.table_writer import csv_text, json_text

if TYPE_CHECKING:
    from tmatui.study.analyses import Progress

FORMATS = ("table", "csv", "json")
_LOG_LINE_EVERY = 25


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


@contextmanager
def messages() -> Iterator[None]:
    """Show what the package logs."""

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(record.getMessage())

    logger, handler = logging.getLogger("tmatui"), Handler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def print_table(
    rows: Sequence[Mapping[str, object]],
    columns: Sequence[str],
    form: str,
    *,
    title: str = "",
    note: str = "",
    footer: Mapping[str, object] | None = None,
    digits: int = 1,
) -> None:
    """`title`, `note`, `footer` and `digits` are for the form "table"; the others hold the rows alone."""
    if form != "table":
        sys.stdout.write((csv_text if form == "csv" else json_text)(rows, columns))
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for column in columns:
        is_text = any(isinstance(row[column], str | tuple) for row in rows)
        table.add_column(Text(printable(column)), justify="left" if is_text else "right")
    for row in rows:
        table.add_row(*(Text(_cell(row[column], digits)) for column in columns))
    if footer:
        table.add_row(*(Text(_cell(footer[column], digits)) for column in columns), style="bold")
    # As wide as the table needs: a line may wrap, but a number is never cut short.
    console = Console(width=100_000)
    with console.capture() as capture:
        for part in filter(None, (Text(printable(title), "bold"), table, Text(printable(note), "dim"))):
            console.print(part)
    sys.stdout.writelines(line.rstrip() + "\n" for line in capture.get().splitlines())


@contextmanager
def progress() -> Iterator[Callable[["Progress"], None]]:
    """A bar with the time left on a terminal; in a log, a line now and then."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, TimeRemainingColumn
    from rich.progress import Progress as Bar

    console = Console(stderr=True)
    columns = ("Analysing", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left")
    with Bar(*columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)

        def show(step: "Progress") -> None:
            bar.update(task, completed=step.done, total=step.total)
            if bar.disable and step.done % _LOG_LINE_EVERY == 0:
                say(f"{step.done} of {step.total} images, about {bar.tasks[0].time_remaining or 0:.0f} s left")

        yield show


def _cell(value: object, digits: int) -> str:
    match value:
        case None:
            return "NA"
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.{digits}f}" if value == value else "NA"
        case tuple():
            return printable("; ".join(map(str, value)))
    return printable(str(value))
