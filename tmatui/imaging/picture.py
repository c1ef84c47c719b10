"""What the rest of the program knows of an image file or a slide."""

from dataclasses import dataclass
from typing import Protocol

from tmatui.arrays import Rgb


@dataclass(frozen=True, slots=True)
class Box:
    """A rectangle of whole pixels; (x, y) is its top-left one."""

    x: int
    y: int
    width: int
    height: int


class Picture(Protocol):
    """An open image or slide. Safe to read from several threads."""

    @property
    def width(self) -> int: ...

    @property
    def height(self) -> int: ...

    @property
    def mpp(self) -> float | None:
        """Microns per pixel, where the file states a believable value."""

    def read(self, box: Box, downsample: float = 1.0) -> Rgb:
        """The pixels of `box`, which is given on the grid of the picture shrunk by `downsample`.

        That grid starts at the file's top-left corner, so a pixel's value does not depend on the box
        that it is read in. Whatever lies outside the picture is pure white.
        """
