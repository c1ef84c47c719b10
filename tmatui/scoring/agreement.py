"""How well two readings agree. A figure that the data cannot give is None."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tmatui.arrays import Array


@dataclass(frozen=True, slots=True)
class Detection:
    """`matched` pairs between the points `found` and those `marked` in the reference."""

    matched: int
    found: int
    marked: int

    @classmethod
    def total(cls, parts: Sequence[Self]) -> Self:
        return cls(*(sum(getattr(part, name) for part in parts) for name in ("matched", "found", "marked")))

    @property
    def precision(self) -> float | None:
        return _ratio(self.matched, self.found)

    @property
    def recall(self) -> float | None:
        return _ratio(self.matched, self.marked)

    @property
    def f_score(self) -> float | None:
        return _ratio(2 * self.matched, self.found + self.marked)


@dataclass(frozen=True, slots=True)
class Confusion:
    classes: tuple[str, ...]
    counts: Array
    """(classes, classes): a row for each class of the reference, a column for each class called."""

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    def recall(self, label: str) -> float | None:
        """Of two classes, the positive one's is the sensitivity and the other's the specificity."""
        row = self.classes.index(label)
        return _ratio(self.counts[row, row], self.counts[row].sum())

    @property
    def accuracy(self) -> float | None:
        return _ratio(self.counts.trace(), self.total)

    @property
    def balanced_accuracy(self) -> float | None:
        """The mean recall of the reference's classes, if it has at least two."""
        recalls = [recall for label in self.classes if (recall := self.recall(label)) is not None]
        return float(np.mean(recalls)) if len(recalls) > 1 else None

    @property
    def kappa(self) -> float | None:
        """Agreement beyond chance (Cohen, 1960)."""
        by_chance = int(self.counts.sum(axis=0) @ self.counts.sum(axis=1))
        return _ratio(self.total * int(self.counts.trace()) - by_chance, self.total**2 - by_chance)


def confusion(reference: Array, called: Array, classes: tuple[str, ...]) -> Confusion:
    """Count pairs of labels, both (n,) str. A pair with a label outside `classes` is left out."""
    counts = [[np.count_nonzero((reference == row) & (called == column)) for column in classes] for row in classes]
    return Confusion(classes, np.array(counts))


def intraclass_correlation(scores: Array) -> float | None:
    """ICC(2,1) of (images, readers) scores: two-way random effects, absolute agreement (Shrout and Fleiss, 1979)."""
    if len(scores) < 2:
        return None
    images, readers = scores.shape
    by_image, by_reader = scores.mean(axis=1), scores.mean(axis=0)
    between_images, between_readers = readers * by_image.var(ddof=1), images * by_reader.var(ddof=1)
    error = np.sum((scores - by_image[:, None] - by_reader + scores.mean()) ** 2) / ((images - 1) * (readers - 1))
    spread = between_images + (readers - 1) * error + readers * (between_readers - error) / images
    return float((between_images - error) / spread) if spread > 1e-12 else None


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
