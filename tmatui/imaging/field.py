"""Pixels made ready for analysis, and the scale and colours that they are read against."""

from dataclasses import dataclass

from tmatui.arrays import Rgb, Triple
from tmatui.imaging.stains import Stains


@dataclass(frozen=True, slots=True)
class Calibration:
    """What is settled once for a slide or a batch of images, so that their scores compare."""

    radius_px: float
    radius_source: str
    """Where the radius came from: "given", "pixel size", "estimated", "model" or "earlier images"."""
    mpp: float | None
    stains: Stains


@dataclass(frozen=True, slots=True)
class Field:
    """An image, or one tile of it, at the scale that a method works at.

    `white` and `stains` hold for the whole image. A method takes no other statistic over the
    whole field, because that would make a count depend on where the tiles were cut.
    """

    rgb: Rgb
    white: Triple
    stains: Stains
    radius_px: float
    """The nucleus radius in pixels of `rgb`."""
