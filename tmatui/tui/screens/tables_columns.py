"""The columns of each table."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

from rich.cells import cell_len
from textual.content import Content

from tmatui.exchange.cell_text import printable
from tmatui.imaging.files import natural_key
from tmatui.store.records import Image
from tmatui.study.patterns import ImagePattern, frequencies
from tmatui.study.scores import ImageScore
from tmatui.study.tma.cases import CaseScore
from tmatui.tasks.task import PATTERNS
from tmatui.tui.widgets.bars import shortened
from tmatui.tui.widgets.panel import counted, number, remark
from tmatui.tui.widgets.plots import bar
from tmatui.tui.widgets.table import Column


def image_columns(images: Sequence[Image], *, blind: bool) -> list[Column]:
    """Over `ImageScore`. A blind reader sees only what they gave."""
    by_eye = _optional("by eye", "by_eye_percent", need=3)
    if blind:
        return [*_case(images), by_eye, _number("labels", "labels"), _flags(partial(flags_of, blind=True))]
    return [
        *_case(images),
        *_counts(),
        *_percent(),
        *[by_eye] * any(image.by_eye_percent is not None for image in images),
        _number("H-score", "h_score", need=6),
        _number("Allred", "allred", need=9),
        _number("hot spot", "hot_spot_percent", 1, need=9),
        _number("labels", "labels", need=8),
        _flags(partial(flags_of, blind=False)),
    ]


def case_columns(cutoff_percent: float | None) -> list[Column]:
    """Over `CaseScore`."""
    cores = Column("cores", attrgetter("usable_cores"), lambda row, _: Content(f"{row.usable_cores}/{row.cores}"), 7)
    versus = Column(f"to {cutoff_percent or 0:g}%", attrgetter("versus_cutoff"), _versus, 7, is_text=True)
    return [
        cores,
        *_counts(need=6),
        *_percent(),
        *[versus] * (cutoff_percent is not None),
        _number("mean", "percent_mean", 1, need=1),
        _number("max", "percent_max", 1, need=1),
        _number("H-score", "h_score", need=7),
        _flags(attrgetter("flags")),
    ]


def pattern_columns(*, blind: bool) -> list[Column]:
    """Over `ImagePattern`. Each class is a percentage of all patches."""

    def share(name: str) -> Callable[[ImagePattern], Any]:
        return lambda row: frequencies(row.counts)[name]

    def percent(title: str, name: str, need: int) -> Column:
        value = share(name)
        return Column(
            title, value, lambda row, _: _figure(None if value(row) is None else 100 * value(row), 1), 5, need
        )

    def shares(row: ImagePattern, width: int) -> Content:
        parts = [(share(name)(row) or 0, f"$overlay-{name}") for name in PATTERNS.classes[:0:-1]]
        return bar(parts, width) if row.counts else Content()

    flags = _flags(partial(flags_of, blind=blind))
    if blind:
        return [_number("labels", "labels"), flags]
    return [
        Column("pattern", attrgetter("pattern"), lambda row, _: Content(row.pattern or "NA"), 11, -1, is_text=True),
        Column("patches", share("patches"), lambda row, _: _figure(share("patches")(row), 0), 7, need=4),
        *(percent(name, name, need) for name, need in zip(PATTERNS.classes, (3, 1, 0, 0), strict=True)),
        Column("0–100", share("nuclear"), shares, 6, need=2, widest=30, is_text=True),
        percent("nuclear share", "nuclear_share", 5),
        _number("labels", "labels", need=6),
        flags,
    ]


def flags_of(row: ImageScore | ImagePattern | CaseScore, *, blind: bool) -> tuple[str, ...]:
    """Blind, only those that do not come from the model."""
    states = ["signed off"] * row.signed_off + ["control"] * row.control if isinstance(row, ImageScore) else []
    return (*states, *(flag for flag in row.flags if not blind or flag.startswith(("excluded", "missing", "position"))))


def _case(images: Sequence[Image]) -> list[Column]:
    longest = max((cell_len(image.case) for image in images), default=0)
    column = Column(
        "case",
        lambda row: natural_key(row.case) if row.case else None,
        lambda row, width: Content(shortened(row.case, width)),
        min(longest, 10),
        need=4,
        widest=min(longest, 24),
        is_text=True,
    )
    return [column] * bool(longest)


def _counts(need: int = 0) -> list[Column]:
    return [
        _number("nuclei", "nuclei", need=need),
        _number("malignant", "malignant", need=need),
        _number("benign", "benign", need=need),
        _number("stained", "stained", need=need),
    ]


def _percent() -> list[Column]:
    def interval(row: Any, _: int) -> Content:
        return remark("" if row.percent_low is None else f"{row.percent_low:.1f}–{row.percent_high:.1f}")

    def spread(row: Any) -> float | None:
        return None if row.percent_low is None else float(row.percent_high - row.percent_low)

    def share(row: Any, width: int) -> Content:
        if row.percent_stained is None:
            return Content()
        return bar([(row.percent_stained / 100, "$overlay-stained")], width)

    return [
        _number("%", "percent_stained", 1, need=-1, width=5),
        Column("0–100", attrgetter("percent_stained"), share, 6, need=2, widest=25, is_text=True),
        Column("interval", spread, interval, 10, need=5),
    ]


def _number(title: str, field: str, digits: int = 0, *, need: int = 0, width: int = 6) -> Column:
    return Column(title, attrgetter(field), lambda row, _: _figure(getattr(row, field), digits), width, need)


def _figure(value: float | None, digits: int) -> Content:
    return remark(number(value, digits), "$muted" if value is None else "")


def _optional(title: str, field: str, need: int) -> Column:
    value = attrgetter(field)
    return Column(title, value, lambda row, _: Content("" if value(row) is None else f"{value(row):g}"), 5, need)


def _flags(flags: Callable[[Any], Sequence[str]]) -> Column:
    def cell(row: object, width: int) -> Content:
        """In words where they fit. The selected row's are always spelt out below the table."""
        warnings = [printable(flag) for flag in flags(row) if flag not in ("signed off", "control")]
        states = [flag for flag in flags(row) if flag in ("signed off", "control")]
        forms = (
            (states, warnings),
            (states, [flag.partition(":")[0] for flag in warnings]),
            (states, [counted(len(warnings), "flag")] * bool(warnings)),
            (
                ["✓" if state == "signed off" else "C" for state in states],
                ["!" * min(len(warnings), 3)] * bool(warnings),
            ),
        )
        lines = [
            Content(joint).join([*(remark(one, "$success") for one in good), *(remark(one, "$warning") for one in bad)])
            for (good, bad), joint in zip(forms, (", ", ", ", ", ", ""), strict=True)
        ]
        return next((line for line in lines if line.cell_length <= width), lines[-1])

    return Column("flags", lambda row: -len(flags(row)), cell, 5, need=-1, widest=60, is_text=True)


def _versus(row: CaseScore, _: int) -> Content:
    return remark(row.versus_cutoff or "NA", {"crosses": "$warning", None: "$muted"}.get(row.versus_cutoff, ""))
