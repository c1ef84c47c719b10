"""An import's options, what it has gathered from one file, and which image each thing in the file belongs to."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TypeVar

from tmatui.errors import TmatuiError
from tmatui.exchange.classes import Remapping
from tmatui.exchange.found import ImageFacts, Mark
from tmatui.store.records import Area, File, Label
from tmatui.study.image_names import ImageNames, Target, refuse_namesakes
from tmatui.study.layout import Layout
from tmatui.study.settings import nominal_mpp
from tmatui.study.sources import Sources

T = TypeVar("T", bound=Mark | ImageFacts)

UNDATED = -1.0
"""The time of a mark whose file gives none, until it is merged."""


@dataclass(frozen=True, slots=True)
class ImportOptions:
    """What a file may leave open."""

    image: str | None = None
    reader: str | None = None
    remap: Mapping[str, str] = field(default_factory=dict)
    units: str | None = None
    """Of a table's coordinates: "px" or "um"."""
    flip: str | None = None
    """Of a TMA map, before it is rotated: "horizontal" or "vertical"."""
    rotate: int = 0
    """Of a TMA map: degrees clockwise."""


@dataclass(slots=True)
class Incoming:
    """One file's records, before they are compared with the study's."""

    path: Path
    marks: list[Label | Area] = field(default_factory=list)
    details: dict[str, dict[str, object]] = field(default_factory=dict)
    """For each image that the file speaks of, new values for fields of its record."""
    left_out: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)


class ImportContext:
    """What all the files of one import are read against."""

    def __init__(self, layout: Layout, sources: Sources, options: ImportOptions) -> None:
        self.layout, self._sources, self.options = layout, sources, options
        self.mpp_of = cache(self._mpp_of)
        self.names, self.remapping = ImageNames(layout), Remapping(options.remap)
        self.case_spellings: dict[str, str] = {}
        self.chosen = self.names.find(options.image, "--image") if options.image else None
        if options.image and not self.chosen:
            raise TmatuiError(f"--image: the study has no image named {options.image!r}")

    def targets(self, incoming: Incoming, items: Sequence[T], *, is_list: bool = False) -> list[tuple[T, Target]]:
        """--image replaces the one image that a file names, and picks one where it names several or `is_list`."""
        places = {item.image: item.where for item in reversed(items)}
        named = {name: where for name, where in reversed(places.items()) if name}
        if len(named) > 1 and "" in places:
            raise TmatuiError(f"{places['']}: names no image, while the rest of the file names several")
        if not items:
            return []
        if len(named) <= 1 and not is_list:
            target = self.chosen or (self._find(*named.popitem()) if named else self.by_stem(incoming.path))
            if target is None:
                raise TmatuiError(
                    f"{incoming.path}: names no image, and none is called {incoming.path.stem!r}. Give it with --image"
                )
            return [(item, target) for item in items]
        find = self._within_chosen if self.chosen else self._find
        targets = {name: find(name, where) for name, where in named.items()}
        refuse_namesakes({name: target for name, target in targets.items() if target}, str(incoming.path))
        kept = [(item, target) for item in items if (target := targets[item.image])]
        incoming.left_out["rows for other images"] += len(items) - len(kept)
        return kept

    def by_stem(self, path: Path) -> Target | None:
        return self.names.find(str(path.with_suffix("")).removesuffix("-points"), str(path))

    def _mpp_of(self, file: File) -> float | None:
        """The file's own pixel size, unless --mpp overruled it. Its batch's would put far points on other nuclei."""
        shared = self.layout.batches[file.batch].mpp
        own = self._sources.picture(file).mpp
        return own if nominal_mpp(own) == nominal_mpp(shared) else shared

    def _find(self, name: str, where: str) -> Target:
        if target := self.names.find(name, where):
            return target
        raise TmatuiError(f"{where}: the study has no image named {name!r}. Add it, or give the image with --image")

    def _within_chosen(self, name: str, where: str) -> Target | None:
        assert self.chosen
        target = self.names.find(f"{self.chosen.file.name}/{name}", where) or self.names.find(name, where)
        return target if target and self.chosen.name in (target.name, target.file.name) else None
