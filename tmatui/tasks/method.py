"""The interface that every method has."""

from collections.abc import Callable
from dataclasses import dataclass

from tmatui.arrays import Array
from tmatui.imaging.field import Calibration, Field
from tmatui.imaging.segments import Segments
from tmatui.learning.model import Examples, Model

MARGIN_PX = 192
"""No segment may depend on a pixel of its field that is farther away than this."""

ALIGNMENT_PX = 64
"""Tiles start at multiples of this from the image's corner, so that grids and strides line up."""


@dataclass(frozen=True, slots=True)
class Options:
    """The study's settings that a learner may use."""

    seed: int = 0
    classifier: str = "forest"
    haematoxylin_threshold: float | None = None
    dab_threshold: float | None = None
    """With `haematoxylin_threshold`, the deconvolution method's; None is its default."""


def above_half(segments: Segments, foreground: Array) -> Array:
    return foreground > 0.5


@dataclass(frozen=True, slots=True)
class Method:
    """One way from pixels to predictions."""

    version: str
    """Changes whenever segments or features do. It is part of a cache entry's name and of a model file."""
    downsample: Callable[[Calibration], float]
    """How much to shrink an image before `analyse`."""
    analyse: Callable[[Field], Segments]
    fit: Callable[[Examples, Options], Model]
    select: Callable[[Segments, Array], Array] = above_half
    """Which segments of one image count, given each one's chance of not being background.

    A segment that the reader labelled comes with a chance of exactly 1 or 0.
    """
    sway_radii: float = 0
    """How far a malignant or benign label sways the class of its neighbours, in nucleus radii."""
