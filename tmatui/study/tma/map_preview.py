"""A TMA map tried on a slide, before it gives any core its case."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from tmatui.errors import TmatuiError
from tmatui.exchange.importers import read_file
from tmatui.exchange.tma_map import TmaMap
from tmatui.store.records import Image
from tmatui.study.layout import Layout
from tmatui.study.tma.maps import better_orientation, mapped_cores


@dataclass(frozen=True)
class MapPreview:
    layout: Layout
    slide: str
    sheets: tuple[TmaMap, ...]
    """The first is the one that is tried, as the reader has turned it."""

    @classmethod
    def read(cls, path: Path, layout: Layout, slide: str) -> Self | None:
        """None for a list of images and cases, which needs no turning. The sheet named like the slide comes first."""
        found = [part for _, part in read_file(path)]
        maps = [part.tma_map for part in found if part.tma_map]
        if not maps and not any(part.facts for part in found):
            raise TmatuiError(f"{path}: neither a grid of cases nor a list of them")
        maps.sort(key=lambda sheet: sheet.title.casefold() not in (slide.casefold(), Path(slide).stem.casefold()))
        return cls(layout, slide, tuple(maps)) if maps else None

    @cached_property
    def _outcome(self) -> tuple[list[Image], str]:
        try:
            return mapped_cores(self.layout, self.slide, self.sheets[0]), ""
        except TmatuiError as error:
            return [], str(error)

    @property
    def cores(self) -> list[Image]:
        """With the map's cases, to be committed as they are; none if it does not fit."""
        return self._outcome[0]

    @property
    def misfit(self) -> str:
        """Why the map does not fit, with both shapes."""
        return self._outcome[1]

    @cached_property
    def advice(self) -> str | None:
        """A turn after which no blank of the map would fall on tissue."""
        return None if self.misfit else better_orientation(self.layout, self.slide, self.sheets[0])

    def changed(self, how: str) -> Self:
        """Flipped "horizontal" or "vertical", after a quarter "turn" clockwise, or with the next "sheet"."""
        first, *others = self.sheets
        if how == "sheet":
            return replace(self, sheets=(*others, first))
        return replace(self, sheets=(first.rotated() if how == "turn" else first.flipped(how), *others))
