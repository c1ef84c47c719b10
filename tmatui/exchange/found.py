"""What an importer finds in a file, in the file's own words. The study decides what it means."""

from collections import Counter
from dataclasses import dataclass, field

from tmatui.exchange.tma_map import TmaMap
from tmatui.store.records import Ring

DETECTIONS = "detections by a program"


@dataclass(frozen=True, slots=True, kw_only=True)
class Mark:
    where: str
    """The file and the place in it, as a message names them."""
    names: tuple[str, ...]
    """The class as the file spells it, then any other way that the user might call it."""
    image: str = ""
    reader: str = ""
    time: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Point(Mark):
    x: float
    y: float
    stained: bool | None = None
    task: str = ""
    """Stated only by our own exports. Without it, a patch is given by its top-left pixel."""
    source: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Region(Mark):
    rings: tuple[Ring, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class ImageFacts:
    """What a list says of one image or core. None is what the list has no column for."""

    where: str
    image: str
    core: str = ""
    """Which core, if `image` proves to be a slide."""
    centre: tuple[float, float] | None = None
    """Where given, `image` is the slide, and the core is the one at this point."""
    case: str | None = None
    control: bool | None = None
    by_eye_percent: float | None = None


@dataclass(slots=True)
class Found:
    """The contents of a file, or of one sheet of a workbook."""

    units: str | None = "px"
    """Of the coordinates: "px" or "um"; empty for pixels unless the user says otherwise; None if the user must say."""
    points: list[Point] = field(default_factory=list)
    regions: list[Region] = field(default_factory=list)
    facts: list[ImageFacts] = field(default_factory=list)
    tma_map: TmaMap | None = None
    left_out: Counter[str] = field(default_factory=Counter)
    """How many of each kind of thing are not taken."""
