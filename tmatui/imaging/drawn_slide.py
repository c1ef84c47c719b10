"""A synthetic tissue microarray as a scanner would save it: `python -m tmatui.imaging.drawn_slide slide.tif`."""

from argparse import ArgumentParser
from collections.abc import Iterator, Mapping
from math import ceil, cos, radians, sin
from pathlib import Path

import cv2
import numpy as np
import tifffile

from tmatui.arrays import Rgb, Triple
from tmatui.imaging.drawn import GLASS, draw_core

Place = tuple[int, int]

_TILE_PX = 512
_LEVEL_STEP = 4
_ALIGNMENT_PX = 16
"""Cores start on the blocks of the JPEG codec, so that a second compression changes them little."""
_SAMPLE_PERCENTS = (4, 12, 20, 35, 55, 75)


def write_slide(
    path: Path,
    cores: Mapping[Place, Rgb],
    *,
    mpp: float | None = 0.5,
    rotation_degrees: float = 0,
    glass: Triple = GLASS,
) -> dict[Place, tuple[float, float]]:
    """Writes a pyramidal TIFF tile by tile, with a picture at each (row, column). Returns their centres."""
    pitch = 1.2 * max(max(rgb.shape[:2]) for rgb in cores.values())
    turn = radians(rotation_degrees)
    centres = np.array(list(cores))[:, ::-1] @ np.array([[cos(turn), sin(turn)], [-sin(turn), cos(turn)]]) * pitch
    centres += 0.7 * pitch - centres.min(axis=0)
    width, height = (ceil(length + 0.7 * pitch) for length in centres.max(axis=0))
    halves = np.array([rgb.shape[1::-1] for rgb in cores.values()]) / 2
    corners = ((centres - halves) // _ALIGNMENT_PX * _ALIGNMENT_PX).astype(int)
    downsamples = [1]
    while max(width, height) / downsamples[-1] > 2048:
        downsamples.append(downsamples[-1] * _LEVEL_STEP)
    with tifffile.TiffWriter(path, bigtiff=True) as tiff:
        for downsample in downsamples:
            distinct = {id(rgb): rgb for rgb in cores.values()}
            shrunk = {key: _shrunk(rgb, downsample) for key, rgb in distinct.items()}
            pasted = [
                (x, y, shrunk[id(rgb)]) for (x, y), rgb in zip(corners // downsample, cores.values(), strict=True)
            ]
            shape = (ceil(height / downsample), ceil(width / downsample), 3)
            tiff.write(
                _tiles(pasted, shape[1], shape[0], glass),
                shape=shape,
                dtype=np.uint8,
                tile=(_TILE_PX, _TILE_PX),
                photometric="rgb",
                compression="jpeg",
                compressionargs={"level": 95},
                subsampling=(1, 1),
                subfiletype=int(downsample > 1),
                resolution=(1e4 / (mpp * downsample),) * 2 if mpp else None,
                resolutionunit="centimeter" if mpp else None,
                metadata=None,
                maxworkers=1,
            )
    return {place: (x, y) for place, (x, y) in zip(cores, (corners + halves - 0.5).tolist(), strict=True)}


def _shrunk(rgb: Rgb, downsample: int) -> Rgb:
    scale = 1 / downsample
    return rgb if scale == 1 else np.asarray(cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))


def _tiles(pasted: list[tuple[int, int, Rgb]], width: int, height: int, glass: Triple) -> Iterator[Rgb]:
    bare = np.full((_TILE_PX, _TILE_PX, 3), glass, np.uint8)
    for top in range(0, height, _TILE_PX):
        for left in range(0, width, _TILE_PX):
            tile = bare.copy()
            for x, y, rgb in pasted:
                if x < left + _TILE_PX and y < top + _TILE_PX:
                    part = rgb[max(0, top - y) : top + _TILE_PX - y, max(0, left - x) : left + _TILE_PX - x]
                    tile[max(0, y - top) :, max(0, x - left) :][: part.shape[0], : part.shape[1]] = part
            yield tile


def write_sample_slide(path: Path) -> dict[Place, float]:
    """Three rows of four drawn cores, slightly turned, with B3 missing. Returns each one's percentage stained.

    Neighbours in a row (A1 and A2, A3 and A4, ...) are stained alike, as two cores of one case would be.
    """
    places = [(row, column) for row in range(3) for column in range(4) if (row, column) != (1, 2)]
    cores = {
        (row, column): draw_core(seed, 640, 7.0, _SAMPLE_PERCENTS[2 * row + column // 2])
        for seed, (row, column) in enumerate(places)
    }
    write_slide(path, {place: core.rgb for place, core in cores.items()}, rotation_degrees=3)
    return {place: core.percent_stained for place, core in cores.items()}


if __name__ == "__main__":
    parser = ArgumentParser(description="Write a small synthetic tissue microarray: 3 × 4 places, with B3 missing.")
    parser.add_argument("slide", type=Path, metavar="SLIDE.tif")
    if (slide := parser.parse_args().slide).exists():
        parser.error(f"{slide} exists already")
    write_sample_slide(slide)
