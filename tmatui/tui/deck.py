"""The order of the labelling screen's questions."""

from collections import deque
from collections.abc import Iterable

from tmatui.tui.cards import Card, Place

AHEAD = 4
"""Cards kept ready, so that a run of quick answers never waits for the model."""
_REMEMBERED = 30


class Deck:
    def __init__(self) -> None:
        self.current: Card | None = None
        self.ahead: list[Card] = []
        self._put_back: list[Card] = []
        """Those that an undo or a click pushed aside. They come again, last first, before the model's choices."""
        self._answered: deque[Card] = deque(maxlen=_REMEMBERED)

    def taken(self) -> set[Place]:
        """What the model may still offer, as it learns behind the reader, but must not be dealt."""
        return {card.place for card in (self.current, *self._put_back, *self._answered) if card}

    def offer(self, cards: Iterable[Card]) -> None:
        """The model's newest choices go before its older ones."""
        taken, unique = self.taken(), dict[Place, Card]()
        for card in (*cards, *self.ahead):
            if card.place not in taken:
                unique.setdefault(card.place, card)
        self.ahead = list(unique.values())[:AHEAD]

    def deal(self) -> Card | None:
        self.current = self._put_back.pop() if self._put_back else self.ahead.pop(0) if self.ahead else None
        return self.current

    def answered(self) -> None:
        if self.current:
            self._answered.append(self.current)
        self.current = None

    def set_aside(self) -> None:
        if self.current:
            self._put_back.append(self.current)
        self.current = None

    def take_back(self, place: Place) -> Card | None:
        """The card of an answer that has been undone, if it is still remembered."""
        cards = [card for card in self._answered if card.place == place]
        for card in cards:
            self._answered.remove(card)
        return cards[-1] if cards else None

    def lay(self, card: Card) -> None:
        """Makes a card the current one, out of turn."""
        self.set_aside()
        self.current = card
        self._put_back = [other for other in self._put_back if other.place != card.place]
        self.offer(())
