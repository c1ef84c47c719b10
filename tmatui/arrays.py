"""Names for the kinds of array that the packages hand each other."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
"""Any array; the docstring that uses it gives shape and units."""

Rgb: TypeAlias = NDArray[np.uint8]
"""A picture, (height, width, 3)."""

Triple: TypeAlias = tuple[float, float, float]
"""A value for each of red, green and blue."""
