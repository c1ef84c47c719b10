"""From the samples that a file stores to upright 8-bit RGB, and its pixel size."""

from io import BytesIO

import cv2
import numpy as np
from PIL import Image

from tmatui.arrays import Array, Rgb

_CAMERA_BITS = (8, 10, 12, 14, 16)


def full_scale(samples: Array) -> float:
    """The value just above white. Cameras store 10, 12 or 14 bits in 16, and seldom say so; glass is
    bright, so the brightest sample tells."""
    brightest = float(np.nanmax(samples))
    if samples.dtype.kind == "f" and brightest < 2:
        return 256 / 255
    return float(next((2**bits for bits in _CAMERA_BITS if brightest < 2**bits), 256**samples.itemsize))


def to_bytes(samples: Array, scale: float) -> Array:
    """Samples from 0 up to `scale` as uint8."""
    if samples.dtype == np.uint8 and scale == 256:
        return samples
    levels = np.nan_to_num(samples.astype(np.float32), copy=False, nan=scale) * (256 / scale)
    return np.asarray(np.clip(np.rint(levels) if samples.dtype.kind == "f" else levels, 0, 255), np.uint8)


def on_glass(colour: Array, alpha: Array | None = None, *, premultiplied: bool = False) -> Rgb:
    """Grey or RGB bytes, (height, width, 1 or 3), with white showing through where they are transparent."""
    rgb: Array = cv2.cvtColor(colour, cv2.COLOR_GRAY2RGB) if colour.shape[2] == 1 else np.ascontiguousarray(colour)
    if alpha is not None and alpha.min() < 255:
        opacity = cv2.cvtColor(np.ascontiguousarray(alpha), cv2.COLOR_GRAY2RGB)
        rgb = cv2.add(rgb if premultiplied else cv2.multiply(rgb, opacity, scale=1 / 255), 255 - opacity)
    return rgb


def from_cmyk(inks: Array, profile: bytes | None) -> Rgb:
    """Inks mean little without their ICC profile, so it is applied where there is one."""
    image = Image.frombytes("CMYK", inks.shape[1::-1], inks.tobytes())
    if not profile:
        return np.asarray(image.convert("RGB"))
    from PIL import ImageCms

    return np.asarray(
        ImageCms.profileToProfile(image, BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB")
    )


def upright_size(width: int, height: int, orientation: int) -> tuple[int, int]:
    return (height, width) if orientation in (5, 6, 7, 8) else (width, height)


def upright(rgb: Rgb, orientation: int) -> Rgb:
    """The picture as viewers show it, given its EXIF or TIFF orientation."""
    if orientation in (5, 6, 7, 8):
        rgb = rgb.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        rgb = rgb[:, ::-1]
    if orientation in (3, 4, 7, 8):
        rgb = rgb[::-1]
    return np.ascontiguousarray(rgb)


def believable_mpp(mpp: float) -> float | None:
    """A microscope's pixel size. Resolutions meant for print, from 72 to 9600 dpi, are all coarser."""
    return mpp if 0.05 <= mpp <= 2.5 else None
