"""Each image's patches, and the table of staining patterns."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass

import numpy as np

from tmatui.patterns.calls import PatchCounts
from tmatui.patterns.patches import PATCH_PX
from tmatui.study.analyses import Progress
from tmatui.study.flags import grid_flags, image_flags
from tmatui.study.layout import is_usable
from tmatui.study.study import Study
from tmatui.tasks.task import PATTERNS

FREQUENCY_COLUMNS = ("pattern", "patches", *PATTERNS.classes, "nuclear_share")
PATTERN_COLUMNS = ("image", *FREQUENCY_COLUMNS, "labels", "flags", "error")
PATCH_COLUMNS = ("x", "y", "label", "side_px", "confidence", "labelled")

_DIGITS = 4


@dataclass(frozen=True, slots=True)
class ImagePattern:
    image: str
    counts: PatchCounts | None = None
    """None for an image that is missing, left out, unreadable, or not of haematoxylin and DAB."""
    labels: int = 0
    flags: tuple[str, ...] = ()
    error: str = ""

    @property
    def pattern(self) -> str | None:
        return self.counts.pattern if self.counts else None

    def row(self) -> dict[str, object]:
        """With the `PATTERN_COLUMNS`."""
        details = {"labels": self.labels, "flags": self.flags, "error": self.error}
        return {"image": self.image, **frequencies(self.counts), **details}


def frequencies(counts: PatchCounts | None) -> dict[str, object]:
    """The `FREQUENCY_COLUMNS`: each class as a share of all patches."""
    row: dict[str, object] = dict.fromkeys(FREQUENCY_COLUMNS)
    if counts:
        patches = sum(asdict(counts).values())
        shares = {name: count / patches for name, count in asdict(counts).items() if patches}
        rounded = {
            name: share and round(share, _DIGITS)
            for name, share in (shares | {"nuclear_share": counts.nuclear_share}).items()
        }
        row |= {"pattern": counts.pattern, "patches": patches, **rounded}
    return row


def image_pattern(study: Study, name: str) -> ImagePattern:
    """Over the patches that no area leaves out. Analyses the image if it has to."""
    image = study.layout().image(name)
    if not is_usable(image):
        return ImagePattern(name, flags=tuple(grid_flags(image)))
    prediction, analysis = study.prediction(name, PATTERNS.name), study.analyses.get(image, PATTERNS)
    classes = prediction.classes[prediction.scored]
    counts = PatchCounts(**{label: int(np.count_nonzero(classes == label)) for label in PATTERNS.classes})
    flags = (*grid_flags(image), *image_flags(analysis), *(() if len(prediction.classes) else ["smaller than a patch"]))
    return ImagePattern(name, counts if analysis.has_dab else None, int(prediction.labelled.sum()), flags)


def pattern_table(study: Study, on_progress: Callable[[Progress], None] = lambda _: None) -> list[ImagePattern]:
    """A row for each image. One that cannot be read has an `error` and no numbers."""
    errors = {}
    for step in study.prepare(PATTERNS.name):
        errors[step.image] = step.error
        on_progress(step)
    return [
        ImagePattern(name, flags=("not scored",), error=errors[name])
        if errors.get(name)
        else image_pattern(study, name)
        for name in study.images()
    ]


def patch_rows(study: Study, name: str) -> Iterator[dict[str, object]]:
    """The `PATCH_COLUMNS` of each patch that counts; x and y are its top-left pixel in the file."""
    prediction = study.prediction(name, PATTERNS.name)
    side_px = PATCH_PX * study.layout().recipe(study.layout().image(name), PATTERNS).downsample
    corners = np.rint(prediction.segments.xy + 0.5 - side_px / 2).astype(int).tolist()
    for row in np.flatnonzero(prediction.scored).tolist():
        label = str(prediction.classes[row])
        confidence = round(float(prediction.probabilities[row, PATTERNS.classes.index(label)]), 3)
        values = (*corners[row], label, round(side_px, 2), confidence, bool(prediction.labelled[row]))
        yield dict(zip(PATCH_COLUMNS, values, strict=True))
