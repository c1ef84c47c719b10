"""The array screen: a slide with its cores coloured by score, to correct the grid and give the cores their cases."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.geometry import clamp

from tmatui.errors import TmatuiError
from tmatui.imaging.picture import Box
from tmatui.store.records import Image
from tmatui.study.scores import ImageScore
from tmatui.study.tma import grid
from tmatui.study.tma.map_preview import MapPreview
from tmatui.study.tma.slides import core_towards, slides_of
from tmatui.study.transfer.importing import import_files
from tmatui.tui.scoreboard import Scoreboard
from tmatui.tui.screens import grid_panel
from tmatui.tui.screens.base import key
from tmatui.tui.screens.prompt import PathSuggester, Prompt, as_path
from tmatui.tui.screens.review import Place
from tmatui.tui.screens.touring import DIRECTIONS, TouringScreen
from tmatui.tui.widgets.lens import Lens, span_of
from tmatui.tui.widgets.panel import Section, SidePanel

_RESIZE = 1.04


@dataclass(frozen=True, slots=True)
class Placing:
    """A circle that the reader is putting on the slide, for the selected core or for a new one."""

    x: float
    y: float
    radius: float
    is_new: bool


class GridScreen(TouringScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            key(way, f"move{step}", "Move", f"grid.{way}", show=True, help="Select a core, or move the circle")
            for way, step in DIRECTIONS.items()
        ),
        key("enter", "accept", "Save", "grid.accept", show=True, help="Save the circle, or the map"),
        key("enter", "go('viewer')", "Open", "grid.open", show=True, help="Open the core in the viewer"),
        key("escape", "cancel", "Cancel", "grid.cancel", show=True),
        key("comma", "resize(-1)", "Size", "grid.shrink", show=True, help="Make the circle smaller, or larger"),
        key("full_stop", "resize(1)", "Size", "grid.grow", show=True, help="Make the circle smaller, or larger"),
        key("h", "orient('horizontal')", "Mirror", "grid.mirror", show=True, help="Flip the map left to right"),
        key("f", "orient('vertical')", "Flip", "grid.flip", show=True, help="Flip the map top to bottom"),
        key("o", "orient('turn')", "Rotate", "grid.rotate", show=True, help="Rotate the map clockwise"),
        key("s", "orient('sheet')", "Sheet", "grid.sheet", show=True, help="Take the workbook's next sheet"),
        key("c", "import_map", "Cases", "grid.cases", show=True, help="Give the cores their cases from a TMA map"),
        key("m", "place(False)", "Move core", "grid.move", help="Move or resize the core"),
        key("i", "place(True)", "Add core", "grid.add", help="Add a core"),
        key("e", "rename", "Rename", "grid.rename", help="Rename the core, which moves it in the grid"),
        key("x", "exclude", "Exclude", "grid.exclude", help="Exclude the core with a reason, or take it back in"),
        key("backspace,delete", "remove", "Missing", "grid.remove", help="Mark the core missing, or present"),
        key("k", "settle", "Checked", "grid.settle", help="The core's row and column are right"),
        key("K", "settle(True)", "All checked", "grid.settle_all", help="Every row and column of the slide is right"),
        key("w", "caption", "Captions", "grid.captions", help="Write names, cases or scores on the cores"),
    ]

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.scores = Scoreboard(self, self.repaint)
        self.placing: Placing | None = None
        self.preview: MapPreview | None = None
        self.caption = grid_panel.CAPTIONS[0]
        self._painted: object = None

    def compose_body(self) -> ComposeResult:
        yield self.lens
        yield SidePanel(self._describe, "side")

    def cores(self) -> list[Image]:
        """Of the slide on show, with the cases of a map that is being tried."""
        cores = self.study.layout().images_of_file[self.image.file] if self.image else []
        mapped = {core.name: core for core in self.preview.cores} if self.preview else {}
        return [mapped.get(core.name, core) for core in cores]

    def percent(self, core: Image) -> float | None:
        row = self.scores.rows.get(core.name)
        return row.percent_stained if isinstance(row, ImageScore) and not self.shell.blind else None

    def box_of(self, image: Image) -> Box:
        file = self.study.layout().file_of(image)
        return Box(0, 0, file.width, file.height)

    def visit(self, image: str, point: tuple[float, float] | None) -> None:
        layout = self.study.layout()
        slides, core = slides_of(layout), layout.image(image)
        if self.last_seen and self.last_seen.file == core.file:
            self._select(core)
        elif slides:
            super().visit(image if core.file in slides else layout.images_of_file[slides[0]][0].name, None)

    def arrive(self, image: Image, point: tuple[float, float] | None) -> None:
        self.lens.span_range_px = 0.5 * self._usual_radius(), math.inf
        self._begin()

    def refresh_study(self) -> None:
        layout = self.study.layout()
        if (gone := self.last_seen) and not self.image:
            self._select_nearest(*(gone.circle or (0, 0))[:2])
        if self.follow_image() and self.preview:
            self.preview = replace(self.preview, layout=layout)
        self.scores.follow(core.name for core in self.cores())
        self.repaint()

    def repaint(self) -> None:
        if self.image:
            cores = self.cores()
            percents = {core.name: percent for core in cores if (percent := self.percent(core)) is not None}
            captions = {core.name: grid_panel.caption(self, core) for core in cores}
            circle = (self.placing.x, self.placing.y, self.placing.radius) if self.placing else self.image.circle
            drawing = grid_panel.Drawing(
                self.colours, self.box_of(self.image), cores, percents, captions, circle, bool(self.placing)
            )
            if self._painted != (drawing, self.lens.sight):
                self._painted = drawing, self.lens.sight
                self.lens.paint(drawing)
        self.query_one(SidePanel).refresh()

    def place(self) -> Place | None:
        return (self.image.name, None) if self.image else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        is_busy = bool(self.placing or self.preview)
        match action, parameters:
            case "accept" | "cancel", _:
                return is_busy
            case "resize", _:
                return self.placing is not None
            case "orient", (how,):
                return self.preview is not None and (how != "sheet" or len(self.preview.sheets) > 1)
            case "turn", _:
                return not is_busy and len(slides_of(self.study.layout())) > 1
            case "import_map" | "place" | "rename" | "exclude" | "remove" | "settle" | "find" | "caption", _:
                return not is_busy
            case "go", ("viewer",):
                return not is_busy
        return super().check_action(action, parameters)

    def on_lens_picked(self, message: Lens.Picked) -> None:
        if self.placing:
            self.placing = replace(self.placing, x=message.x, y=message.y)
        else:
            self._select_nearest(message.x, message.y)
        self.repaint()

    def action_move(self, across: int, down: int) -> None:
        if self.image and (placing := self.placing) and (window := self.lens.window):
            step_px, whole = min(placing.radius / 5, span_of(window) / 40), self.box_of(self.image)
            x, y = (
                clamp(placing.x + across * step_px, 0, whole.width - 1),
                clamp(placing.y + down * step_px, 0, whole.height - 1),
            )
            self.placing = replace(placing, x=x, y=y)
            self.lens.reveal(x, y)
        elif self.image:
            self._select(core_towards(self.study.layout(), self.image, across, down))
        self.repaint()

    def centre(self) -> tuple[float, float] | None:
        if self.placing:
            return self.placing.x, self.placing.y
        return self.image.circle[:2] if self.image and self.image.circle else None

    def action_turn(self, step: int) -> None:
        layout = self.study.layout()
        if self.image and self.image.file in (slides := slides_of(layout)):
            self.visit(
                layout.images_of_file[slides[(slides.index(self.image.file) + step) % len(slides)]][0].name, None
            )
            self.refresh_study()

    def action_place(self, is_new: bool) -> None:
        if self.image and (window := self.lens.window):
            x, y, radius = self.image.circle or (window.x, window.y, self._usual_radius())
            self._begin(
                placing=Placing(x, y, self._usual_radius() if is_new else radius, is_new or not self.image.circle)
            )

    def action_resize(self, steps: int) -> None:
        if self.placing:
            self.placing = replace(self.placing, radius=self.placing.radius * _RESIZE**steps)
            self.repaint()

    def action_accept(self) -> None:
        if self.preview:
            if self.preview.misfit:
                self.warn("The map does not fit the grid")
            elif self._change(
                partial(self.study.commit, "import a map", self.preview.cores), "The cores have their cases"
            ):
                self.caption = "cases"
        elif (core := self.image) and (placing := self.placing):
            circle = placing.x, placing.y, placing.radius
            if placing.is_new:
                self._change(lambda: self.visit(grid.add_core(self.study, core.file, *circle), None), "Added a core")
            else:
                self._change(partial(grid.move_core, self.study, core.name, *circle), "Moved the core")
        self.repaint()

    def action_cancel(self) -> None:
        self._begin()

    def action_rename(self) -> None:
        def rename(image: str, name: str) -> None:
            self.visit(renamed := grid.rename_core(self.study, image, name), None)
            self.saved(f"{image} is now {renamed}")

        if self.image:
            hint = "A name such as C7 moves it to that place of the grid, with that place's case"
            self.shell.push_screen(Prompt("Name", hint, partial(rename, self.image.name), grid.short_name(self.image)))

    def action_exclude(self) -> None:
        if self.image:
            self.toggle_exclusion(self.image.name)

    def action_remove(self) -> None:
        if (core := self.image) and core.present:
            self._change(
                partial(grid.remove_core, self.study, core.name), f"There is no core at {grid.short_name(core)}"
            )
        elif core:
            self._change(partial(grid.set_present, self.study, core.name, True), f"{grid.short_name(core)} is present")

    def action_settle(self, whole_slide: bool = False) -> None:
        if doubted := [core.name for core in self.cores() if core.doubt and (whole_slide or core == self.image)]:
            self._change(partial(grid.clear_doubt, self.study, doubted), "No longer in doubt")
        else:
            self.say("Nothing here is in doubt")

    def action_caption(self) -> None:
        self.caption = grid_panel.CAPTIONS[(grid_panel.CAPTIONS.index(self.caption) + 1) % len(grid_panel.CAPTIONS)]
        self.repaint()

    def action_import_map(self) -> None:
        def read(slide: str, text: str) -> None:
            if preview := MapPreview.read(as_path(text), self.study.layout(), slide):
                self._begin(preview=preview)
            else:
                counts = import_files(self.study, [as_path(text)])
                self.caption = "cases"
                self.saved("; ".join(f"{count.outcome}: {count.count} {count.what}" for count in counts))

        if self.image:
            hint = "A .qpmap, .csv or .xlsx file: a grid of cases, or a list · tab completes"
            self.shell.push_screen(Prompt("TMA map", hint, partial(read, self.image.file), "", PathSuggester()))

    def action_orient(self, how: str) -> None:
        if self.preview:
            self.preview = self.preview.changed(how)
            self.say("")
            self.repaint()

    def _begin(self, placing: Placing | None = None, preview: MapPreview | None = None) -> None:
        """Enters a mode; with neither, leaves it."""
        self.placing, self.preview, self.lens.tracing = placing, preview, placing is not None
        self.say("")
        self.refresh_bindings()
        self.repaint()

    def _change(self, change: Callable[[], object], done: str) -> bool:
        """A refusal leaves the circle where it is, to be corrected."""
        try:
            change()
        except TmatuiError as error:
            self.warn(f"Not saved: {error}")
            return False
        self.placing = self.preview = None
        self.lens.tracing = False
        self.refresh_bindings()
        self.saved(done)
        return True

    def _select(self, core: Image) -> None:
        self.last_seen = core
        if core.circle:
            self.lens.reveal(*core.circle[:2], margin=0.3)

    def _select_nearest(self, x: float, y: float) -> None:
        cores = self.study.layout().images_of_file.get(self.last_seen.file, ()) if self.last_seen else ()
        self.last_seen = min(cores, key=lambda core: math.dist((x, y), (core.circle or (x, y))[:2]), default=None)

    def _usual_radius(self) -> float:
        radii = sorted(core.circle[2] for core in self.cores() if core.circle)
        return radii[len(radii) // 2] if radii else min(self.lens.sight.sides) / 20 if self.lens.sight else 0

    def _describe(self, width: int) -> Iterator[Section]:
        return grid_panel.sections(self, self.query_one(SidePanel), width)
