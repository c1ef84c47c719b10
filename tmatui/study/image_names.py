"""Which of a study's files or cores another program, or a person, means by a name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from tmatui.errors import TmatuiError
from tmatui.imaging.files import IMAGE_ENDINGS
from tmatui.store.records import File, Image
from tmatui.study.layout import Layout


@dataclass(frozen=True, slots=True)
class Target:
    file: File
    core: Image | None = None

    @property
    def name(self) -> str:
        return self.core.name if self.core else self.file.name


class ImageNames:
    """Takes a path from another computer, a name without its ending, other letter case, and `A-1` for core `A1`."""

    def __init__(self, layout: Layout) -> None:
        cores = [Target(layout.file_of(image), image) for image in layout.images.values() if image.circle]
        self._exact = {target.name: target for target in (*cores, *map(Target, layout.files.values()))}
        self._files: dict[str, list[Target]] = defaultdict(list)
        self._cores: dict[str, list[Target]] = defaultdict(list)
        for file in layout.files.values():
            for spelling in _spellings(file):
                self._files[spelling].append(Target(file))
        for core in cores:
            self._cores[_core_key(_parts(core.name)[-1])].append(core)

    def find(self, name: str, where: str) -> Target | None:
        """`where` names the place that gives the name, for the error if it fits several images."""
        if name in self._exact:
            return self._exact[name]
        *folders, last = _parts(name)
        fitting = self._files.get(last, [])
        shared = [_shared_folders(folders, target.file) for target in fitting]
        fitting = [target for target, count in zip(fitting, shared, strict=True) if count == max(shared)]
        fitting = fitting or [
            core for core in self._cores.get(_core_key(last), []) if not folders or folders[-1] in _spellings(core.file)
        ]
        if len(fitting) > 1:
            raise TmatuiError(
                f"{where}: {name!r} could be {fitting[0].name!r} or {fitting[1].name!r}: give the full name"
            )
        return fitting[0] if fitting else None


def refuse_namesakes(targets: Mapping[str, Target], where: str) -> None:
    """`one/a.png` and `two/a.png` in one file are two images, though each alone would pass for the study's `a.png`."""
    first: dict[str, str] = {}
    for name, target in targets.items():
        if len(_parts(name)) > 1:
            other = first.setdefault(target.name, name)
            if not target.core and _parts(other)[-2] != _parts(name)[-2]:
                raise TmatuiError(f"{where}: {other!r} and {name!r} both fit {target.name!r}: keep the rows of one")


def _parts(name: str) -> list[str]:
    return [part.strip() for part in re.split(r"[\\/]", unicodedata.normalize("NFC", name).casefold())]


def _spellings(file: File) -> set[str]:
    name = PurePosixPath(_parts(file.name)[-1])
    return {name.name, name.stem, name.stem.removesuffix(".ome")} if name.suffix in IMAGE_ENDINGS else {name.name}


def _core_key(name: str) -> str:
    return re.sub(r"(?<=[a-z])[\s_-]*0*(?=\d)", "", name)


def _shared_folders(folders: Sequence[str], file: File) -> int:
    pairs = zip(folders[::-1], _parts(file.name)[-2::-1], strict=False)
    matches = [theirs == ours for theirs, ours in pairs]
    return [*matches, False].index(False)
