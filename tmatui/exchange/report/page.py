"""What the report says, as plain data, and the page made from it."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, TypeAlias

import jinja2
import numpy as np

from tmatui.exchange.cell_text import printable
from tmatui.render.overlay import score_colour
from tmatui.render.themes import Theme, css
from tmatui.store.records import Batch, File, Image

Row: TypeAlias = Mapping[str, Any]

_BINS = 20


@dataclass(frozen=True, slots=True)
class Core:
    """A core of a slide, or a whole image."""

    number: int
    image: Image
    score: Row
    pictures: tuple[str, str] | None


@dataclass(frozen=True, slots=True)
class Report:
    title: str
    date: str
    cores: Sequence[Core]
    cases: Sequence[Row]
    total: Row
    basis_notes: Sequence[str]
    cutoff_percent: float | None
    method: str
    settings: Row
    files: Sequence[File]
    batches: Mapping[int, Batch]
    label_counts: Mapping[str, Mapping[str, int]]
    """For each reader, the number of labels of each class and of areas."""
    versions: Mapping[str, str]
    theme: Theme


@dataclass(frozen=True, slots=True)
class Plan:
    """A slide's cores where they lie, in units of a typical core's radius."""

    title: str
    width: float
    height: float
    discs: Sequence[tuple[float, float, float, Core]]


def render(report: Report) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tmatui.exchange.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": _number, "css": css, "score_colour": lambda percent: css(score_colour(percent))}
    scored = [core for core in report.cores if core.score["percent_stained"] is not None and not core.image.control]
    percents = [core.score["percent_stained"] for core in scored]
    highest = [*percents, report.cutoff_percent or 0, *(core.score["percent_high"] or 0 for core in scored)]
    top = _axis_top(max(highest))
    return environment.get_template("page.html.j2").render(
        report=report,
        short=_short_names(report.cores),
        plans=_plans(report.cores),
        scored=scored,
        median=float(np.median(percents)) if percents else None,
        top=top,
        histogram=np.histogram(percents, _BINS, (0, top))[0].tolist(),
    )


def _plans(cores: Sequence[Core]) -> list[Plan]:
    slides: dict[str, list[tuple[float, float, float, Core]]] = {}
    for core in cores:
        if core.image.circle:
            slides.setdefault(core.image.file, []).append((*core.image.circle, core))
    if separate := [core for core in cores if not core.image.circle]:
        across = max(8, math.ceil(math.sqrt(2 * len(separate))))
        slides[""] = [(2.4 * (n % across), 2.9 * (n // across), 1, core) for n, core in enumerate(separate)]
    return [_plan(title, discs) for title, discs in slides.items()]


def _plan(title: str, discs: Sequence[tuple[float, float, float, Core]]) -> Plan:
    circles = np.array([disc[:3] for disc in discs])
    circles /= np.median(circles[:, 2])
    circles[:, :2] -= (circles[:, :2] - circles[:, 2:]).min(axis=0) - 0.25
    width, height = ((circles[:, :2] + circles[:, 2:]).max(axis=0) + np.array([0.25, 0.7])).round(2).tolist()
    placed = [(x, y, radius, disc[3]) for (x, y, radius), disc in zip(circles.round(2).tolist(), discs, strict=True)]
    return Plan(title, width, height, placed)


def _short_names(cores: Sequence[Core]) -> dict[str, str]:
    """For the drawings: a core's place, or a file's name without the words that all the files share."""
    words = {
        core.image.name: re.split(r"(?<=[_ /-])|(?=\.)", core.image.name) for core in cores if not core.image.circle
    }
    columns = (zip(*(name[::step] for name in words.values()), strict=False) for step in (1, -1))
    start, end = (len(list(takewhile(lambda column: len(set(column)) == 1, one))) for one in columns)
    short = {name: "".join(parts[start : len(parts) - end]).strip("_ /-") or name for name, parts in words.items()}
    return {core.image.name: short.get(core.image.name, core.image.name.rpartition("/")[2]) for core in cores}


def _axis_top(percent: float) -> int:
    """A round upper end for an axis with five steps."""
    return next((top for top in (5, 10, 25, 50, 75) if percent < top), 100)


def _number(value: float | None, digits: int = 0) -> str:
    return "NA" if value is None else f"{value:,.{digits}f}"
