"""Opening any image or slide. A file's content decides how it is read, as endings are often wrong."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from tmatui.arrays import Array, Rgb
from tmatui.errors import TmatuiError
from tmatui.imaging import pixels
from tmatui.imaging.picture import Picture
from tmatui.imaging.pyramid import WholePicture, reading
from tmatui.imaging.tissue import overview

MAX_PLAIN_BYTES = 2 * 2**30

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_JPEG_SIGNATURE, _JPEG_SCAN, _JPEG_END = b"\xff\xd8", b"\xff\xda", b"\xff\xd9"
_PLAIN_FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "JPEG2000")
_PNG_BIT_DEPTH_AT = 24

# Pillow's limit is below what users bring; WholePicture has ours.
Image.MAX_IMAGE_PIXELS = None


def open_picture(path: Path | str) -> Picture:
    """Reads the header only. Nothing needs closing. Opening and reading raise `TmatuiError` on a bad file."""
    path = Path(path)
    with reading(path):
        if path.exists() and not path.is_file():
            raise TmatuiError(f"{path}: not a file")
        with path.open("rb") as file:
            signature = file.read(4)
        if not signature:
            raise TmatuiError(f"{path}: the file is empty")
        if signature in _TIFF_SIGNATURES:
            from tmatui.imaging.tiff import open_tiff

            return open_tiff(path)
        if path.suffix.lower() == ".mrxs":
            from tmatui.imaging.scanners import open_scan

            return open_scan(path)
        return _open_plain(path)


def glance(picture: Picture, path: Path) -> Rgb:
    """A copy some 200 px across, not always upright. A large JPEG gives it without being decoded in full."""
    with reading(path), path.open("rb") as file:
        if file.read(2) != _JPEG_SIGNATURE or max(picture.width, picture.height) < 2400:
            return overview(picture, side_px=150)[0]
        eighth = _decode_by_opencv(path, cv2.IMREAD_REDUCED_COLOR_8)[..., ::-1]
    return overview(WholePicture(path, eighth.shape[1], eighth.shape[0], None, eighth.copy), side_px=150)[0]


def _open_plain(path: Path) -> Picture:
    if path.stat().st_size > MAX_PLAIN_BYTES:
        raise TmatuiError(f"{path}: only a TIFF or a slide may be larger than {MAX_PLAIN_BYTES // 2**30} GB")
    try:
        image = Image.open(path, formats=_PLAIN_FORMATS)
    except UnidentifiedImageError:
        raise TmatuiError(
            f"{path}: not an image that can be read (JPEG, PNG, TIFF, BMP, WebP, JPEG 2000, SVS, NDPI, MRXS or SCN)"
        ) from None
    with image:
        # The PNG class's own getexif decodes the whole image.
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
        dots_per_inch = float(image.info.get("dpi", (0, 0))[0])
        mpp = pixels.believable_mpp(25400 / dots_per_inch) if dots_per_inch else None
        size = pixels.upright_size(*image.size, orientation)
    return WholePicture(path, *size, mpp, partial(_decode, path, orientation))


def _decode(path: Path, orientation: int) -> Rgb:
    with Image.open(path, formats=_PLAIN_FORMATS) as image:
        image.verify()  # Decoding skips a PNG's checksums.
    with Image.open(path, formats=_PLAIN_FORMATS) as image:
        return pixels.upright(_colours(path, image), orientation)


def _colours(path: Path, image: Image.Image) -> Rgb:
    if image.mode == "CMYK":
        return pixels.from_cmyk(np.asarray(image), image.info.get("icc_profile"))
    if image.format in ("JPEG", "MPO"):
        # The same pixels as Pillow's, in two thirds of the time.
        return _decode_by_opencv(path, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)
    if image.mode.startswith("I") or (image.format == "PNG" and _png_bit_depth(path) == 16):
        # Pillow drops the low byte of a colour, and with it half of a 12-bit camera's.
        samples = np.atleast_3d(_decode_by_opencv(path, cv2.IMREAD_UNCHANGED))
        colour = samples[..., 2::-1]
        alpha = pixels.to_bytes(samples[..., 3], pixels.full_scale(samples[..., 3])) if samples.shape[2] == 4 else None
        return pixels.on_glass(pixels.to_bytes(colour, pixels.full_scale(colour)), alpha)
    if image.has_transparency_data:
        rgba = np.asarray(image.convert("RGBA"))
        return pixels.on_glass(rgba[..., :3], rgba[..., 3])
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _png_bit_depth(path: Path) -> int:
    with path.open("rb") as file:
        return file.read(_PNG_BIT_DEPTH_AT + 1)[-1]


def _decode_by_opencv(path: Path, flags: int) -> Array:
    data = path.read_bytes()
    # An interrupted copy may be padded with zeros, which are valid JPEG code.
    if data.startswith(_JPEG_SIGNATURE) and data.endswith(bytes(64)) and data.rfind(_JPEG_END) < data.rfind(_JPEG_SCAN):
        raise ValueError("it ends in zeros")
    samples = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if samples is None:
        raise ValueError("its pixels do not decode")
    return samples
