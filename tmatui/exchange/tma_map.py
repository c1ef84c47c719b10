"""A TMA map: the case at each position of a slide's grid."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self, TypeAlias

from tmatui.errors import TmatuiError
from tmatui.exchange.table_reader import MISSING, Line, Sheet

Cells: TypeAlias = tuple[tuple[str | None, ...], ...]

MAX_SIDE = 1000
_NO_CASE = MISSING | {"empty", "blank"}
_CONTROL = re.compile(r"(?<![a-z])(controls?|ctrl|orientation|marker)(?![a-z])", re.IGNORECASE)
_HEADING = re.compile(r"(?:(?:row|col|column)\.?\s*)?(?:([1-9]\d{0,2})|([a-z]{1,2}))", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True, slots=True)
class TmaMap:
    source: str
    title: str
    """The worksheet's name, which may be the slide's."""
    cells: Cells
    """Row by row. Empty is no case. A row or column of None is blank throughout and may be only a spacer."""

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns, without spacers."""
        return len(_without_spacers(self.cells)[0]), len(_without_spacers(_transposed(self.cells))[0])

    def flipped(self, direction: str) -> Self:
        """With left and right exchanged ("horizontal"), or top and bottom ("vertical")."""
        mirrored = tuple(row[::-1] for row in self.cells) if direction == "horizontal" else self.cells[::-1]
        return replace(self, cells=mirrored)

    def rotated(self, degrees: int = 90) -> Self:
        """Clockwise, by a multiple of 90."""
        cells = self.cells
        for _ in range(degrees // 90 % 4):
            cells = _transposed(cells[::-1])
        return replace(self, cells=cells)

    def trimmed(self) -> Self:
        """Without the blank rows and columns around it."""
        return replace(self, cells=_transposed(_without_spacers(_transposed(_without_spacers(self.cells)[1]))[1]))

    def fitted(self, shape: tuple[int, int]) -> list[list[str]] | None:
        """The cases row by row, if the map has this shape with or without its spacers."""
        cells = self.cells
        for count in shape:
            fitting = [rows for rows in _without_spacers(cells) if len(rows) == count]
            if not fitting:
                return None
            cells = _transposed(fitting[0])
        return [[case or "" for case in row] for row in cells]


def as_case(text: str) -> str:
    """Without the differences that cannot be seen, which would split one case into two."""
    case = " ".join(re.sub("[\0\u200b\ufeff]", "", unicodedata.normalize("NFC", text)).split())
    return "" if case.lower() in _NO_CASE else case


def is_control(case: str) -> bool:
    return _CONTROL.search(case) is not None


def read_grid(sheet: Sheet) -> TmaMap:
    """A sheet as a map, with or without a title, a row of column headings and a column of row headings."""
    lines = _without_notes(sheet.lines)
    width = max(len(line.cells) for line in lines)
    if max(width, lines[-1].number) > MAX_SIDE:
        raise TmatuiError(f"{sheet.source}: no columns headed x and y, or image and case, and too large for a TMA map")
    header, heading_column = _headings(lines)
    body = {line.number: line for line in lines if header is None or line.number > header.number}
    if not body:
        raise TmatuiError(f"{sheet.source}: no columns headed x and y, or image and case, and no map below the heading")
    first_row = header.number + 1 if header else 1 if lines[0] is sheet.lines[0] else lines[0].number
    last_row = sheet.extent[0] if lines[-1] is sheet.lines[-1] else lines[-1].number
    rows = range(first_row, min(last_row, MAX_SIDE) + 1)
    columns = range(0 if heading_column is None else heading_column + 1, min(sheet.extent[1], MAX_SIDE))
    used = {column for line in (*body.values(), header) if line for column in columns if line.cell(column)}
    if not used:
        raise TmatuiError(f"{sheet.source}: no columns headed x and y, or image and case, and no case in the map")
    cells = tuple(
        tuple(as_case(body[row].cell(column)) if row in body and column in used else None for column in columns)
        for row in rows
    )
    return TmaMap(sheet.source, sheet.title, cells)


def _without_notes(lines: Sequence[Line]) -> Sequence[Line]:
    """Without a title or a footnote: a lone cell, above or below the grid, that is spelt like none of the cases."""
    full = [index for index, line in enumerate(lines) if sum(map(bool, line.cells)) > 1]
    if not full:
        return lines
    first, last = full[0], full[-1]
    spellings = {_spelling(cell) for line in lines[first : last + 1] for cell in line.cells}

    def is_row(line: Line) -> bool:
        text = line.cells[-1]
        return _spelling(text) in spellings or (is_control(text) and len(text.split()) <= 2)

    while first > 0 and is_row(lines[first - 1]):
        first -= 1
    while last + 1 < len(lines) and is_row(lines[last + 1]):
        last += 1
    return lines[first : last + 1]


def _spelling(text: str) -> str:
    """`P-12` and `Q-7` are spelt alike, as are `case 1` and `case 2`, but not `case 1` and `block 1`."""
    digits_alike = re.sub(r"\d+", "0", text.casefold())
    return digits_alike if " " in text or "0" not in digits_alike else re.sub(r"[^\W\d]+", "a", digits_alike)


def _headings(lines: Sequence[Line]) -> tuple[Line | None, int | None]:
    """The line that heads the columns and the column that heads the rows, where the map has them."""
    left = min(next(column for column, cell in enumerate(line.cells) if cell) for line in lines)
    for start, line in enumerate(lines[:-1][:10]):
        down = [below.cell(left) for below in lines[start + 1 :]]
        if _counts(line.cells[left + 1 :]) and _counts(down) and all(down):
            return line, left
    below = [cell for line in lines[1:] for cell in line.cells]
    header = lines[0] if _stand_apart(lines[0].cells, below) else None
    body = lines[1:] if header else lines
    down, beside = [line.cell(left) for line in body], [cell for line in body for cell in line.cells[left + 1 :]]
    return header, left if all(down) and _stand_apart(down, beside) else None


def _stand_apart(cells: Sequence[str], others: Sequence[str]) -> bool:
    """Whether a lone run of 1, 2, 3 is headings. Cases so numbered would recur, or go on, in the other cells."""
    run = [cell for cell in cells if cell]
    return len(run) > 1 and any(others) and _counts(run) and {*run, str(len(run) + 1)}.isdisjoint(others)


def _counts(cells: Sequence[str]) -> bool:
    """Whether the cells run 1, 2, 3 or A, B, C, in either direction. Letters may leave out I or O."""
    found = [_HEADING.fullmatch(cell) for cell in cells if cell]
    ranks = [int(match[1]) if match[1] else _letter_rank(match[2]) for match in found if match]
    if not ranks or len(ranks) < len(found):
        return False
    ranks = ranks if ranks[0] <= ranks[-1] else ranks[::-1]
    return ranks[0] == 1 and all(b - a == 1 or (b - a == 2 and a in (8, 14)) for a, b in pairwise(ranks))


def _letter_rank(letters: str) -> int:
    return sum((ord(letter) - ord("a") + 1) * 26**place for place, letter in enumerate(letters.lower()[::-1]))


def _without_spacers(rows: Cells) -> list[Cells]:
    """The ways to read blank rows: all are spacers, only the outer ones are, or none is."""
    kept = [index for index, row in enumerate(rows) if any(cell is not None for cell in row)]
    return [tuple(rows[index] for index in kept), rows[kept[0] : kept[-1] + 1], rows]


def _transposed(cells: Cells) -> Cells:
    return tuple(zip(*cells, strict=True))
