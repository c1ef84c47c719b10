"""The array screen's picture, and the text beside it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.content import Content

from tmatui.arrays import Rgb
from tmatui.exchange.cell_text import printable
from tmatui.imaging.picture import Box
from tmatui.render import guides, pen
from tmatui.render.cores import draw_cores
from tmatui.render.overlay import score_colour
from tmatui.render.patch import Window
from tmatui.render.themes import Theme, css
from tmatui.store.records import Image
from tmatui.study.flags import grid_flags
from tmatui.study.tma.grid import short_name
from tmatui.study.tma.map_preview import MapPreview
from tmatui.tasks.task import NUCLEI
from tmatui.tui.graphics.renderer import Canvas
from tmatui.tui.screens.tables_columns import flags_of
from tmatui.tui.widgets.bars import shortened, spread
from tmatui.tui.widgets.panel import Section, SidePanel, counted, fact, heading, number, remark, swatch

if TYPE_CHECKING:
    from tmatui.tui.screens.grid import GridScreen

CAPTIONS = ("names", "cases", "scores", "none")
_RAMP_TICKS = (0, 10, 25, 50, 100)


@dataclass(frozen=True, slots=True)
class Drawing:
    """One state of the screen. It is a `Painter`."""

    theme: Theme
    slide: Box
    cores: Sequence[Image]
    percents: Mapping[str, float]
    captions: Mapping[str, str]
    circle: tuple[float, float, float] | None
    is_placing: bool
    """The circle is being moved, rather than that of the selected core."""

    def __call__(self, rgb: Rgb, window: Window, canvas: Canvas) -> Rgb:
        draw_cores(rgb, window, self.cores, self.percents, {} if canvas.coarse else self.captions, self.theme)
        if self.circle:
            x, y, radius = self.circle
            frame = pen.rectangle([(x - 1.2 * radius, y - 1.2 * radius), (x + 1.2 * radius, y + 1.2 * radius)])
            guides.draw_mark(rgb, [window.to_picture(pen.ring(x, y, radius) if self.is_placing else frame)], self.theme)
        guides.blank_beyond(rgb, window, self.slide, self.theme.interface["background"])
        return rgb


def caption(screen: "GridScreen", core: Image) -> str:
    if screen.preview or screen.caption == "cases":
        return printable(core.case)
    percent = screen.percent(core)
    return (
        printable(short_name(core))
        if screen.caption == "names"
        else f"{percent:.0f}%"
        if screen.caption == "scores" and percent is not None
        else ""
    )


def sections(screen: "GridScreen", panel: SidePanel, width: int) -> Iterator[Section]:
    if screen.image is None:
        return
    cores = screen.cores()
    core = next((core for core in cores if core.name == screen.image.name), screen.image)
    if screen.placing:
        yield [
            heading("New core" if screen.placing.is_new else f"Moving {shortened(short_name(core), width - 7)}"),
            fact("radius", f"{screen.placing.radius:,.0f} px", width),
        ]
        yield [remark("Move the circle with the arrows or the mouse. Labels stay where they are on the slide.")]
        yield [
            panel.choice(f"grid.{name}", words)
            for name, words in (("shrink", "smaller"), ("grow", "larger"), ("accept", "save"), ("cancel", "cancel"))
        ]
    elif screen.preview:
        yield from _map(screen.preview, core, panel, width)
    else:
        yield _slide(core.file, cores, width)
        yield _core(screen, core, width)
        yield _actions(screen, core, cores, panel)
        if screen.shell.labelling is NUCLEI and not screen.shell.blind:
            yield _ramp(width)
        yield [swatch("uncertain", "position in doubt", "◎"), remark("◌ missing"), remark("⊗ excluded")]


def _slide(name: str, cores: Sequence[Image], width: int) -> Section:
    present, doubted = (
        sum(bool(core.circle and core.present) for core in cores),
        sum(bool(core.doubt) for core in cores),
    )
    missing = sum(not core.present for core in cores)
    line = remark(counted(present, "core") + f", {missing} missing" * bool(missing))
    return [
        heading(shortened(name, width)),
        line,
        *[remark(f"{doubted} in doubt: check the grid", "$warning")] * bool(doubted),
    ]


def _core(screen: "GridScreen", core: Image, width: int) -> Section:
    name = heading(
        shortened(short_name(core) if core.circle else "No cores were found", width // 2 if core.case else width)
    )
    lines = [
        spread(
            name,
            Content(
                shortened(
                    core.case if core.control or not core.case else f"case {core.case}", width - name.cell_length - 1
                )
            ),
            width,
        )
    ]
    row = screen.scores.rows.get(core.name)
    if screen.shell.labelling is NUCLEI and not screen.shell.blind and core.present:
        lines.append(fact("stained", number(screen.percent(core), 1, "%") if row else "…", width))
    flags = flags_of(row, blind=screen.shell.blind) if row else tuple(grid_flags(core))
    return lines + [remark("; ".join(flags), "$warning")] * bool(flags)


def _actions(screen: "GridScreen", core: Image, cores: Sequence[Image], panel: SidePanel) -> Section:
    actions = {
        "settle": "its name is right" * bool(core.doubt),
        "settle_all": "all names are right" * any(other.doubt for other in cores),
        "move": "move or resize",
        "add": "add a core",
        "rename": "rename",
        "exclude": "take back in" if core.excluded else "exclude",
        "remove": "mark missing" if core.present else "mark present",
    }
    captions = panel.choice("grid.captions", "captions", Content(screen.caption))
    return [*(panel.choice(f"grid.{name}", words) for name, words in actions.items() if words), captions]


def _ramp(width: int) -> Section:
    ramp = Content.assemble(*(("▄", css(score_colour(100 * (cell / (width - 1)) ** 2))) for cell in range(width)))
    scale = ""
    for tick in _RAMP_TICKS:
        text = f"{tick}%" if tick == _RAMP_TICKS[-1] else str(tick)
        scale = scale.ljust(min(round((tick / 100) ** 0.5 * (width - 1)), width - len(text))) + text
    return [ramp, remark(scale)]


def _map(preview: MapPreview, core: Image, panel: SidePanel, width: int) -> Iterator[Section]:
    sheet = preview.sheets[0]
    title = heading(shortened(f"Map: {sheet.title}" if len(preview.sheets) > 1 else "Map, not saved yet", width - 8))
    lines = [spread(title, remark("{}×{}".format(*sheet.shape)), width)]
    if preview.misfit:
        yield [*lines, remark(preview.misfit.removeprefix(f"{sheet.source}: "), "$error")]
    else:
        blank = sum(core.present and not core.case for core in preview.cores)
        yield [
            *lines,
            fact(shortened(short_name(core), 10), shortened(core.case or "no case", width - 11), width),
            fact("cases", str(len({core.case for core in preview.cores if core.case and not core.control})), width),
            fact("controls", str(sum(core.control for core in preview.cores)), width),
            fact("tissue without a case", str(blank), width).stylize("$warning" if blank else ""),
            *[remark(f"Its blanks would match the gaps if {preview.advice}.", "$warning")] * bool(preview.advice),
        ]
    actions = {"mirror": "flip left to right", "flip": "flip top to bottom", "rotate": "rotate clockwise"}
    actions |= {"sheet": "next sheet"} if len(preview.sheets) > 1 else {}
    yield [
        panel.choice(f"grid.{name}", words)
        for name, words in (actions | {"accept": "save the cases", "cancel": "cancel"}).items()
    ]
