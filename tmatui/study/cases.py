"""Cases: giving cores their cases from a TMA map, and the table with a row for each case."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from statistics import fmean

from tmatui.errors import TmatuiError
from tmatui.exchange.table_reader import read_sheets
from tmatui.exchange.tma_map import TmaMap, is_control, read_grid
from tmatui.imaging.files import natural_key
from tmatui.store.records import Image
from tmatui.study.layout import Layout
from tmatui.study.scores import ImageScore, total
from tmatui.study.settings import require_between

FEWEST_USABLE = 10
"""A core with fewer counted nuclei would sway a case's mean and maximum on no evidence."""


@dataclass(frozen=True, slots=True)
class CaseScore:
    """`percent_stained`, its interval and `h_score` are of the usable cores' nuclei pooled."""

    case: str
    cores: int
    usable_cores: int
    nuclei: int | None
    malignant: int | None
    benign: int | None
    counted: int | None
    stained: int | None
    percent_stained: float | None
    percent_low: float | None
    percent_high: float | None
    percent_mean: float | None
    percent_max: float | None
    h_score: float | None
    h_score_mean: float | None
    h_score_max: float | None
    basis: str
    cutoff_percent: float | None
    versus_cutoff: str | None
    """Where the interval lies: "above", "below" or "crosses"."""
    flags: tuple[str, ...]
    """The cores' flags, each after its core's name."""

    def row(self) -> dict[str, object]:
        return {name: round(value, 3) if isinstance(value, float) else value for name, value in asdict(self).items()}


CASE_COLUMNS = tuple(field.name for field in fields(CaseScore))


def case_scores(scores: Sequence[ImageScore], cutoff_percent: float | None = None) -> list[CaseScore]:
    """A row for each case, whichever slides its cores are on. Controls and cores without a case are in none."""
    require_between("cut-off, in percent,", cutoff_percent, 0, 100)
    cases = defaultdict(list)
    for row in scores:
        if row.case and not row.control:
            cases[row.case].append(row)
    return [_case_score(case, cases[case], cutoff_percent) for case in sorted(cases, key=natural_key)]


def require_cases(layout: Layout, study: object) -> None:
    if not any(image.case for image in layout.images.values()):
        raise TmatuiError(f"{study}: no image has a case yet. Give a TMA map or a list to `tmatui import`")


def _case_score(case: str, cores: Sequence[ImageScore], cutoff_percent: float | None) -> CaseScore:
    usable = [core for core in cores if core.estimate and core.estimate.counted >= FEWEST_USABLE]
    pooled = total(usable)
    percents = [core.percent_stained or 0 for core in usable]
    h_scores = [core.h_score or 0 for core in usable]
    versus = None
    if cutoff_percent is not None and (estimate := pooled.estimate):
        versus = "above" if estimate.low > cutoff_percent else "below" if estimate.high < cutoff_percent else "crosses"
    return CaseScore(
        case=case,
        cores=len(cores),
        usable_cores=len(usable),
        percent_mean=fmean(percents) if usable else None,
        percent_max=max(percents, default=None),
        h_score_mean=fmean(h_scores) if usable else None,
        h_score_max=max(h_scores, default=None),
        cutoff_percent=cutoff_percent,
        versus_cutoff=versus,
        flags=tuple(f"{core.image}: {flag}" for core in cores for flag in core.flags),
        **{column: getattr(pooled, column) for column in _POOLED},
    )


_POOLED = (
    *("nuclei", "malignant", "benign", "counted", "stained"),
    *("percent_stained", "percent_low", "percent_high", "h_score", "basis"),
)


def read_maps(path: Path) -> list[TmaMap]:
    """A map for each sheet of the file."""
    return [read_grid(sheet) for sheet in read_sheets(path)]


def grid_shape(layout: Layout, slide: str) -> tuple[int, int] | None:
    """Rows and columns; None for a file that is no array."""
    positions = [core.position for core in layout.images_of_file[slide] if core.position]
    return (max(row for row, _ in positions) + 1, max(column for _, column in positions) + 1) if positions else None


def mapped_cores(layout: Layout, slide: str, tma_map: TmaMap) -> list[Image]:
    """The slide's cores with the map's cases: to be previewed, or committed as they are."""
    shape = grid_shape(layout, slide)
    cases = tma_map.fitted(shape) if shape else None
    if cases is None:
        theirs = _in_words(shape) if shape else "no grid of cores"
        advice = ". It would fit if rotated by 90 or 270 degrees" if shape and tma_map.rotated().fitted(shape) else ""
        raise TmatuiError(f"{tma_map.source}: the map has {_in_words(tma_map.shape)}, but {slide} has {theirs}{advice}")
    return [
        with_case(core, cases[core.position[0]][core.position[1]])
        for core in layout.images_of_file[slide]
        if core.position
    ]


def with_case(image: Image, case: str) -> Image:
    return replace(image, case=case, control=is_control(case))


def better_orientation(layout: Layout, slide: str, tma_map: TmaMap) -> str | None:
    """How to turn a map whose blanks fall on tissue so that none does, if there is a way."""
    shape = grid_shape(layout, slide)

    def leaves_tissue_blank(candidate: TmaMap) -> bool:
        return any(core.present and not core.case for core in mapped_cores(layout, slide, candidate))

    if not shape or not leaves_tissue_blank(tma_map):
        return None
    fitting = ((how, turned) for how, turned in _orientations(tma_map) if turned.fitted(shape))
    return next((how for how, turned in fitting if not leaves_tissue_blank(turned)), None)


def _orientations(tma_map: TmaMap) -> Iterator[tuple[str, TmaMap]]:
    for direction in ("horizontal", "vertical"):
        yield f"flipped {direction}ly", tma_map.flipped(direction)
    for degrees in (180, 90, 270):
        yield f"rotated by {degrees}", tma_map.rotated(degrees)
    for degrees in (90, 270):
        yield f"flipped horizontally and rotated by {degrees}", tma_map.flipped("horizontal").rotated(degrees)


def _in_words(shape: tuple[int, int]) -> str:
    return f"{shape[0]} x {shape[1]} positions (rows x columns)"
