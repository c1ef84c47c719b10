"""The tables screen: a row for each image or case, and what can be done to one."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from tmatui.errors import TmatuiError
from tmatui.study.curve import CurvePoint
from tmatui.study.layout import is_usable
from tmatui.study.scores import BASIS_NOTES, total
from tmatui.study.tma.cases import case_scores
from tmatui.study.transfer.exporting import ENDINGS, export
from tmatui.tasks.task import NUCLEI
from tmatui.tui.scoreboard import Scoreboard
from tmatui.tui.screens import tables_columns as columns
from tmatui.tui.screens import tables_panel
from tmatui.tui.screens.base import key
from tmatui.tui.screens.prompt import PathSuggester, Prompt, as_path, as_percent
from tmatui.tui.screens.review import Place, ReviewScreen
from tmatui.tui.widgets.panel import Section, SidePanel, counted
from tmatui.tui.widgets.table import Row, Table


class TablesScreen(ReviewScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("up", "move(-1)", "Row", "tables.up", help="Select a row"),
        key("down", "move(1)", "Row", "tables.down", help="Select a row"),
        key("pageup", "page(-1)", "Page", "tables.page_up", help="Move by a page"),
        key("pagedown", "page(1)", "Page", "tables.page_down", help="Move by a page"),
        key("home", "move(-1000000)", "First", "tables.first", help="Go to the first row, or the last"),
        key("end", "move(1000000)", "Last", "tables.last", help="Go to the first row, or the last"),
        key("enter", "open", "Open", "tables.open", show=True, help="Open the image in the viewer"),
        key("left", "sort(-1)", "Sort", "tables.sort_left", show=True, help="Sort by another column"),
        key("right", "sort(1)", "Sort", "tables.sort_right", show=True, help="Sort by another column"),
        key("space", "reverse", "Reverse", "tables.reverse", help="Reverse the order"),
        key("c", "by_case", "Cases", "tables.cases", show=True, help="A row for each case, or for each image"),
        key("k", "cutoff", "Cut-off", "tables.cutoff", show=True, help="Compare each case with a cut-off"),
        key("e", "export", "Export", "tables.export", show=True, help="Export tables, a report, GeoJSON or the model"),
        key("s", "sign_off", "Sign off", "tables.sign_off", show=True, help="Sign the image off, or reopen it"),
        key("y", "by_eye", "By eye", "tables.by_eye", show=True, help="Note a percentage estimated by eye"),
        key("x", "exclude", "Exclude", "tables.exclude", show=True, help="Exclude the image, or take it back in"),
        key("slash", "find", "Find", "tables.find", help="Find an image by its name or its case"),
    ]
    DEFAULT_CSS = """
    TablesScreen {
        #body, &.roomy #body { layout: vertical; padding: 0; }
        &.roomy Table { margin-top: 1; }
        #below { height: 7; padding: 0 1; border-top: solid $faint; }
        #curve { width: 38%; max-width: 70; margin-left: 3; }
        &.roomy #below { height: 12; }
    }
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.table, self.scores = Table(), Scoreboard(self, self._show)
        self.by_case = self.has_mixed_total = False
        self.cutoff_percent: float | None = None
        self.curve: list[CurvePoint] = []
        self._curve_of: object = None
        self._would_replace: Path | None = None

    def compose_body(self) -> ComposeResult:
        yield self.table
        with Horizontal(id="below"):
            yield SidePanel(partial(tables_panel.about_row, self), "about")
            yield SidePanel(self._describe_curve, "curve")

    def refresh_study(self) -> None:
        self.by_case &= self._has_cases()
        self.refresh_bindings()
        self._show()
        self.scores.follow(row.name for row in self.table.rows_in_sight())

    def visit(self, image: str, point: tuple[float, float] | None) -> None:
        self.by_case = False
        self._show()
        self.refresh_bindings()
        self.table.select(image)

    def place(self) -> Place | None:
        """For a case, its first core."""
        if (row := self.table.row) is None or not self.by_case:
            return (row.name, None) if row else None
        cores = [image for image in self.study.layout().images.values() if image.case == row.name]
        return min(cores, key=lambda core: not is_usable(core)).name, None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        match action:
            case "by_case":
                return self._has_cases()
            case "cutoff":
                return self.by_case
            case "sign_off" | "by_eye":
                return self.shell.labelling is NUCLEI and not self.by_case
            case "exclude":
                return not self.by_case
        return super().check_action(action, parameters)

    def on_table_changed(self) -> None:
        self.query_one("#about").refresh()
        self.scores.follow(row.name for row in self.table.rows_in_sight())

    async def on_table_opened(self) -> None:
        await self.action_open()

    def action_move(self, rows: int) -> None:
        self.table.move(rows)

    def action_page(self, pages: int) -> None:
        self.table.move(pages * self.table.page_rows)

    def action_sort(self, step: int) -> None:
        self.table.sort_by_neighbour(step)

    def action_reverse(self) -> None:
        self.table.sort_by()

    async def action_open(self) -> None:
        await self.action_go("viewer")

    def action_find(self) -> None:
        self.ask_for_image(partial(self.visit, point=None))

    def action_by_case(self) -> None:
        place, self.by_case = self.place(), not self.by_case
        self.refresh_study()
        if place:
            self.table.select(self.study.layout().image(place[0]).case if self.by_case else place[0])

    def action_cutoff(self) -> None:
        def accept(text: str) -> None:
            self.cutoff_percent = as_percent(text)
            self._show()

        hint = "Say whether each case lies above it, below it, or cannot be told · empty for none"
        self.shell.push_screen(Prompt("Cut-off, %", hint, accept, _as_text(self.cutoff_percent)))

    def action_sign_off(self) -> None:
        if (row := self.table.row) is None:
            return
        if row.name in self.study.layout().sign_offs:
            self.edit(partial(self.study.reopen, row.name), f"Reopened {row.name}: its scores follow the model again")
        elif not self.scores.is_fresh(row.name):
            self.warn("Its scores are still being worked out")
        elif row.record.nuclei is None:
            self.warn("It has no scores to sign off")
        else:
            self.edit(partial(self.study.sign_off, row.name), f"Signed off {row.name}: its scores are frozen")

    def action_by_eye(self) -> None:
        def accept(image: str, text: str) -> None:
            self.study.note_by_eye(image, as_percent(text))
            self.saved(f"Noted for {image}")

        if row := self.table.row:
            hint, noted = f"Your own estimate for {row.name} · empty for none", self.study.layout().image(row.name)
            self.shell.push_screen(
                Prompt("Stained, %", hint, partial(accept, row.name), _as_text(noted.by_eye_percent))
            )

    def action_exclude(self) -> None:
        if row := self.table.row:
            self.toggle_exclusion(row.name)

    def action_export(self) -> None:
        self._would_replace = None
        name = f"{self.study.path.stem if self.study.path else 'study'}.xlsx"
        hint = f"The ending chooses: {' '.join(ENDINGS)}"
        self.shell.push_screen(Prompt("Export to", hint, self._export, name, PathSuggester()))

    def _export(self, text: str) -> None:
        path, ending = as_path(text), as_path(text).suffix.lower()
        if ending not in ENDINGS or not path.parent.is_dir():
            raise TmatuiError(f"give a name ending in {', '.join(ENDINGS)}, in a folder that exists")
        if path.exists() and path != self._would_replace:
            self._would_replace = path
            raise TmatuiError(f"{path} exists. Enter again replaces it")
        options: dict[str, Any] = {}
        if self.shell.labelling is not NUCLEI and ending in (".csv", ".xlsx"):
            options["table"] = "patterns"
        elif self.by_case and ending in (".csv", ".xlsx", ".html"):
            options = {"table": "cases" if ending == ".csv" else None, "cutoff_percent": self.cutoff_percent}

        def write() -> tuple[str, str]:
            try:
                errors = export(self.study, path, **options)
            except TmatuiError as error:
                self.call_later(self.say, "")
                raise TmatuiError(f"Not exported. {error}") from error
            missing = f", without scores for {counted(len(errors), 'unreadable image')}" * bool(errors)
            return f"Exported {path.resolve()}{missing}", "$warning" if errors else "$success"

        self.say(f"Exporting {path}…")
        self.work(f"export {path}", write, lambda outcome: (self.shell.study_screen or self).say(*outcome))

    def _has_cases(self) -> bool:
        images = self.study.layout().images.values()
        has_cases = any(image.case and not image.control for image in images)
        return has_cases and self.shell.labelling is NUCLEI and not self.shell.blind

    def _show(self) -> None:
        images, blind = list(self.study.layout().images.values()), self.shell.blind
        rows = [Row(one.name, self.scores.rows.get(one.name), not self.scores.is_fresh(one.name)) for one in images]
        done = [row.record for row in rows if not row.stale]
        is_complete = len(done) == len(rows)
        if self.shell.labelling is not NUCLEI:
            self.table.show("image", columns.pattern_columns(blind=blind), rows, None)
        elif self.by_case:
            waiting = {image.case for image, row in zip(images, rows, strict=True) if row.stale}
            cases = {case.case: case for case in case_scores(done, self.cutoff_percent) if case.case not in waiting}
            names = dict.fromkeys(image.case for image in images if image.case and not image.control)
            self.table.show(
                "case", columns.case_columns(self.cutoff_percent), [Row(n, cases.get(n)) for n in names], None
            )
        else:
            # A total of some of the images would pass for the study's.
            summed = total(done) if is_complete else None
            self.has_mixed_total = bool(summed and summed.basis not in ("", *BASIS_NOTES))
            last = Row("total", replace(summed, flags=("mixed",)) if summed and self.has_mixed_total else summed)
            self.table.show("image", columns.image_columns(images, blind=blind), rows, None if blind else last)
        self.remark("" if is_complete else f"scoring {len(done):,}/{len(rows):,}")
        self.query_one("#about").refresh()
        self.query_one("#curve").display = has_curve = self.shell.labelling is NUCLEI and not blind
        if has_curve and done and self._curve_of != (state := (self.study.revision, is_complete)):
            self._curve_of = state
            self.work("curve", self.study.learning_curve, self._take_curve)

    def _take_curve(self, curve: list[CurvePoint]) -> None:
        self.curve = curve
        self.query_one("#curve").refresh()

    def _describe_curve(self, width: int) -> Iterator[Section]:
        return tables_panel.learning_curve(self.curve, width, self.query_one("#curve").size.height)


def _as_text(percent: float | None) -> str:
    return "" if percent is None else f"{percent:g}"
