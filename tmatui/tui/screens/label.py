"""The labelling screen: one segment at a time, one key for each."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from tmatui.errors import TmatuiError
from tmatui.store.contents import Edit
from tmatui.store.records import Label
from tmatui.tasks.task import NUCLEI, UNSURE
from tmatui.tui.cards import Card, Look, Painter
from tmatui.tui.deck import AHEAD, Deck
from tmatui.tui.presses import Press, Presses
from tmatui.tui.screens.base import StudyScreen, key
from tmatui.tui.screens.label_side import LabelSide
from tmatui.tui.tally import Tally
from tmatui.tui.widgets.picture import PictureView

_ZOOMS = range(-5, 4)
_FRESH = 2
"""Cards drawn after each answer. The rest of those ahead are the model's earlier choices."""
_SETTLED = "More labels have stopped changing the scores."


class LabelScreen(StudyScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        *(key(str(n), f"answer({n})", "Label", f"label.class_{n}", show=True) for n in range(1, 5)),
        key("enter,space", "accept", "Accept", "label.accept", help="Accept the model's guess"),
        key("x", "unsure", "Unsure", "label.unsure", help="Answer unsure"),
        key("s", "flip_stain", "Stain", "label.stain", help="Flip the stain call, to be saved with the answer"),
        key("plus,equals_sign", "zoom(1)", "Zoom", "label.zoom_in", show=True, help="Zoom in"),
        key("minus", "zoom(-1)", "Zoom", "label.zoom_out", show=True, help="Zoom out"),
        key("o", "outline", "Outline", "label.outline", show=True, help="Hide or show the outline"),
    ]
    DEFAULT_CSS = """
    LabelScreen {
        #columns { align-horizontal: center; padding: 0 1; }
        &.roomy #columns { padding: 1 1 0 1; }
    }
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.deck = Deck()
        self.patch, self.overview = PictureView("patch"), PictureView("overview")
        self.tally = Tally(self, self._refresh_panels)
        self._painter, self._presses = Painter(self.study), Presses()
        self._look = Look(self.colours)
        self.stain_call: bool | None = None
        self._revision: int | None = None
        """The study's revision after this screen's last edit. Any other means that the deck is out of date."""
        self.labels: list[Label] = []
        """The reader's own, newest first."""
        self._side = LabelSide(self)
        self._last_press_answered = self._took_back = self._awaiting_card = self.exhausted = False

    def compose_body(self) -> ComposeResult:
        yield Horizontal(self.patch, self._side, id="columns")

    def on_mount(self) -> None:
        self._arrange()
        if images := self.study.layout().usable():
            self.patch.show(partial(self._painter.whole, images[0].name))

    def on_resize(self) -> None:
        self._arrange()

    def on_picture_view_canvas_changed(self) -> None:
        self._refill()

    def on_click(self, event: events.Click) -> None:
        """A click on either picture asks about the segment there."""
        card, view = self.deck.current, event.widget
        if card and isinstance(view, PictureView) and view.drawn_at and (pixel := view.pixel_at(event)):
            if view is self.patch:
                window = self._painter.patch_window(card.query, self._look, view.canvas)
            else:
                window = self._painter.overview_window(card.query.image, view.canvas)
            (x, y), layout = window.to_file(*pixel), self.study.layout()
            image = layout.image(card.query.image)
            box = layout.box(image)
            if (
                0 <= x - box.x < box.width
                and 0 <= y - box.y < box.height
                and layout.image_at(image.file, x, y) == image
            ):
                self.visit(image.name, (x, y))

    def on_mouse_scroll_up(self) -> None:
        self.action_zoom(1)

    def on_mouse_scroll_down(self) -> None:
        self.action_zoom(-1)

    def refresh_study(self) -> None:
        self._side.read_keys()
        if self._revision != self.study.revision:
            self._note_own_edit()
            self._start_afresh()
        self._restyle(theme=self.colours)
        self._follow()

    def visit(self, image: str, point: tuple[float, float] | None) -> None:
        if point:
            self.refresh_study()
            self._ask_about(image, *point, snap=True)

    def undone(self, edit: Edit) -> None:
        """Shows the patch of an undone answer again."""
        labels = [record for record in edit.after if isinstance(record, Label)]
        if len(labels) != 1 or labels[0].task != self.shell.labelling.name:
            return
        (label,) = labels
        if image := self.study.layout().image_at(label.file, label.x, label.y):
            self._note_own_edit()
            if card := self.deck.take_back((image.name, label.x, label.y)):
                self._lay(card)
            else:
                self._ask_about(image.name, label.x, label.y, snap=False)

    def explain(self, binding: Binding) -> str:
        if str(binding.id).startswith("label.class_"):
            return f"Answer {self.shell.labelling.classes[int(str(binding.id)[-1]) - 1]}"
        return super().explain(binding)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        match action, parameters:
            case "answer", (int(number),):
                return number <= len(self.shell.labelling.classes)
            case "accept", _:
                return not self.shell.blind
            case "flip_stain", _:
                return self.shell.labelling is NUCLEI
        return super().check_action(action, parameters)

    def action_answer(self, number: int) -> None:
        self._answer(self.shell.labelling.classes[number - 1])

    def action_accept(self) -> None:
        self._answer(None)

    def action_unsure(self) -> None:
        self._answer(UNSURE)

    def action_flip_stain(self) -> None:
        if (card := self._card_in_sight()) and card.query.stained is not None:
            # Blind, the key cannot flip a call that is hidden, so it steps through the reader's own.
            order = [None, True, False] if self.shell.blind else [None, not card.query.stained]
            place = order.index(self.stain_call) if self.stain_call in order else -1
            self.stain_call = order[(place + 1) % len(order)]
            self._refresh_panels()

    def action_zoom(self, step: int) -> None:
        if self._look.zoom + step in _ZOOMS:
            self._restyle(zoom=self._look.zoom + step)

    def action_outline(self) -> None:
        self._restyle(outline=not self._look.outline)

    async def action_go(self, name: str) -> None:
        """The viewer opens at the patch on show."""
        if name == "viewer" and (card := self.deck.current):
            await self.shell.go(name, card.query.image, (card.query.x, card.query.y))
        else:
            await self.shell.go(name)

    def action_redo(self) -> None:
        if self._took_back:
            self.say("Nothing to redo")
        else:
            super().action_redo()

    def _answer(self, answer: str | None) -> None:
        """None accepts the guess."""
        press = self._presses.judge(self.shell.key_press.key, self.shell.key_press.time)
        if press is Press.HELD and self._last_press_answered and self._revision == self.study.revision:
            self.action_undo()
            self._took_back = True
            self.say("A held key gives one answer")
        if press is not Press.DELIBERATE:
            return
        self._last_press_answered = False
        if not (card := self._card_in_sight()):
            return
        query, answer = card.query, answer or card.query.guess
        if self.shell.save(lambda: self.study.label(*card.place, answer, self.stain_call, query.task)):
            self._last_press_answered, self._took_back = True, False
            self.deck.answered()
            self.deck.deal()
            self._show()
            self._note_own_edit()
            self.say(f"Saved: {answer}")
            self._follow()

    def _card_in_sight(self) -> Card | None:
        """The current card, if the reader could see it when they pressed the key."""
        if self.deck.current and self.patch.drawn_at is not None and self.patch.drawn_at <= self.shell.key_press.time:
            return self.deck.current
        if not self.exhausted:
            self.say("That key came before the patch was on screen, and was ignored", "$warning")
        return None

    def _note_own_edit(self) -> None:
        self._revision = self.study.revision
        own = (self.study.reader, self.shell.labelling.name)
        labels = [label for label in self.study.store.records(Label) if (label.reader, label.task) == own]
        self.labels = sorted(labels, key=lambda label: -label.time)

    def _start_afresh(self) -> None:
        had_card = self.deck.current is not None
        self.deck, self._took_back, self._awaiting_card = Deck(), False, False
        if had_card:
            self._show()

    def _follow(self) -> None:
        self._refresh_panels()
        self._refill()

    def _refill(self) -> None:
        if self._revision is None or not (self.shell.preparation.ready or self.shell.preparation.finished):
            return
        deck, look, canvases = self.deck, self._look, (self.patch.canvas, self.overview.canvas)
        task, preparation = self.shell.labelling.name, self.shell.preparation

        def choose() -> tuple[list[Card], bool]:
            finished, taken, kept = preparation.finished, deck.taken(), {card.place: card for card in deck.ahead}
            cards = [Card(query) for query in self.study.next_queries(AHEAD + 3, task)]
            cards = [card for card in cards if card.place not in taken]
            # With nothing on screen, the first card should not wait for the others.
            count = max(_FRESH, AHEAD - len(kept)) if deck.current else 1
            cards = [replace(kept.get(card.place, card), query=card.query) for card in cards[:count]]
            drawn = []
            for card in cards:
                try:
                    drawn.append(self._painter.ready(card, look, *canvases))
                except TmatuiError as error:
                    self.app.call_later(self.shell.lose, card.query.image, error)
            return drawn, finished and not cards

        self.work("questions", choose, lambda outcome: self._take(deck, *outcome))

    def _take(self, deck: Deck, cards: list[Card], none_left: bool) -> None:
        if deck is not self.deck:
            return
        deck.offer(cards)
        if deck.current is None and not self._awaiting_card:
            self.exhausted = none_left
            if deck.deal():
                self._show()
            if cards:
                self._refill()
        if not self.shell.blind:
            self.tally.follow(deck.current.query.image if deck.current else None)
        self._refresh_panels()

    def _ask_about(self, image: str, x: float, y: float, *, snap: bool) -> None:
        deck, task = self.deck, self.shell.labelling.name
        deck.set_aside()
        self._awaiting_card = True

        def fetch() -> Card | None:
            try:
                return Card(self.study.query_at(image, x, y, task, snap=snap))
            except TmatuiError as error:
                self.app.call_later(self.shell.report, error)
                return None

        def take(card: Card | None) -> None:
            if deck is self.deck and self._awaiting_card:
                self._lay(card or deck.deal())

        self.work("point", fetch, take)

    def _lay(self, card: Card | None) -> None:
        self._awaiting_card = False
        if card:
            self.deck.lay(card)
        self._show()
        self._follow()

    def _show(self) -> None:
        card = self.deck.current
        patch, overview = self._painter.pictures(card, self._look) if card else (None, None)
        self.patch.show(patch)
        self.overview.show(overview)
        self.stain_call, self.exhausted = None, False

    def _restyle(self, **changes: object) -> None:
        look = replace(self._look, **changes)  # type: ignore[arg-type]
        if look != self._look:
            self._look = look
            if card := self.deck.current:
                patch, overview = self._painter.pictures(card, look)
                self.patch.show(patch, same_subject=True)
                self.overview.show(overview, same_subject=True)
            self._refill()

    def _arrange(self) -> None:
        """The patch is about square, and the rest of the width goes to the side."""
        width, height = self.app.size
        self._side.fit(width, height)
        self.set_class(self._side.has_class("roomy"), "roomy")
        self.patch.styles.max_width = round(2.4 * (height - 3))

    def _refresh_panels(self) -> None:
        self._side.follow()
        self.remark(_SETTLED if self.tally.settled and not self.shell.blind else "")
