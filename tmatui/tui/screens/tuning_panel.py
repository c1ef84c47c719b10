"""The settings, histogram and counts beside the tuning screen's picture."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from textual.content import Content
from textual.geometry import clamp

from tmatui.arrays import Array
from tmatui.render.overlay import GRADE_COLOURS
from tmatui.study.review.tuning import CONTROLS, CUTOFFS, RADIUS, THRESHOLDS, Preview, applies
from tmatui.study.scores import is_counted
from tmatui.tui.widgets.bars import clickable, spread
from tmatui.tui.widgets.panel import Section, counted, heading, number, remark, swatch
from tmatui.tui.widgets.plots import columns

if TYPE_CHECKING:
    from tmatui.tui.screens.tuning import TuningScreen


def sections(screen: "TuningScreen", width: int, height: int) -> Iterator[Section]:
    yield list(screen.title_lines(width))
    if screen.shell.blind:
        yield [remark("Tuning shows the model's calls, so it waits until blind mode is off.")]
    elif screen.values:
        yield [_control(screen, control, width) for control in range(len(CONTROLS))]
        if screen.previews is None:
            yield [screen.why_waiting()]
            return
        now, tuned = screen.previews
        if applies(screen.study, screen.control):
            yield _histogram(screen, tuned, width, clamp(height - 30, 3, 12))
        else:
            yield [
                remark(
                    f"The {screen.study.settings.method} method has no thresholds: labels teach it what a nucleus is."
                )
            ]
        yield _counts(now, tuned, width, every_grade=height >= 28)
        yield [remark(note) for note in _notes(screen, tuned)]


def _control(screen: "TuningScreen", control: int, width: int) -> Content:
    name, value, is_chosen = CONTROLS[control].name, screen.values[control], control == screen.control
    if control in CUTOFFS:
        title = swatch(GRADE_COLOURS[CUTOFFS.index(control) + 1], f"{name} from")
    else:
        title = Content(name if control == RADIUS else f"{name} peak" if width > 32 or name == "DAB" else "haem. peak")
    if applies(screen.study, control):
        text = f"{value:.3g} px" if control == RADIUS else f"{value:.3f}" if control in THRESHOLDS else f"{value:.2f}"
        less, more = (
            clickable(remark(sign, "$accent" if is_chosen else "$faint"), f"step({steps}, {control})")
            for sign, steps in (("◀ ", -1), (" ▶", 1))
        )
        state = less + remark(f"{text:^7}", "bold $warning" if value != screen.in_force[control] else "") + more
    else:
        title, state = title.stylize("$muted"), remark("not used  ")
    line = spread(
        clickable(title.pad_right(width - title.cell_length - state.cell_length), f"set_control({control})"),
        state,
        width,
    )
    return line.stylize_before("bold on $primary 22%") if is_chosen else line


def _histogram(screen: "TuningScreen", tuned: Preview, width: int, rows: int) -> Section:
    control, values, nuclei = screen.control, screen.values, tuned.nuclei
    if control == RADIUS:
        radii_px = nuclei.rays.astype(float).mean(axis=1)
        top = 2 * np.ceil(max(screen.in_force[RADIUS], 0.6 * values[RADIUS]))
        return _plot("Radius of nuclei, px", radii_px, top, [values[RADIUS]], ["nucleus"] * 2, width, rows)
    if control in THRESHOLDS:
        heights = tuned.peak_heights[:, THRESHOLDS.index(control)]
        title, top = f"Peaks of {CONTROLS[control].name}", 0.3 * np.ceil(values[control] / 0.28)
        return _plot(title, heights[heights > 0], top, [values[control]], ["background", "nucleus"], width, rows)
    if tuned.scores is None:
        return [remark("This image is not haematoxylin and DAB, so it has no grades.")]
    top = max(1, np.ceil(2.2 * tuned.cutoffs[2]) / 2)
    return _plot(
        "DAB optical density", nuclei.dab[is_counted(nuclei.labels)], top, tuned.cutoffs, GRADE_COLOURS, width, rows
    )


def _plot(
    title: str, values: Array, top: float, marks: Sequence[float], colours: Sequence[str], width: int, rows: int
) -> Section:
    """A histogram from 0 to `top`, which changes colour at each mark. Roots of the counts let the rare bins show."""
    counts = np.histogram(np.clip(values.astype(float), 0, top), width, (0, top))[0]
    middles = (np.arange(width) + 0.5) * top / width
    styles = [f"$overlay-{colours[index]}" for index in np.digitize(middles, marks)]
    marked = {min(int(np.searchsorted(middles, mark)), width - 1) for mark in marks}
    axis = Content.assemble(*(("▲", "$accent") if column in marked else ("─", "$faint") for column in range(width)))
    bars = columns(np.sqrt(counts / max(counts.max(), 1)).tolist(), styles, rows)
    return [spread(heading(title), remark(f"0–{top:g}"), width), *bars, axis]


def _counts(now: Preview, tuned: Preview, width: int, *, every_grade: bool) -> Section:
    def row(title: Content, value: Callable[[Preview], float | None], digits: int = 0, unit: str = "") -> Content:
        old, new = (number(value(preview), digits, unit) for preview in (now, tuned))
        return spread(
            title, Content.assemble((old, "$muted"), (f"{new:>8}", "bold $warning" if old != new else "")), width
        )

    def of_grade(grade: int) -> Callable[[Preview], int | None]:
        return lambda preview: preview.scores.grade_counts[grade] if preview.scores else None

    grades = [row(swatch(GRADE_COLOURS[g], f"{g}+" if g else "unstained", "○"), of_grade(g)) for g in range(4)]
    is_over_all = bool(is_counted(tuned.nuclei.labels).all()) and "malignant" not in tuned.nuclei.labels
    return [
        spread(heading("In view"), remark(f"now{'tuned':>8}"), width),
        row(remark("nuclei"), lambda preview: len(preview.nuclei)),
        *[row(remark("malignant"), lambda preview: int(is_counted(preview.nuclei.labels).sum()))] * (not is_over_all),
        *grades * every_grade,
        row(remark("stained"), lambda preview: preview.scores.percent_stained if preview.scores else None, 1, "%"),
        row(remark("H-score"), lambda preview: preview.scores.h_score if preview.scores else None),
    ]


def _notes(screen: "TuningScreen", tuned: Preview) -> Iterator[str]:
    layout, image = screen.study.layout(), screen.image
    if tuned.cutoffs != tuple(screen.values[control] for control in CUTOFFS):
        yield f"Your stain calls move 1+ to {tuned.cutoffs[0]:.2f}."
    if image and screen.control == RADIUS:
        together = sum(layout.batch(other) is layout.batch(image) for other in layout.usable())
        yield f"One radius holds for the {counted(together, 'image')} added together with this one."
    if layout.sign_offs:
        yield "Images that are signed off keep their scores."
