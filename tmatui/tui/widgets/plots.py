"""Bars and columns made of block characters, which every terminal shows and which cost next to no bytes."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from textual.content import Content

_EIGHTHS_UP = " ▁▂▃▄▅▆▇█"


def bar(shares: Sequence[tuple[float, str]], width: int) -> Content:
    """Shares of 1, each with its style, end to end on a faint track. Any share above 0 shows."""
    line, reached = Content(), 0.0
    for share, style in shares:
        reached += share
        cells = min(max(round(reached * width) - len(line), share > 0), width - len(line))
        line += Content.styled("━" * cells, style)
    return line + Content.styled("━" * (width - len(line)), "$faint")


def columns(heights: Sequence[float], styles: Sequence[str], rows: int) -> list[Content]:
    """Lines, from the top, of a column for each height from 0 to 1. Any height above 0 shows."""
    eighths = [max(round(height * rows * 8), height > 0) for height in heights]
    runs = [
        (style, [top for _, top in run]) for style, run in groupby(zip(styles, eighths, strict=True), itemgetter(0))
    ]
    return [
        Content.assemble(
            *(("".join(_EIGHTHS_UP[min(max(top - 8 * row, 0), 8)] for top in tops), style) for style, tops in runs)
        )
        for row in reversed(range(rows))
    ]
