"""Plain, pyramidal and OME-TIFF, through tifffile."""

import logging
from collections.abc import Callable
from functools import cached_property, partial
from math import ceil
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile
from defusedxml import ElementTree
from PIL import ExifTags, TiffImagePlugin
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from tmatui.arrays import Array, Rgb
from tmatui.errors import TmatuiError
from tmatui.imaging import pixels
from tmatui.imaging.picture import Box, Picture
from tmatui.imaging.pyramid import Level, TiledPicture, WholePicture

_KEPT_WHOLE_PIXELS = 40_000_000
_COLOUR_SAMPLES = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_DECODED_TO_RGB = (COMPRESSION.OJPEG, COMPRESSION.JPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY)
_SIDE_PICTURES = ("label", "macro", "overview", "thumbnail")
_MICRONS = {"nm": 1e-3, "µm": 1, "um": 1, "micron": 1, "\\u00B5m": 1, "mm": 1e3, "cm": 1e4, "inch": 25400, "m": 1e6}
_RESOLUTION_UNITS = {2: "inch", 3: "cm", 4: "mm", 5: "µm"}

# tifffile logs a file's oddities, which would land in the middle of the app's screen.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def open_tiff(path: Path) -> Picture:
    # An OME-TIFF may name other files, which its hash would not cover.
    with tifffile.TiffFile(path, _multifile=False) as tiff:
        if not tiff.pages:
            raise ValueError("no image in it")
        page = tiff.pages.first
        if not tiff.is_ome and (page.is_svs or page.is_ndpi or page.is_scn or page.is_bif or page.is_philips):
            from tmatui.imaging.scanners import open_scan

            return open_scan(path)
        series = _main_series(path, tiff)
        planes = [_Planes(path, level) for level in series.levels]
        mpp = _mpp(tiff, series)
        orientation = int(series.keyframe.tags.valueof("Orientation", 1))
    full = planes[0]
    if full.width * full.height <= _KEPT_WHOLE_PIXELS or full.in_one_piece or orientation != 1:
        size = pixels.upright_size(full.width, full.height, orientation)
        return WholePicture(path, *size, mpp, lambda: pixels.upright(full.whole(), orientation))
    return TiledPicture(path, [level.as_level(full) for level in planes], mpp)


def _main_series(path: Path, tiff: tifffile.TiffFile) -> Any:
    candidates = [series for series in tiff.series if not any(word in series.name.lower() for word in _SIDE_PICTURES)]
    largest, *others = sorted(candidates or tiff.series, key=lambda series: -series.size)
    if rivals := sum(series.size > largest.size / 2 for series in others):
        raise TmatuiError(f"{path}: holds {rivals + 1} images; save each as a file of its own")
    return largest


def _mpp(tiff: tifffile.TiffFile, series: Any) -> float | None:
    page = series.keyframe
    if tiff.ome_metadata:
        for element in ElementTree.fromstring(tiff.ome_metadata).iterfind(".//{*}Pixels[@PhysicalSizeX]"):
            if element.get("SizeX") == str(page.imagewidth):
                unit = _MICRONS.get(element.get("PhysicalSizeXUnit", "µm"), 0)
                return pixels.believable_mpp(float(element.get("PhysicalSizeX")) * unit)
    dots, length = page.tags.valueof("XResolution", (0, 1))[:2]
    unit_name = (tiff.imagej_metadata or {}).get("unit") or _RESOLUTION_UNITS.get(page.resolutionunit, "")
    return pixels.believable_mpp(_MICRONS.get(unit_name, 0) * length / dots) if dots else None


class _Planes:
    """One resolution: a page, or a page for each of red, green and blue. Holds no file open."""

    def __init__(self, path: Path, series: Any) -> None:
        page = self._page = series.keyframe
        self._path = path
        self.width, self.height = page.imagewidth, page.imagelength
        self._photometric = _photometric(path, series)
        self._colours = _COLOUR_SAMPLES[self._photometric]
        self._colormap, self._profile = page.colormap, page.iccprofile
        self._decode: Callable[..., Any] = partial(page.decode, jpegtables=page.jpegtables, jpegheader=page.jpegheader)
        self._tile_width = page.tilewidth or self.width
        self._tile_height = page.tilelength or min(page.rowsperstrip, self.height)
        self._columns = ceil(self.width / self._tile_width)
        count = self._columns * ceil(self.height / self._tile_height)
        self._subsampled = self._photometric == PHOTOMETRIC.YCBCR and page.is_subsampled and page.compression < 33000
        self.in_one_piece = count == 1 or self._subsampled
        extents = np.concatenate([np.c_[frame.dataoffsets, frame.databytecounts] for frame in series.pages])
        if extents.sum(axis=1).max() > path.stat().st_size:
            raise TmatuiError(f"{path}: the file is cut short")
        self._extents = extents.reshape(-1, count, 2)
        """Offset and length in the file, for each plane and tile."""

    def whole(self) -> Rgb:
        if self._subsampled:  # tifffile cannot decode this outside JPEG.
            with TiffImagePlugin.TiffImageFile(self._path) as image:
                image.tag_v2.pop(ExifTags.Base.Orientation, None)
                return np.asarray(image.convert("RGB"))
        return self.as_level(self).read(Box(0, 0, self.width, self.height))

    def as_level(self, full: "_Planes") -> Level:
        # A level's size is rounded; the factor that made it is nearly always whole.
        ratio = full.width / self.width
        downsample = round(ratio) if abs(full.width / round(ratio) - self.width) < 2 else ratio
        return Level(
            downsample, self.width, self.height, self._tile_width, self._tile_height, partial(self._tile, full)
        )

    @cached_property
    def _scale(self) -> float:
        page = self._page
        if page.dtype.kind in "bu" and page.bitspersample not in (16, 32):
            return 2.0 ** np.max(page.bitspersample) if page.bitspersample != 1 else 256 / 255
        count = self._extents.shape[1]
        wanted = ceil(_KEPT_WHOLE_PIXELS / (self._tile_width * self._tile_height))
        tiles = (self._samples(int(index)) for index in np.linspace(0, count - 1, min(count, wanted)))
        return max((pixels.full_scale(tile[..., : self._colours]) for tile in tiles if tile is not None), default=256)

    def _samples(self, index: int) -> Array | None:
        """A tile as stored, (height, width, samples); None where the scanner left it out."""
        planes = []
        with self._path.open("rb") as file:
            for offset, length in self._extents[:, index].tolist():
                if not offset or not length:
                    return None
                file.seek(offset)
                planes.append(self._decode(file.read(length), index)[0][0])
        return planes[0] if len(planes) == 1 else np.concatenate(planes, axis=2)

    def _tile(self, full: "_Planes", row: int, column: int) -> Rgb:
        samples = self._samples(row * self._columns + column)
        if samples is None:
            return np.full((self._tile_height, self._tile_width, 3), 255, np.uint8)
        if self._photometric == PHOTOMETRIC.PALETTE:
            palette = pixels.to_bytes(self._colormap.T, pixels.full_scale(self._colormap))
            return palette.take(samples[..., 0], axis=0)
        colour = pixels.to_bytes(samples[..., : self._colours], full._scale)
        if self._photometric == PHOTOMETRIC.SEPARATED:
            return pixels.from_cmyk(colour, self._profile)
        if self._photometric == PHOTOMETRIC.MINISWHITE:
            colour = 255 - colour
        elif self._photometric == PHOTOMETRIC.YCBCR:
            colour = cv2.cvtColor(colour[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
        if samples.shape[2] != self._colours + 1 or self._page.extrasamples[-1:] == (EXTRASAMPLE.UNSPECIFIED,):
            return pixels.on_glass(colour)
        alpha = pixels.to_bytes(samples[..., -1], full._scale)
        return pixels.on_glass(colour, alpha, premultiplied=EXTRASAMPLE.ASSOCALPHA in self._page.extrasamples)


def _photometric(path: Path, series: Any) -> PHOTOMETRIC:
    """What the decoded samples mean. Refuses what is not one brightfield picture."""
    page = series.keyframe
    if page.photometric not in _COLOUR_SAMPLES:
        raise TmatuiError(f"{path}: its colour space ({page.photometric!r}) cannot be read; save it as RGB")
    sizes = {axis: size for axis, size in zip(series.axes, series.shape, strict=True) if size > 1}
    channels = sizes.get("C", 1) * page.samplesperpixel
    if (planes := series.size // (page.imagewidth * page.imagelength * channels)) > 1:
        raise TmatuiError(f"{path}: holds a stack of {planes} images; save the one to score as a file of its own")
    if page.photometric == PHOTOMETRIC.YCBCR and page.compression in _DECODED_TO_RGB and page.planarconfig == 1:
        return PHOTOMETRIC.RGB
    if page.compression == COMPRESSION.APERIO_JP2000_YCBC:
        return PHOTOMETRIC.YCBCR
    has_alpha = any(page.extrasamples)
    if "C" in sizes or (_COLOUR_SAMPLES[page.photometric] == 1 and channels - has_alpha > 1):
        if channels - has_alpha != 3:
            raise TmatuiError(f"{path}: has {channels} channels, so it is fluorescence and not a brightfield image")
        return PHOTOMETRIC.RGB
    return PHOTOMETRIC(page.photometric)
