"""The table with a row for each case."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from statistics import fmean

from tmatui.errors import TmatuiError
from tmatui.imaging.files import natural_key
from tmatui.study.layout import Layout
from tmatui.study.scores import ImageScore, total
from tmatui.study.settings import require_between

FEWEST_USABLE = 10
"""A core with fewer counted nuclei would sway a case's mean and maximum on no evidence."""
_POOLED = (
    *("nuclei", "malignant", "benign", "counted", "stained"),
    *("percent_stained", "percent_low", "percent_high", "h_score", "basis"),
)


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
