"""Other programs' class names, and the user's remapping of them, as our classes."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from tmatui.errors import TmatuiError
from tmatui.tasks.task import BACKGROUND, NUCLEI, NUCLEUS, PATTERNS, UNSURE

SKIP = "skip"
UNCLASSIFIED = "unclassified"
POINT_CLASSES = (*NUCLEI.classes, NUCLEUS, UNSURE)
PATCH_CLASSES = (*PATTERNS.classes, UNSURE)

_OTHER_NAMES = {
    "malignant": ("tumor", "tumour", "cancer", "carcinoma"),
    "benign": ("stroma", "immune cells", "lymphocyte", "lymphocytes", "normal"),
    NUCLEUS: (UNCLASSIFIED, "unknown", "nuclei"),
    BACKGROUND: ("glass",),
    "include": ("region", "region*", "roi"),
    "exclude": ("ignore", "ignore*", "necrosis", "artefact", "artifact"),
}
_CLASS_OF = {name: ours for ours, names in _OTHER_NAMES.items() for name in names}
_STAIN_CALLS = {"negative": False, "unstained": False} | dict.fromkeys(("positive", "stained", "1+", "2+", "3+"), True)


class Remapping:
    """The user's `--map FROM=TO` pairs. They apply once, so that two classes can be swapped."""

    def __init__(self, pairs: Mapping[str, str]) -> None:
        self._pairs = {_key(old): new.strip() for old, new in pairs.items()}
        self._unused = {_key(old): old for old in pairs}

    @property
    def unused(self) -> list[str]:
        return list(self._unused.values())

    def renamed(self, *names: str) -> str | None:
        """What the user calls the first of `names` that they remapped."""
        for key in map(_key, names):
            if key in self._pairs:
                self._unused.pop(key, None)
                return self._pairs[key]
        return None

    def meaning(self, names: Sequence[str]) -> tuple[str, bool | None]:
        """The class, which need not be one of ours, and the stain call in a name such as `Tumor: Positive`."""
        base, stained = _split(names[0])
        wanted = self.renamed(*names, base, _CLASS_OF.get(base, base))
        if wanted is not None:
            base, call = _split(wanted)
            stained = stained if call is None else call
        return _CLASS_OF.get(base, base), stained


def unknown_classes(where: str, names: Sequence[str], choices: Sequence[str]) -> TmatuiError:
    shown = [name or UNCLASSIFIED for name in names[:8]]
    return TmatuiError(
        f"{where}: say what is meant by {', '.join(map(repr, shown))}, as in --map '{shown[0]}={choices[0]}'. "
        f"The choices are {', '.join(choices)} and {SKIP}"
    )


def _key(name: str) -> str:
    words = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return re.sub(r" ?: ?", ":", re.sub(r"\.0*$", "", words)) or UNCLASSIFIED


def _split(name: str) -> tuple[str, bool | None]:
    parts = _key(name).split(":")
    calls = [_STAIN_CALLS[part] for part in parts if part in _STAIN_CALLS]
    return ":".join(part for part in parts if part not in _STAIN_CALLS) or UNCLASSIFIED, calls[-1] if calls else None
