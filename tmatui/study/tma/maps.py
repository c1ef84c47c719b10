"""Laying a TMA map on a slide's grid of cores."""

from collections.abc import Iterator
from dataclasses import replace

from tmatui.errors import TmatuiError
from tmatui.exchange.tma_map import TmaMap, is_control
from tmatui.store.records import Image
from tmatui.study.layout import Layout


def grid_shape(layout: Layout, slide: str) -> tuple[int, int] | None:
    """Rows and columns; None for a file that is no array."""
    positions = [core.position for core in layout.images_of_file[slide] if core.position]
    return (max(row for row, _ in positions) + 1, max(column for _, column in positions) + 1) if positions else None


def mapped_cores(layout: Layout, slide: str, tma_map: TmaMap) -> list[Image]:
    """The slide's cores with the map's cases: to be previewed, or committed as they are."""
    shape = grid_shape(layout, slide)
    cases = tma_map.fitted(shape) if shape else None
    if cases is None:
        theirs = _in_words(shape) if shape else "no grid of cores"
        advice = ". It would fit if rotated by 90 or 270 degrees" if shape and tma_map.rotated().fitted(shape) else ""
        raise TmatuiError(f"{tma_map.source}: the map has {_in_words(tma_map.shape)}, but {slide} has {theirs}{advice}")
    return [
        with_case(core, cases[core.position[0]][core.position[1]])
        for core in layout.images_of_file[slide]
        if core.position
    ]


def with_case(image: Image, case: str) -> Image:
    return replace(image, case=case, control=is_control(case))


def better_orientation(layout: Layout, slide: str, tma_map: TmaMap) -> str | None:
    """How to turn a map whose blanks fall on tissue so that none does, if there is a way."""
    shape = grid_shape(layout, slide)

    def leaves_tissue_blank(candidate: TmaMap) -> bool:
        return any(core.present and not core.case for core in mapped_cores(layout, slide, candidate))

    if not shape or not leaves_tissue_blank(tma_map):
        return None
    fitting = ((how, turned) for how, turned in _orientations(tma_map) if turned.fitted(shape))
    return next((how for how, turned in fitting if not leaves_tissue_blank(turned)), None)


def _orientations(tma_map: TmaMap) -> Iterator[tuple[str, TmaMap]]:
    for direction in ("horizontal", "vertical"):
        yield f"flipped {direction}ly", tma_map.flipped(direction)
    for degrees in (180, 90, 270):
        yield f"rotated by {degrees}", tma_map.rotated(degrees)
    for degrees in (90, 270):
        yield f"flipped horizontally and rotated by {degrees}", tma_map.flipped("horizontal").rotated(degrees)


def _in_words(shape: tuple[int, int]) -> str:
    return f"{shape[0]} x {shape[1]} positions (rows x columns)"
