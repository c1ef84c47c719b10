"""Tells a deliberate key press from a held or bouncing key. A terminal sends the same byte for all three."""

from enum import Enum, auto

CLICK = "click"

_REPEAT_GAP_S = 0.1
"""The slowest common auto-repeat, macOS's, comes every 0.09 s. No reader judges a picture faster."""
_DOUBLE_CLICK_S = 0.35
_SLIP_S = 0.04
"""Two different keys this close together were struck by one finger."""
_REPEAT_DELAY_S = 0.8
"""Auto-repeat starts 0.25 to 0.75 s after a key goes down."""


class Press(Enum):
    DELIBERATE = auto()
    REPEAT = auto()
    HELD = auto()
    """A repeat which shows that the last "deliberate" press was only the first repeat of a held key.

    Nothing sets that one apart until the others follow it, and waiting for them would slow every quick reader.
    """


class Presses:
    def __init__(self) -> None:
        self._key, self._time_s = "", float("-inf")
        self._doubtful_since_s: float | None = None
        self._repeats = 0

    def judge(self, key: str, time_s: float) -> Press:
        gap_s, same = time_s - self._time_s, key == self._key
        self._key, self._time_s = key, time_s
        if not same:
            self._doubtful_since_s = None
            return Press.REPEAT if gap_s < _SLIP_S else Press.DELIBERATE
        if gap_s >= (_DOUBLE_CLICK_S if key == CLICK else _REPEAT_GAP_S):
            self._doubtful_since_s = time_s if gap_s < _REPEAT_DELAY_S and key != CLICK else None
            self._repeats = 0
            return Press.DELIBERATE
        self._repeats += 1
        # A bounce is one extra stroke, or a few within milliseconds.
        if self._doubtful_since_s is not None and self._repeats > 1 and time_s - self._doubtful_since_s > _SLIP_S:
            self._doubtful_since_s = None
            return Press.HELD
        return Press.REPEAT
