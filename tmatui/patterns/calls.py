"""From counts of patches to a word for a core or an antibody, and whether such words agree."""

from collections.abc import Iterable
from dataclasses import dataclass

NUCLEAR, CYTOPLASMIC, MIXED, NEGATIVE = "nuclear", "cytoplasmic", "mixed", "negative"

LEAST_STAINED_SHARE = 0.02
"""Of the patches with tissue. Below it, the brown may be no more than an edge or a fold."""
DOMINANT_SHARE = 2 / 3


@dataclass(frozen=True, slots=True)
class PatchCounts:
    background: int = 0
    connective: int = 0
    cytoplasmic: int = 0
    nuclear: int = 0

    @property
    def nuclear_share(self) -> float | None:
        """Of the stained patches."""
        return self.nuclear / (self.nuclear + self.cytoplasmic) if self.nuclear or self.cytoplasmic else None

    @property
    def pattern(self) -> str | None:
        """None without tissue: bare glass says nothing of an antibody."""
        stained = self.cytoplasmic + self.nuclear
        if not self.connective + stained:
            return None
        if stained < LEAST_STAINED_SHARE * (self.connective + stained):
            return NEGATIVE
        if max(self.nuclear, self.cytoplasmic) < DOMINANT_SHARE * stained:
            return MIXED
        return NUCLEAR if self.nuclear > self.cytoplasmic else CYTOPLASMIC


def agreement(patterns: Iterable[str | None]) -> str | None:
    """Of antibodies against one protein: "agree", "partly agree" or "disagree". None for fewer than two."""
    called = [pattern for pattern in patterns if pattern]
    if len(called) < 2:
        return None
    if len(set(called)) == 1:
        return "agree"
    return "partly agree" if set(called) in ({MIXED, NUCLEAR}, {MIXED, CYTOPLASMIC}) else "disagree"
