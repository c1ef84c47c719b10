"""The text below the table: the selected row in full, and the learning curve."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np
from textual.content import Content

from tmatui.study.curve import AT_REST_POINTS, CurvePoint
from tmatui.study.patterns import ImagePattern, frequencies
from tmatui.study.scores import BASIS_NOTES, ImageScore
from tmatui.study.tma.cases import CaseScore
from tmatui.tasks.task import PATTERNS
from tmatui.tui.screens.tables_columns import flags_of
from tmatui.tui.widgets.bars import shortened, spread
from tmatui.tui.widgets.panel import Section, counted, heading, number, remark, swatch
from tmatui.tui.widgets.plots import columns

if TYPE_CHECKING:
    from tmatui.tui.screens.tables import TablesScreen

_MOST_FLAGS = 4


def about_row(screen: "TablesScreen", width: int) -> Iterator[Section]:
    """What the columns may have had no room for. Warnings come first."""
    if (row := screen.table.row) is None:
        yield [remark("The study has no images.")]
        return
    blind, record, lines = screen.shell.blind, row.record, [heading(shortened(row.name, width))]
    if record is None:
        yield [*lines, remark("Its scores are being worked out…")]
        return
    flags = [flag for flag in flags_of(record, blind=blind) if flag != "signed off"]
    if error := getattr(record, "error", ""):
        lines.append(remark(error, "$error"))
    elif flags:
        more = [f"and {len(flags) - _MOST_FLAGS} more"] * (len(flags) > _MOST_FLAGS)
        lines.append(remark("; ".join(flags[:_MOST_FLAGS] + more), "$warning"))
    if not screen.by_case and (sign_off := screen.study.layout().sign_offs.get(row.name)):
        day = datetime.fromtimestamp(sign_off.time).date()
        lines.append(remark(f"Signed off by {sign_off.reader}, {day}", "$success"))
    yield lines
    if blind:
        yield [remark("Blind: the model's scores are hidden.")]
    elif isinstance(record, ImagePattern):
        shares = frequencies(record.counts)
        if shares["patches"]:
            yield [Content("  ").join(swatch(name, f"{name} {shares[name]:.0%}") for name in PATTERNS.classes)]
        yield [remark("Percentages are of all patches; the nuclear share is of the stained ones.")]
    else:
        yield [remark(BASIS_NOTES.get(record.basis, "Percentages are over different kinds of nuclei."))] * bool(
            record.basis
        )
        if screen.has_mixed_total and not screen.by_case:
            yield [remark("The total mixes in images signed off before their nuclei had these classes.", "$warning")]
        yield from _scores(record)


def _scores(row: ImageScore | CaseScore) -> Iterator[Section]:
    if not row.estimate if isinstance(row, ImageScore) else row.percent_stained is None:
        return
    interval = f"{number(row.percent_low, 1)}–{number(row.percent_high, 1)}"
    lines = [f"{row.stained:,} of {row.counted:,} stained: {row.percent_stained:.1f}% ({interval})"]
    if isinstance(row, ImageScore):
        hot_spot = number(row.hot_spot_percent, 1, "%")
        lines.append(f"H-score {number(row.h_score)} · Allred {number(row.allred)} · hot spot {hot_spot}")
        lines.append(f"1+ {row.grade_1:,} · 2+ {row.grade_2:,} · 3+ {row.grade_3:,} · radius {row.radius_px:.3g} px")
    else:
        lines.append(f"H-score {number(row.h_score)} · {row.usable_cores} of {counted(row.cores, 'core')} usable")
    yield [Content(lines[0])]
    yield [remark(line) for line in lines[1:]]


def learning_curve(curve: Sequence[CurvePoint], width: int, height: int) -> Iterator[Section]:
    """How far the images' percentages lay from today's, after so many labels."""
    points = [(point.labels, point.change) for point in curve if point.change is not None]
    if len(points) < 3:
        yield [heading("Learning curve"), remark("It begins after a few labels." if curve else "…")]
        return
    labels, changes = np.array(points).T
    top = max(float(np.ceil(changes.max())), 2 * AT_REST_POINTS)
    margin = len(f"{top:g}") + 1
    heights = np.interp(np.linspace(0, labels[-1], width - margin), labels, changes)
    styles = ["$success" if change <= AT_REST_POINTS else "$accent" for change in heights]
    rows = columns((np.maximum(heights / top, 1e-3)).tolist(), styles, max(height - 3, 1))
    scale = [f"{top:g}", *[""] * (len(rows) - 2), "0"][-len(rows) :]
    yield [
        heading("Learning curve"),
        remark("points away from today's %"),
        *(remark(f"{tick:>{margin - 1}} ") + row for tick, row in zip(scale, rows, strict=True)),
        spread(remark(" " * margin + "0"), remark(counted(int(labels[-1]), "label")), width),
    ]
