"""Laying a TMA map on a slide's grid of cores."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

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
    if cores := _laid_on(layout, slide, tma_map):
        return cores
    shape, advice = grid_shape(layout, slide), ""
    if _laid_on(layout, slide, tma_map.rotated()):
        advice = ". It would fit if rotated by 90 or 270 degrees"
    elif shape and tma_map.fitted(shape):
        advice = ". If the blank rows or columns around it are positions with no case, write - in them"
    theirs = _in_words(shape) if shape else "no grid of cores"
    raise TmatuiError(f"{tma_map.source}: the map has {_in_words(tma_map.shape)}, but {slide} has {theirs}{advice}")


def with_case(image: Image, case: str) -> Image:
    return replace(image, case=case, control=is_control(case))


def better_orientation(layout: Layout, slide: str, tma_map: TmaMap) -> str | None:
    """How to turn a map whose blanks fall on tissue so that none does, if there is a way."""

    def names_all_tissue(candidate: TmaMap) -> bool:
        cores = _laid_on(layout, slide, candidate)
        return bool(cores) and all(core.case for core in cores if core.present)

    if names_all_tissue(tma_map):
        return None
    return next((how for how, turned in _orientations(tma_map) if names_all_tissue(turned)), None)


def _laid_on(layout: Layout, slide: str, tma_map: TmaMap) -> list[Image]:
    """Empty if the map does not fit. A sheet's blank margin makes up the shape only where it falls on no tissue."""
    shape = grid_shape(layout, slide)
    if not (shape and (cases := tma_map.fitted(shape))):
        return []
    cores = {core: core.position for core in layout.images_of_file[slide] if core.position}
    named = np.argwhere(np.array(cases) != "")
    if len(named) and not tma_map.trimmed().fitted(shape):
        tissue = np.array([position for core, position in cores.items() if core.present]).reshape(-1, 2)
        if ((tissue < named.min(axis=0)) | (tissue > named.max(axis=0))).any():
            return []
    return [with_case(core, cases[row][column]) for core, (row, column) in cores.items()]


def _orientations(tma_map: TmaMap) -> Iterator[tuple[str, TmaMap]]:
    for direction in ("horizontal", "vertical"):
        yield f"flipped {direction}ly", tma_map.flipped(direction)
    for degrees in (180, 90, 270):
        yield f"rotated by {degrees}", tma_map.rotated(degrees)
    for degrees in (90, 270):
        yield f"flipped horizontally and rotated by {degrees}", tma_map.flipped("horizontal").rotated(degrees)


def _in_words(shape: tuple[int, int]) -> str:
    return f"{shape[0]} x {shape[1]} positions (rows x columns)"
