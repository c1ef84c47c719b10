"""What a learner is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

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

    def class_weights(self) -> tuple[float, float]:
        """Of a malignant example and of a benign one, at a prior of 1, for the two classes to weigh the same."""
        totals = np.array([self.segments.prior @ (self.labels == name) + 2 for name in ("malignant", "benign")])
        malignant, benign = (totals.mean() / totals).tolist()
        return malignant, benign

    @classmethod
    def none(cls) -> Self:
        """No examples, and so no knowledge of how many features one would have."""
        table, column = np.zeros((0, 0), np.float32), np.zeros(0, np.float32)
        segments = Segments(np.zeros((0, 2), np.float32), table, table, column, column)
        return cls(segments, np.zeros(0, np.str_), np.zeros(0, np.int8), np.zeros(0, int))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        columns = (np.concatenate([getattr(part, name) for part in parts]) for name in ("labels", "stained", "images"))
        return cls(Segments.join([part.segments for part in parts]), *columns)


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
