"""The parts of textual-image that serve as they are, imported without its terminal probe.

Importing its renderables asks the terminal questions, and late answers arrive as key presses.
It asks nothing of an output that is no terminal, and remembers the cell size that it assumed.
"""

import io
import sys

_stdout = sys.__stdout__
sys.__stdout__ = io.StringIO()  # type: ignore[misc, assignment]
try:
    from textual_image._geometry import ImageSize
    from textual_image._terminal import CellSize, get_cell_size
    from textual_image.renderable.halfcell import Image as HalfcellImage
    from textual_image.renderable.tgp import _NUMBER_TO_DIACRITIC as DIACRITICS

    get_cell_size()
finally:
    sys.__stdout__ = _stdout  # type: ignore[misc]

__all__ = ["DIACRITICS", "CellSize", "HalfcellImage", "ImageSize"]
