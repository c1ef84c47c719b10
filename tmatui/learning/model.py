"""What a learner is given, and what it gives back."""

from dataclasses import dataclass
from typing import Protocol, Self

from tmatui.arrays import Array
from tmatui.imaging.segments import Segments


@dataclass(frozen=True, slots=True)
class Examples:
    """Labelled segments, oldest label first. There may be none."""

    segments: Segments
    labels: Array
    """(n,) str: a class of the task, or "nucleus" for a nucleus of unknown class."""
    stained: Array
    """(n,) int8: the reader's stain call, 1 or 0, or -1 where none was made."""
    images: Array
    """(n,) int: equal for segments of one image."""

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Array | slice) -> Self:
        return type(self)(self.segments[rows], self.labels[rows], self.stained[rows], self.images[rows])


@dataclass(frozen=True, slots=True)
class Pool:
    """The segments that a queue may ask about: unlabelled ones, from any number of images."""

    segments: Segments
    images: Array
    """(n,) int, numbered as in `Examples.images`."""


class Model(Protocol):
    """A fitted learner. A row's answer does not depend on the other rows."""

    def probabilities(self, segments: Segments) -> Array:
        """(n, classes), in the task's order of classes; each row sums to 1."""

    def draws(self, segments: Segments, count: int) -> Array:
        """(count, n, classes): the probabilities under other models that the labels allow. Seeded."""
