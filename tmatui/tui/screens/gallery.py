"""The gallery: fix the wrong ones on a page, and confirm the rest with one key."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical

from tmatui.store.contents import Edit
from tmatui.store.records import Label
from tmatui.study.review.gallery import DOUBTED, Page, Selection, Tile, confirm, find_page
from tmatui.tasks.task import NUCLEI, NUCLEUS, UNSURE
from tmatui.tui.presses import Press, Presses
from tmatui.tui.screens import gallery_tiles
from tmatui.tui.screens.base import key
from tmatui.tui.screens.gallery_tiles import KINDS, TilePicture
from tmatui.tui.screens.review import Place, ReviewScreen
from tmatui.tui.screens.touring import DIRECTIONS
from tmatui.tui.widgets.bars import bound_keys, key_text
from tmatui.tui.widgets.contact_sheet import ContactSheet
from tmatui.tui.widgets.panel import Section, SidePanel, counted
from tmatui.tui.widgets.picture import PictureView

Option = TypeVar("Option")

_TILE_RADII = 6.5
_CONTEXT_TILES = 2.5
_NOT_SEEN = "That key came before the whole page was on screen, and was ignored"
_SHORTEST_LOOK_S = 0.8
"""Between two confirmations. A held key first repeats sooner than this, and no reader checks a page so fast."""


class GalleryScreen(ReviewScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            key(way, f"move{step}", "Move", f"gallery.{way}", show=True, help="Select a tile")
            for way, step in DIRECTIONS.items()
        ),
        *(key(str(n), f"answer({n})", "Fix", f"gallery.class_{n}", show=True) for n in range(1, 5)),
        key(
            "enter", "confirm", "Confirm page", "gallery.confirm", show=True, help="Save the whole page as it is shown"
        ),
        key("x", "unsure", "Unsure", "gallery.unsure", help="Mark this one unsure"),
        key("s", "flip_stain", "Stain", "gallery.stain", help="Flip this one's stain call"),
        key("escape", "discard", "Discard", "gallery.discard", help="Drop the fixes on this page"),
        key("left_square_bracket,pageup", "turn(-1)", "Page", "gallery.previous", show=True, help="Previous page"),
        key(
            "right_square_bracket,pagedown",
            "turn(1)",
            "Page",
            "gallery.next",
            show=True,
            help="Next page, saving nothing",
        ),
        key(
            "w",
            "filter('kind')",
            "Show",
            "gallery.kind",
            help="Show the least sure, your doubted labels, or disagreements",
        ),
        key("c", "filter('label')", "Class", "gallery.class", help="Filter by class"),
        key("d", "filter('grade')", "Grade", "gallery.grade", help="Filter by stain grade"),
        key("i", "filter('image')", "Image", "gallery.image", help="Show this tile's image only, or all again"),
        key("slash", "find", "Find", "gallery.find", help="Filter by an image that you name"),
        key("o", "outline", "Outline", "gallery.outline", help="Hide or show the outlines"),
    ]
    DEFAULT_CSS = """
    GalleryScreen {
        #side { min-width: 27; }
        #context { height: 36%; max-height: 22; }
        &.roomy #context { margin-bottom: 1; }
    }
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.sheet, self.context = ContactSheet(), PictureView("context")
        self.selection = Selection(self.shell.labelling.name)
        self.page: Page | None = None
        """As it was found; None while it is being looked for."""
        self.tiles: list[Tile] = []
        """The page as it is shown, with the reader's fixes."""
        self.index = 0
        self._before_fixes: list[list[Tile]] = []
        self._passed: list[Sequence[Tile]] = []
        self._confirmed: list[tuple[Selection, Page, list[Tile]]] = []
        self._asked_for: object = None
        self._has_outlines = True
        self._presses, self._confirmed_at_s = Presses(), float("-inf")
        self._read = lru_cache(256)(lambda image, window: window.read(self.study.picture(image)))

    @property
    def tile(self) -> Tile | None:
        return self.tiles[self.index] if self.tiles else None

    @property
    def page_number(self) -> int:
        return len(self._passed) + 1

    @property
    def fix_count(self) -> int:
        return sum(old != new for old, new in zip(self._as_found(), self.tiles, strict=False))

    def compose_body(self) -> ComposeResult:
        yield self.sheet
        with Vertical(id="side"):
            yield self.context
            yield SidePanel(self._describe)

    def refresh_study(self) -> None:
        if self.shell.blind:
            self.selection = Selection(self.selection.task, image=self.selection.image)
        # A page never changes under the reader's eyes just because more images are ready.
        if self._asked_for != self._request() or (self.page and not self.page.tiles):
            self._load()
        else:
            self._repaint()

    def undone(self, edit: Edit) -> None:
        """Shows a page that is taken back as it was confirmed, so that a slip can be mended."""
        points = {(record.x, record.y) for record in edit.after if isinstance(record, Label)}
        if self._confirmed and points and points <= {(tile.x, tile.y) for tile in self._confirmed[-1][2]}:
            self.selection, page, tiles = self._confirmed.pop()
            self._passed = [passed for passed in self._passed if passed is not page.tiles]
            self._asked_for = self._request()
            self._lay(page, tiles)

    def place(self) -> Place | None:
        return (self.tile.image, (self.tile.x, self.tile.y)) if self.tile else None

    def explain(self, binding: Binding) -> str:
        if str(binding.id).startswith("gallery.class_"):
            return f"Make this one {self.shell.labelling.classes[int(str(binding.id)[-1]) - 1]}"
        return super().explain(binding)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        match action, parameters:
            case "answer", (int(number),):
                return number <= len(self.shell.labelling.classes)
            case "filter", (field,) if field != "image":
                return not self.shell.blind and (field != "grade" or self.shell.labelling is NUCLEI)
            case "flip_stain", _:
                return self.shell.labelling is NUCLEI
        return super().check_action(action, parameters)

    def on_contact_sheet_reshaped(self) -> None:
        if self.page and self._before_fixes:
            # The page may shrink, but keeps its fixes: they come first.
            order = sorted(range(len(self.tiles)), key=lambda index: self.tiles[index] == self._as_found()[index])
            order = sorted(order[: max(self.sheet.capacity, self.fix_count)])
            self._asked_for = self._request()
            self._lay(
                replace(self.page, tiles=tuple(self.page.tiles[i] for i in order)), [self.tiles[i] for i in order]
            )
            self._before_fixes = [self._as_found()]
        else:
            self.refresh_study()

    def on_contact_sheet_picked(self, message: ContactSheet.Picked) -> None:
        """A click on the selected tile gives it the next class."""
        if message.index == self.index and self.tile:
            self._fix(replace(self.tile, label=_after(self.tile.label, self.shell.labelling.classes)))
        elif message.index < len(self.tiles):
            self.index = message.index
            self._repaint()

    def action_move(self, across: int, down: int) -> None:
        if 0 <= (index := self.index + across + down * self.sheet.shape.across) < len(self.tiles):
            self.index = index
            self._repaint()

    def action_answer(self, number: int) -> None:
        if self.tile:
            self._fix(replace(self.tile, label=self.shell.labelling.classes[number - 1]))

    def action_unsure(self) -> None:
        if self.tile:
            self._fix(replace(self.tile, label=UNSURE))

    def action_flip_stain(self) -> None:
        if (tile := self.tile) and tile.stained is not None:
            # Blind, the key cannot flip a call that is hidden, so it steps through the reader's own.
            blind_call = replace(
                tile, label=tile.label or NUCLEUS, stain_call=_after(tile.stain_call, (None, True, False))
            )
            self._fix(blind_call if self.shell.blind else tile.with_stain_flipped())

    def action_confirm(self) -> None:
        press, page = self.shell.key_press, self.page
        if self._presses.judge(press.key, press.time) is not Press.DELIBERATE or (page and not page.tiles):
            return
        if not (page and self._has_seen_page()) or press.time - self._confirmed_at_s < _SHORTEST_LOOK_S:
            self.warn(_NOT_SEEN)
            return
        revision, count = self.study.revision, self.fix_count
        if self.shell.save(partial(confirm, self.study, self.selection, page.tiles, self.tiles)):
            self._confirmed_at_s = press.time
            if self.study.revision != revision:
                self._confirmed.append((self.selection, page, self.tiles))
            if self.selection.kind == DOUBTED:
                self._passed.append(page.tiles)
            else:
                count = sum(bool(tile.label) for tile in self.tiles)
            self.say(f"Saved {counted(count, 'label')}")
            self._load()

    def action_discard(self) -> None:
        if self._before_fixes:
            self.tiles, self._before_fixes = self._before_fixes[0], []
            self.say("Dropped the fixes")
            self._repaint()

    def action_undo(self) -> None:
        if self._before_fixes:
            self.tiles = self._before_fixes.pop()
            self.say("Undone: a fix")
            self._repaint()
        else:
            super().action_undo()

    def action_redo(self) -> None:
        if self._may_leave_page():
            super().action_redo()

    def action_turn(self, step: int) -> None:
        if self.page and (self.page.tiles if step > 0 else self._passed) and self._may_leave_page():
            self._passed = [*self._passed, self.page.tiles] if step > 0 else self._passed[:-1]
            self._load()

    def action_filter(self, field: str) -> None:
        options: dict[str, Sequence[object]] = {
            "kind": list(KINDS),
            "label": [None, *self.shell.labelling.classes],
            "grade": [None, 0, 1, 2, 3],
            "image": [None, self.tile.image] if self.tile else [None],
        }
        self._select(**{field: _after(getattr(self.selection, field), options[field])})

    def action_find(self) -> None:
        if self._may_leave_page():
            self.ask_for_image(lambda image: self._select(image=image))

    def action_outline(self) -> None:
        self._has_outlines = not self._has_outlines
        self._repaint()

    def action_blind(self) -> None:
        if self._may_leave_page():
            self._passed, self._confirmed = [], []
            super().action_blind()

    def action_quit(self) -> None:
        if self._may_leave_page():
            super().action_quit()

    async def action_go(self, name: str) -> None:
        if self._may_leave_page():
            await super().action_go(name)

    def _may_leave_page(self) -> bool:
        if is_at_risk := bool(self._before_fixes and self.fix_count):
            keys = [key_text(bound_keys(self)[f"gallery.{name}"][0].key) for name in ("confirm", "discard")]
            self.warn("This page's fixes are not saved yet: {} saves the page, {} drops them".format(*keys))
        return not is_at_risk

    def _has_seen_page(self) -> bool:
        return self.sheet.showed_all(len(self.tiles), self.shell.key_press.time)

    def _select(self, **changes: Any) -> None:
        if self._may_leave_page():
            self.selection, self._passed = replace(self.selection, **changes), []
            self.say("")
            self._load()

    def _fix(self, tile: Tile) -> None:
        if not self._has_seen_page():
            self.warn(_NOT_SEEN)
        elif tile != self.tile:
            self._before_fixes.append(self.tiles)
            self.tiles = [*self.tiles[: self.index], tile, *self.tiles[self.index + 1 :]]
            self.say("")
            self._repaint()

    def _as_found(self) -> list[Tile]:
        """Blind, without the model's classes."""
        return [
            replace(tile, label="") if self.shell.blind else tile for tile in (self.page.tiles if self.page else ())
        ]

    def _request(self) -> object:
        return self.study.revision, self.selection, self.shell.blind, self.sheet.capacity, len(self._passed)

    def _load(self) -> None:
        request = self._asked_for = self._request()
        passed = {tile.place for tiles in self._passed for tile in tiles}
        ready = self.shell.preparation.ready
        self._lay(None)
        if self.sheet.capacity:
            find = partial(find_page, self.study, self.selection, self.sheet.capacity, ready, passed)
            self.work("page", find, partial(self._take_page, request, ready))

    def _take_page(self, request: object, ready: frozenset[str], page: Page) -> None:
        if request is not self._asked_for:
            return
        if page.tiles or ready == self.shell.preparation.ready:
            self._lay(page)
        else:
            self._load()

    def _lay(self, page: Page | None, tiles: list[Tile] | None = None) -> None:
        self.page, self.index, self._before_fixes = page, 0, []
        self.tiles = tiles or self._as_found()
        self._repaint(same_page=False)

    def _repaint(self, *, same_page: bool = True) -> None:
        pictures = [self._picture(tile, index == self.index) for index, tile in enumerate(self.tiles)]
        captions = [
            gallery_tiles.caption(
                new, self.sheet.shape.width - 1, selected=index == self.index, fixed=old != new, blind=self.shell.blind
            )
            for index, (old, new) in enumerate(zip(self._as_found(), self.tiles, strict=True))
        ]
        self.sheet.show(pictures, captions, self.colours.interface["background"], same_page=same_page)
        if pictures:
            close = pictures[self.index]
            wide = replace(close, span_px=_CONTEXT_TILES * close.span_px, selected=False)
            self.context.show(lambda canvas: wide(canvas.size_px(2 if canvas.cells.height > 10 else 1), canvas.coarse))
        else:
            self.context.show(None)
        self.query_one(SidePanel).refresh()

    def _picture(self, tile: Tile, selected: bool) -> TilePicture:
        layout = self.study.layout()
        span_px = _TILE_RADII * layout.batch(layout.image(tile.image)).radius_px
        colour = (tile.label or "outline") if self._has_outlines else None
        return TilePicture(self._read, tile.image, tile.outline, span_px, self.colours, colour, selected)

    def _describe(self, width: int) -> Iterator[Section]:
        return gallery_tiles.sections(self, self.query_one(SidePanel), width)


def _after(present: object, options: Sequence[Option]) -> Option:
    """The next in a ring; the first, after one that is not among them."""
    return options[(options.index(present) + 1) % len(options) if present in options else 0]
