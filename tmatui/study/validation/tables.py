"""The tables that `tmatui validate` prints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Section:
    """A table whose rows all have the same columns. Without rows, the note says why it does not apply."""

    title: str
    rows: Sequence[Mapping[str, object]] = ()
    note: str = ""
    plotted: tuple[str, ...] = ()
    """The columns to draw as curves against the first."""
