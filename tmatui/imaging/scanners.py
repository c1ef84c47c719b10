"""Scanners' own formats, through OpenSlide."""

from functools import partial
from pathlib import Path

import numpy as np
import openslide

from tmatui.arrays import Rgb
from tmatui.errors import TmatuiError
from tmatui.imaging import pixels
from tmatui.imaging.files import data_folder
from tmatui.imaging.picture import Picture
from tmatui.imaging.pyramid import Level, TiledPicture

_TILE_PX = 512
"""OpenSlide interpolates a reduced level from where a region starts, so regions always start on this grid."""


def open_scan(path: Path) -> Picture:
    folder = data_folder(path)
    if folder and not folder.is_dir():
        raise TmatuiError(f"{path}: its data folder {folder.name} is not beside it")
    slide = openslide.OpenSlide(path)
    levels = [
        Level(slide.level_downsamples[index], width, height, _TILE_PX, _TILE_PX, partial(_tile, slide, index))
        for index, (width, height) in enumerate(slide.level_dimensions)
    ]
    mpp = float(slide.properties.get(openslide.PROPERTY_NAME_MPP_X, 0))
    return TiledPicture(path, levels, pixels.believable_mpp(mpp))


def _tile(slide: openslide.OpenSlide, level: int, row: int, column: int) -> Rgb:
    step = _TILE_PX * slide.level_downsamples[level]
    rgba = np.asarray(slide.read_region((round(column * step), round(row * step)), level, (_TILE_PX, _TILE_PX)))
    return pixels.on_glass(rgba[..., :3], rgba[..., 3])
