"""The records that a study is made of. Coordinates are full-resolution pixels of the file."""

from dataclasses import dataclass
from typing import TypeAlias

from tmatui.arrays import Triple

Ring: TypeAlias = tuple[tuple[float, float], ...]

SETTLED = "settled"


@dataclass(frozen=True, slots=True)
class Label:
    """One reader's decision about one point."""

    file: str
    x: float
    y: float
    label: str
    """A class of the task, "nucleus" (class unknown) or "unsure"."""
    task: str = "nuclei"
    stained: bool | None = None
    reader: str = ""
    time: float = 0.0
    """Seconds since 1970, UTC."""
    source: str = "single"
    """How it was made: "single", "bulk", "import", or "settled" where it ends a disagreement."""

    @property
    def key(self) -> tuple[str, str, str, float, float, bool]:
        # Settling stands beside a reader's own reading, which the agreement figures need as it was.
        return self.file, self.task, self.reader, self.x, self.y, self.source == SETTLED


@dataclass(frozen=True, slots=True)
class Area:
    """A drawn region."""

    file: str
    kind: str
    """What it does: "exclude", "include" (score only inside), or "malignant" or "benign" for its nuclei."""
    rings: tuple[Ring, ...]
    """The outer ring, then any holes. The first corner is not repeated."""
    reader: str = ""
    time: float = 0.0

    @property
    def key(self) -> tuple[str, str, tuple[Ring, ...]]:
        return self.file, self.kind, self.rings


@dataclass(frozen=True, slots=True)
class Batch:
    """The calibration that a slide, or the images added together, share."""

    number: int
    radius_px: float
    radius_source: str
    mpp: float | None
    haematoxylin: Triple
    dab: Triple

    @property
    def key(self) -> int:
        return self.number


@dataclass(frozen=True, slots=True)
class File:
    """An image file or a slide on disk."""

    name: str
    path: str
    """Relative to the study's folder."""
    absolute_path: str
    """Where to look if the study has moved without its images."""
    sha256: str
    size_bytes: int
    modified_ns: int
    """With `size_bytes`, spares hashing a file again that has not been touched."""
    width: int
    height: int
    batch: int

    @property
    def key(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Image:
    """What gets a row in the tables: a whole file, or one core of a slide."""

    name: str
    file: str
    circle: tuple[float, float, float] | None = None
    """A core's x, y and radius. None for a whole file."""
    position: tuple[int, int] | None = None
    """A core's row and column in the grid, from 0."""
    present: bool = True
    doubt: str = ""
    """Why the core's row or column is uncertain."""
    excluded: str = ""
    """The reader's reason to leave it out."""
    case: str = ""
    control: bool = False
    by_eye_percent: float | None = None

    @property
    def key(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class SignOff:
    """An image's result as it stood when the reader signed it off."""

    image: str
    reader: str
    time: float
    scores: str
    """The image's row of the table, as JSON."""
    nuclei: str
    """Its nuclei, as a compressed NumPy archive in Base64."""

    @property
    def key(self) -> str:
        return self.image


@dataclass(frozen=True, slots=True)
class Setting:
    name: str
    value: str
    """JSON."""

    @property
    def key(self) -> str:
        return self.name


Record: TypeAlias = Label | Area | Batch | File | Image | SignOff | Setting

TABLES: dict[str, type[Record]] = {
    "settings": Setting,
    "batches": Batch,
    "files": File,
    "images": Image,
    "labels": Label,
    "areas": Area,
    "sign_offs": SignOff,
}
