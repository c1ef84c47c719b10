"""Finding one's way about the slides of a study."""

import math

from tmatui.store.records import Image
from tmatui.study.layout import Layout

_SLIDE_SIDE_PX = 8000
"""A file this large may be an array even if no cores were found in it, and the reader can add them."""


def slides_of(layout: Layout) -> list[str]:
    """The files that hold cores, or could."""
    return [
        name
        for name, file in layout.files.items()
        if max(file.width, file.height) >= _SLIDE_SIDE_PX or any(image.circle for image in layout.images_of_file[name])
    ]


def core_towards(layout: Layout, core: Image, across: int, down: int) -> Image:
    """The next core to the left, right, top or bottom, by where it lies and not by its name; else `core` itself."""

    def distance(other: Image) -> float:
        if not (core.circle and other.circle):
            return math.inf
        x, y = other.circle[0] - core.circle[0], other.circle[1] - core.circle[1]
        ahead, aside = x * across + y * down, abs(x * down) + abs(y * across)
        return ahead + 3 * aside if ahead > 0 and ahead >= aside else math.inf

    nearest = min(layout.images_of_file[core.file], key=distance)
    return nearest if distance(nearest) < math.inf else core
