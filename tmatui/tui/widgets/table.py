"""A sortable table that fits its columns to the screen, and draws only the rows in sight."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rich.cells import cell_len
from textual import events
from textual.content import Content
from textual.geometry import Region, Size, clamp
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from tmatui.imaging.files import natural_key
from tmatui.tui.widgets.bars import shortened
from tmatui.tui.widgets.panel import strip_of

_GAP = 2


@dataclass(frozen=True, slots=True)
class Row:
    name: str
    record: Any
    """What the columns read. None until it has been worked out."""
    stale: bool = False


@dataclass(frozen=True, slots=True)
class Column:
    title: str
    value: Callable[[Any], Any]
    """What a record is sorted by. Those with None come last, whichever the direction."""
    cell: Callable[[Any, int], Content]
    """A record's cell, in at most so many columns."""
    width: int
    need: int = 0
    """Where the screen is too narrow, the columns with the highest go first."""
    widest: int = 0
    """It grows up to this, where there is room to spare."""
    is_text: bool = False


class Table(ScrollView, can_focus=False):
    """The first column holds the rows' names. The headings and the total stay in sight."""

    ALLOW_SELECT = False
    DEFAULT_CSS = """
    Table { height: 1fr; overflow: hidden auto; background: $background; }
    Table { scrollbar-size-vertical: 1; scrollbar-background: $background; }
    """

    class Changed(Message):
        """Another row is selected."""

    class Opened(Message):
        """A double click on the selected row."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self._selected, self._place = "", 0
        self._names = ""
        self._columns: Sequence[Column] = ()
        self._total: Row | None = None
        self._sorted_by, self._descending = "", False
        self._widths: dict[str, int] = {}

    @property
    def row(self) -> Row | None:
        return self.rows[self._place] if self.rows else None

    @property
    def page_rows(self) -> int:
        return max(self.size.height - 1 - (self._total is not None), 1)

    def rows_in_sight(self) -> list[Row]:
        return self.rows[self.scroll_offset.y :][: self.page_rows]

    def show(self, names: str, columns: Sequence[Column], rows: Sequence[Row], total: Row | None) -> None:
        """`names` heads the first column."""
        self._names, self._columns, self.rows, self._total = names, columns, list(rows), total
        self.virtual_size = Size(0, len(rows) + 1 + (total is not None))
        self._fit()
        self._sort()

    def move(self, rows: int) -> None:
        if self.rows:
            self.select(self.rows[clamp(self._place + rows, 0, len(self.rows) - 1)].name)

    def select(self, name: str) -> None:
        self._selected = name
        self._find_selected()
        around = Region(0, self._place, 1, self.size.height - self.page_rows + 1)
        self.scroll_to_region(around, animate=False, immediate=True)
        self.refresh()
        self.post_message(self.Changed())

    def sort_by_neighbour(self, step: int) -> None:
        titles = list(self._widths)
        self.sort_by(titles[(titles.index(self._sort_title) + step) % len(titles)])

    def sort_by(self, title: str | None = None) -> None:
        """Names and texts rise, numbers fall. The present column again, or none, reverses the order."""
        if title in (None, self._sort_title):
            self._descending = not self._descending
        else:
            self._descending = any(column.title == title and not column.is_text for column in self._columns)
        self._sorted_by = title or self._sort_title
        self._sort()
        self.move(-len(self.rows))

    def on_resize(self) -> None:
        self._fit()

    def on_click(self, event: events.Click) -> None:
        if not (offset := event.get_content_offset(self)):
            return
        if offset.y == 0:
            right = 1
            for title, width in self._widths.items():
                if offset.x < (right := right + width + _GAP):
                    self.sort_by(title)
                    break
        elif offset.y <= len(rows := self.rows_in_sight()):
            self.select(rows[offset.y - 1].name)
            if event.chain == 2:
                self.post_message(self.Opened())

    def render_line(self, y: int) -> Strip:
        rows, style = self.rows_in_sight(), ""
        if y == 0:
            line = self._line([self._heading(title) for title in self._widths])
        elif y <= len(rows):
            line, style = self._cells(rows[y - 1]), "on $primary 22%" if rows[y - 1] is self.row else ""
        elif y == len(rows) + 1 and self._total:
            line, style = self._cells(self._total), "bold on $panel"
        else:
            line = Content()
        width = self.scrollable_content_region.width
        return strip_of(self, line.truncate(width, pad=True).stylize_before(style), width)

    @property
    def _sort_title(self) -> str:
        return self._sorted_by if self._sorted_by in self._widths else self._names

    def _sort(self) -> None:
        column = next((column for column in self._columns if column.title == self._sort_title), None)
        self.rows.sort(key=lambda row: natural_key(row.name), reverse=self._descending and not column)
        if column:
            values = {row.name: None if row.record is None else column.value(row.record) for row in self.rows}
            known = [row for row in self.rows if values[row.name] is not None]
            known.sort(key=lambda row: values[row.name], reverse=self._descending)  # type: ignore[arg-type,return-value]
            self.rows = known + [row for row in self.rows if values[row.name] is None]
        self._find_selected()
        self.refresh()

    def _find_selected(self) -> None:
        self._place = next((place for place, row in enumerate(self.rows) if row.name == self._selected), 0)

    def _fit(self) -> None:
        longest = max([cell_len(row.name) for row in self.rows] + [len(self._names) + 2, 8])
        room = self.size.width - 2
        names = min(longest, room // 3)
        widths, room = {}, room - names
        for column in sorted(self._columns, key=lambda column: column.need):
            if (width := self._narrowest(column)) + _GAP <= room:
                widths[column.title], room = width, room - width - _GAP
        more = min(longest - names, room)
        names, room = names + more, room - more
        for column in (column for column in self._columns if column.title in widths):
            more = clamp(column.widest - widths[column.title], 0, room)
            widths[column.title], room = widths[column.title] + more, room - more
        self._widths = {self._names: names} | {
            one.title: widths[one.title] for one in self._columns if one.title in widths
        }

    def _heading(self, title: str) -> Content:
        if title != self._sort_title:
            return Content.styled(title, "$muted")
        arrow, is_text = "↓" if self._descending else "↑", self._is_text(title)
        return Content.styled(title + arrow if is_text else arrow + title, "bold $accent")

    def _cells(self, row: Row) -> Content:
        cells = [Content(shortened(row.name, self._widths[self._names]))]
        for column in (column for column in self._columns if column.title in self._widths):
            if row.record is None:
                cells.append(Content.styled("" if column.is_text else "·", "$muted"))
            else:
                cell = column.cell(row.record, self._widths[column.title])
                cells.append(cell.stylize("$muted") if row.stale else cell)
        return self._line(cells)

    def _line(self, cells: Sequence[Content]) -> Content:
        """A number's heading may put its arrow in the gap before it."""
        line = Content()
        for cell, (title, width) in zip(cells, self._widths.items(), strict=True):
            gap, spare = _GAP if line else 1, width - cell.cell_length
            line += (
                cell.pad_left(gap).pad_right(max(spare, 0))
                if self._is_text(title)
                else cell.pad_left(max(gap + spare, 1))
            )
        return line

    def _narrowest(self, column: Column) -> int:
        """No number is longer than the total."""
        total = self._total.record if self._total and not column.is_text else None
        return max(column.width, len(column.title) + column.is_text, 0 if total is None else len(column.cell(total, 0)))

    def _is_text(self, title: str) -> bool:
        return all(column.is_text for column in self._columns if column.title == title)
