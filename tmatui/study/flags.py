"""The warnings that stand beside an image's scores."""

from collections.abc import Iterator

from tmatui.learning.novelty import strangeness
from tmatui.store.records import Image
from tmatui.study.learner import Training
from tmatui.study.nuclei import Nuclei
from tmatui.study.scores import ImageScore
from tmatui.tasks.analysis import Analysis
from tmatui.tasks.task import BACKGROUND

FEWEST_COUNTED = 100
"""Below this, counting error alone can be ten points."""
_FEWEST_TO_COMPARE = 20
_STRANGE = 1.5
"""Another image of one laboratory's set mostly gives 1.0 to 1.4; one from another laboratory, 1.3 to 2.7."""


def grid_flags(image: Image) -> Iterator[str]:
    if not image.present:
        yield "missing"
    if image.excluded:
        yield f"excluded: {image.excluded}"
    if image.doubt:
        yield f"position in doubt: {image.doubt}"


def image_flags(analysis: Analysis) -> Iterator[str]:
    quality = analysis.quality
    if not analysis.has_dab:
        yield f"not haematoxylin and DAB: {quality.staining}"
    if quality.little_tissue:
        yield "little tissue"
    if quality.out_of_focus:
        yield "out of focus"


def quality_flags(row: ImageScore, nuclei: Nuclei, analysis: Analysis, training: Training) -> Iterator[str]:
    yield from image_flags(analysis)
    if analysis.not_nuclear:
        yield "stain mostly not nuclear"
    if (row.counted or 0) < FEWEST_COUNTED:
        yield "few tumour nuclei" if training.classes else "few nuclei"
    known = training.examples.segments.features[training.examples.labels != BACKGROUND]
    own = analysis.segments.features[nuclei.rows[nuclei.rows >= 0]]
    if min(len(known), len(own)) >= _FEWEST_TO_COMPARE and row.labels < 5 and strangeness(known, own) > _STRANGE:
        yield "unlike anything labelled"
