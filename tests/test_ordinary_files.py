"""Images as people really save them score as the clean one does, with no option given."""

from functools import cache

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image

from tmatui import Study
from tmatui.imaging.drawn import draw_core
from tmatui.imaging.stains import Stains


@cache
def core():
    drawn = draw_core(11, size_px=900, radius_px=8, percent_stained=30)
    assert len(drawn.xy) > 500
    return drawn


def score(path):
    with Study.temporary(path) as study:
        (row,) = study.scores()
    return row


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    path = tmp_path_factory.mktemp("clean") / "clean.png"
    Image.fromarray(core().rgb).save(path, compress_level=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(path.parent))
        return score(path)


def picture(rgb, **options):
    return lambda path: Image.fromarray(rgb(core().rgb)).save(path, **options)


def turned_by_exif(path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(core().rgb)).save(path, exif=exif, compress_level=1)


def transparent_corners(rgb):
    is_inside = np.hypot(*(np.indices(rgb.shape[:2]) - 450)) < 520
    return np.dstack([rgb, np.full_like(rgb[..., 0], 255)]) * is_inside[..., None]


def with_brown_background(rgb):
    is_tissue = rgb.min(axis=2, keepdims=True) < 222
    return np.uint8(rgb * 10 ** (-0.08 * is_tissue * np.array(Stains().dab)))


SAME_PIXELS = {
    "Kern [1] é.TIF": picture(np.asarray, format="TIFF", compression="tiff_lzw", dpi=(72, 72)),
    "sixteen bits.tif": lambda path: tifffile.imwrite(path, core().rgb.astype(np.uint16) * 257),
    "planar.ome.tif": lambda path: tifffile.imwrite(
        path, np.moveaxis(core().rgb, 2, 0), photometric="rgb", planarconfig="separate"
    ),
    "turned.png": turned_by_exif,
}
NEARLY_THE_SAME = {
    "photo.JPG": picture(np.asarray, format="JPEG", quality=90),
    "jpeg 2000.tif": lambda path: tifffile.imwrite(
        path, core().rgb, compression="jpeg2000", compressionargs={"level": 42}, tile=(256, 256)
    ),
    "print.jpg": lambda path: Image.fromarray(core().rgb).convert("CMYK").save(path, quality=95),
    "palette.png": lambda path: Image.fromarray(core().rgb).quantize().save(path),
    "corners.tif": picture(transparent_corners),
    "yellow.tif": picture(lambda rgb: np.uint8(rgb * np.array([1, 0.97, 0.82]))),
    "grey.tif": picture(lambda rgb: np.uint8(rgb * 0.8)),
    "unscanned.tif": picture(lambda rgb: np.pad(rgb, ((96, 0), (0, 160), (0, 0)))),
    "mirrored.tif": picture(np.fliplr),
    "rotated.tif": picture(np.rot90),
}


@pytest.mark.parametrize("name", SAME_PIXELS)
def test_the_same_pixels_give_the_same_row(tmp_path, clean, name):
    SAME_PIXELS[name](tmp_path / name)
    assert score(tmp_path / name).row() == clean.row() | {"image": name}


@pytest.mark.parametrize("name", NEARLY_THE_SAME)
def test_nearly_the_same_pixels_give_a_score_within_one_point(tmp_path, clean, name):
    NEARLY_THE_SAME[name](tmp_path / name)
    row = score(tmp_path / name)
    assert row.percent_stained == pytest.approx(clean.percent_stained, abs=1)
    assert (row.nuclei, row.flags) == (pytest.approx(clean.nuclei, rel=0.03), ())


def test_with_no_pixel_size_the_scale_is_estimated_and_the_score_is_right(clean):
    assert 5.5 < clean.radius_px < 9
    assert clean.nuclei == pytest.approx(len(core().xy), rel=0.05)
    assert clean.percent_stained == pytest.approx(100 * core().stained.mean(), abs=1.5)


def test_nuclei_are_found_and_called_on_a_brown_background(tmp_path, clean):
    picture(with_brown_background)(tmp_path / "brown.tif")
    row = score(tmp_path / "brown.tif")
    assert row.nuclei == pytest.approx(clean.nuclei, rel=0.05)
    assert row.percent_stained == pytest.approx(clean.percent_stained, abs=2)
