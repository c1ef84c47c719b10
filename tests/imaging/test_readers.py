import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from tmatui.errors import TmatuiError
from tmatui.imaging import tiff
from tmatui.imaging.picture import Box
from tmatui.imaging.readers import open_picture

APERIO = "Aperio Image Library v11.2.1\n200x150 (64x64)|AppMag = 20|MPP = 0.4990"


@pytest.fixture
def rgb(truth):
    return np.ascontiguousarray(truth["b.png"].rgb[150:300, 100:300])


@pytest.fixture(params=["whole", "by tile"])
def either_way(request, monkeypatch):
    """Reads a small TIFF as a large one is read, too."""
    if request.param == "by tile":
        monkeypatch.setattr(tiff, "_KEPT_WHOLE_PIXELS", 20_000)


def pixels_of(path, downsample=1):
    picture = open_picture(path)
    return picture.read(Box(0, 0, int(picture.width / downsample), int(picture.height / downsample)), downsample)


def error(first, second):
    return np.abs(first.astype(int) - second).mean()


def planar(samples):
    return np.moveaxis(samples, 2, 0)


def wide(rgb, bits):
    return np.rint(rgb * ((2**bits - 1) / 255)).astype(np.uint16)


def with_alpha(rgb, alpha=255):
    return np.dstack([rgb, np.broadcast_to(alpha, rgb.shape[:2]).astype(rgb.dtype)])


def ycbcr(rgb):
    return np.asarray(Image.fromarray(rgb).convert("YCbCr"))


def write_tiff(path, samples, photometric="rgb", **options):
    tifffile.imwrite(path, samples, photometric=photometric, **options)


def write_aperio(path, rgb, compression=None):
    with tifffile.TiffWriter(path) as file:
        for level in (rgb, cv2.resize(rgb, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)):
            file.write(level, tile=(64, 64), description=APERIO, metadata=None, compression=compression)


def write_jpeg2000_ycbcr(path, rgb, description=None):
    padded = np.pad(ycbcr(rgb), ((0, 64), (0, 64), (0, 0)))
    tiles = (
        imagecodecs.jpeg2k_encode(padded[y : y + 64, x : x + 64].copy(), level=0, codecformat="j2k", mct=False)
        for y in range(0, rgb.shape[0], 64)
        for x in range(0, rgb.shape[1], 64)
    )
    layout = {"shape": rgb.shape, "dtype": np.uint8, "tile": (64, 64), "metadata": None}
    write_tiff(path, tiles, compression=33003, description=description, **layout)


def write_subsampled_ycbcr(path, rgb):
    """Blocks of four luma samples, then their two of chroma."""
    height, width = rgb.shape[:2]
    blocks = ycbcr(rgb).reshape(height // 2, 2, width // 2, 2, 3).swapaxes(1, 2).reshape(-1, 4, 3)
    strip = np.c_[blocks[..., 0], blocks[..., 1:].mean(axis=1).round()].astype(np.uint8).tobytes()
    layout = {"shape": rgb.shape, "dtype": np.uint8, "rowsperstrip": height, "metadata": None}
    write_tiff(path, iter([zlib.compress(strip)]), "ycbcr", compression="zlib", **layout)
    with tifffile.TiffFile(path, mode="r+") as file:
        file.pages.first.tags["YCbCrSubSampling"].overwrite((2, 2))


LOSSLESS = {
    "plain.png": lambda path, rgb: Image.fromarray(rgb).save(path),
    "opaque.png": lambda path, rgb: Image.fromarray(with_alpha(rgb)).save(path),
    "16 bits.png": lambda path, rgb: path.write_bytes(imagecodecs.png_encode(wide(rgb, 16))),
    "12 bits.png": lambda path, rgb: path.write_bytes(imagecodecs.png_encode(wide(rgb, 12))),
    "16 bits opaque.png": lambda path, rgb: path.write_bytes(imagecodecs.png_encode(wide(with_alpha(rgb), 16))),
    "wrong ending.jpg": lambda path, rgb: Image.fromarray(rgb).save(path, "PNG"),
    "Tümör [1] (é).BMP": lambda path, rgb: Image.fromarray(rgb).save(path),
    "lossless.webp": lambda path, rgb: Image.fromarray(rgb).save(path, lossless=True),
    "lossless.jp2": lambda path, rgb: Image.fromarray(rgb).save(path),
    "plain.tif": write_tiff,
    "strips.tif": lambda path, rgb: write_tiff(path, rgb, rowsperstrip=16),
    "lzw.tif": lambda path, rgb: write_tiff(path, rgb, compression="lzw", predictor=True, rowsperstrip=32),
    "big endian.tif": lambda path, rgb: write_tiff(path, wide(rgb, 16), byteorder=">", bigtiff=True),
    "tiled.tif": lambda path, rgb: write_tiff(path, rgb, tile=(64, 48), compression="zlib"),
    "planar.tif": lambda path, rgb: write_tiff(path, planar(rgb), planarconfig="separate", rowsperstrip=32),
    "planar tiles.tif": lambda path, rgb: write_tiff(path, planar(rgb), planarconfig="separate", tile=(64, 64)),
    "16 bits.tif": lambda path, rgb: write_tiff(path, wide(rgb, 16), tile=(64, 64)),
    "shifted.tif": lambda path, rgb: write_tiff(path, rgb.astype(np.uint16) << 8),
    "12 bits.tif": lambda path, rgb: write_tiff(path, wide(rgb, 12), tile=(16, 16)),
    "12 bits opaque.tif": lambda path, rgb: write_tiff(path, with_alpha(wide(rgb, 12), 65535)),
    "8 bits in 16.tif": lambda path, rgb: write_tiff(path, rgb.astype(np.uint16)),
    "float.tif": lambda path, rgb: write_tiff(path, rgb.astype(np.float32) / 255),
    "opaque.tif": lambda path, rgb: write_tiff(path, with_alpha(rgb)),
    "cmyk.tif": lambda path, rgb: Image.fromarray(rgb).convert("CMYK").save(path),
    "jpeg 2000.tif": lambda path, rgb: write_tiff(path, rgb, compression="jpeg2000", tile=(64, 64)),
    "rgb.ome.tif": lambda path, rgb: write_tiff(path, rgb, tile=(64, 64)),
    "channels.ome.tif": lambda path, rgb: write_tiff(path, planar(rgb), "minisblack", metadata={"axes": "CYX"}),
    "imagej.tif": lambda path, rgb: tifffile.imwrite(path, planar(wide(rgb, 16)), imagej=True),
    "aperio.svs": write_aperio,
}
LOSSY = {
    "plain.JPG": lambda path, rgb: Image.fromarray(rgb).save(path, quality=95),
    "progressive.jpg": lambda path, rgb: Image.fromarray(rgb).save(path, quality=95, progressive=True),
    "cmyk.jpg": lambda path, rgb: Image.fromarray(rgb).convert("CMYK").save(path, quality=95),
    "jpeg.tif": lambda path, rgb: write_tiff(path, rgb, compression="jpeg", tile=(64, 64)),
    "jpeg strips.tif": lambda path, rgb: Image.fromarray(rgb).save(path, compression="jpeg", quality=95),
    "ycbcr.tif": lambda path, rgb: write_tiff(path, ycbcr(rgb), "ycbcr", rowsperstrip=32),
    "ycbcr subsampled.tif": write_subsampled_ycbcr,
    "ycbcr jpeg 2000.tif": write_jpeg2000_ycbcr,
    "ycbcr jpeg 2000.svs": lambda path, rgb: write_jpeg2000_ycbcr(path, rgb, APERIO),
    "jpeg.svs": lambda path, rgb: write_aperio(path, rgb, "jpeg"),
}


@pytest.mark.parametrize("name", LOSSLESS)
def test_a_lossless_form_gives_the_same_pixels(tmp_path, rgb, name, either_way):
    LOSSLESS[name](tmp_path / name, rgb)
    assert np.array_equal(pixels_of(tmp_path / name), rgb)


@pytest.mark.parametrize("name", LOSSY)
def test_a_lossy_form_gives_the_same_colours(tmp_path, rgb, name, either_way):
    LOSSY[name](tmp_path / name, rgb)
    assert error(pixels_of(tmp_path / name), rgb) < 2.5


@pytest.mark.parametrize("name", ["palette.png", "palette.tif"])
def test_a_palette_gives_exactly_its_colours(tmp_path, rgb, name, either_way):
    indexed = Image.fromarray(rgb).quantize()
    indexed.save(tmp_path / name)
    assert np.array_equal(pixels_of(tmp_path / name), indexed.convert("RGB"))


@pytest.mark.parametrize("downsample", [1, 2, 2.5, 8])
def test_a_jpeg_reads_as_its_pixels_in_a_png_do(tmp_path, rgb, downsample):
    Image.fromarray(rgb).save(tmp_path / "a.jpg")
    with Image.open(tmp_path / "a.jpg") as image:
        image.save(tmp_path / "a.png")
    assert np.array_equal(pixels_of(tmp_path / "a.jpg", downsample), pixels_of(tmp_path / "a.png", downsample))


@pytest.mark.parametrize("name", ["a.png", "a.tif", "palette.png", "16 bits.png"])
def test_transparent_is_glass(tmp_path, rgb, name):
    rgba = with_alpha(rgb)
    rgba[:40, :40] = 0
    if name == "16 bits.png":
        (tmp_path / name).write_bytes(imagecodecs.png_encode(wide(rgba, 16)))
    else:
        (Image.fromarray(rgba).quantize() if name == "palette.png" else Image.fromarray(rgba)).save(tmp_path / name)
    read = pixels_of(tmp_path / name)
    assert (read[:40, :40] == 255).all()
    assert error(read[40:], rgb[40:]) < (8 if name == "palette.png" else 0.001)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "16 bits.png", "inverted.tif"])
def test_greyscale_is_read_as_grey(tmp_path, rgb, name):
    grey = rgb[..., 1]
    if name == "inverted.tif":
        write_tiff(tmp_path / name, 255 - grey, "miniswhite")
    else:
        Image.fromarray(wide(grey, 16) if name == "16 bits.png" else grey).save(
            tmp_path / name, **{"quality": 98} if name == "a.jpg" else {}
        )
    assert error(pixels_of(tmp_path / name), grey[..., None]) < 1


@pytest.mark.parametrize("ending", ["jpg", "png", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_picture_is_turned_as_viewers_turn_it(tmp_path, rgb, orientation, ending):
    image = Image.fromarray(rgb)
    image.getexif()[274] = orientation
    image.save(tmp_path / f"a.{ending}", exif=image.getexif(), **{"quality": 98} if ending == "jpg" else {})
    assert error(pixels_of(tmp_path / f"a.{ending}"), np.asarray(ImageOps.exif_transpose(image))) < 2


@pytest.mark.parametrize("name", ["plain.png", "tiled.tif", "aperio.svs"])
@pytest.mark.parametrize("downsample", [0.4, 1, 1.37, 2, 3, 4, 5.3])
def test_tiling_changes_no_pixel(tmp_path, rgb, name, downsample, either_way):
    LOSSLESS[name](tmp_path / name, rgb)
    picture = open_picture(tmp_path / name)
    boxes = [Box(x, y, 37, 23) for y in (-10, 13, 36) for x in (-10, 27, 64)]
    with ThreadPoolExecutor(3) as pool:
        tiles = list(pool.map(lambda box: picture.read(box, downsample), boxes))
    joined = np.vstack([np.hstack(tiles[row : row + 3]) for row in (0, 3, 6)])
    assert np.array_equal(joined, picture.read(Box(-10, -10, 111, 69), downsample))
    assert (joined[:8] == 255).all()


@pytest.mark.parametrize("downsample", [1.25, 2, 2.5, 10 / 3])
def test_a_shrunk_pixel_is_the_mean_of_its_area(tmp_path, rgb, downsample):
    Image.fromarray(rgb).save(tmp_path / "a.png")
    exact = cv2.resize(rgb.astype(float), None, fx=1 / downsample, fy=1 / downsample, interpolation=cv2.INTER_AREA)
    assert np.abs(pixels_of(tmp_path / "a.png", downsample)[:44] - exact[:44]).max() < 1


@pytest.mark.parametrize("downsample", [0.3, 1.7, 2, 4, 6.5])
def test_pixel_centres_are_where_segments_expect_them(tmp_path, downsample):
    y, x = np.mgrid[:160, :160]
    spot = 255 - 250 * np.exp(-((x - 70.3) ** 2 + (y - 91.6) ** 2) / 200)
    Image.fromarray(spot.round().astype(np.uint8)).save(tmp_path / "a.png")
    moments = cv2.moments(255.0 - pixels_of(tmp_path / "a.png", downsample)[..., 0])
    centre = (np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5) * downsample - 0.5
    assert centre == pytest.approx((70.3, 91.6), abs=0.1)


@pytest.mark.parametrize("name", ["a.ome.tif", "a.tif"])
def test_a_coarse_read_uses_the_pyramid_and_a_fine_one_does_not(tmp_path, monkeypatch, name):
    monkeypatch.setattr(tiff, "_KEPT_WHOLE_PIXELS", 1000)
    with tifffile.TiffWriter(tmp_path / name) as file:
        for factor in (1, 2, 4):
            level = np.full((515 // factor, 515 // factor, 3), 10 * factor, np.uint8)
            file.write(level, tile=(64, 64), **({"subifds": 2} if factor == 1 else {"subfiletype": 1}))
    picture = open_picture(tmp_path / name)
    assert [picture.read(Box(3, 3, 1, 1), downsample)[0, 0, 0] for downsample in (1, 2, 4, 9)] == [10, 10, 40, 40]


def test_a_read_may_be_written_to(tmp_path, rgb):
    Image.fromarray(rgb).save(tmp_path / "a.png")
    picture = open_picture(tmp_path / "a.png")
    picture.read(Box(0, 0, 20, 20))[:] = 0
    assert np.array_equal(picture.read(Box(0, 0, 20, 20)), rgb[:20, :20])


@pytest.mark.parametrize(
    ("name", "options", "mpp"),
    [
        ("a.tif", {}, None),
        ("a.tif", {"resolution": (72, 72)}, None),
        ("a.tif", {"resolution": (300, 300)}, None),
        ("a.tif", {"resolution": (40000, 40000), "resolutionunit": "centimeter"}, 0.25),
        ("a.tif", {"resolution": (2, 2), "imagej": True, "metadata": {"unit": "micron"}}, 0.5),
        ("a.ome.tif", {"metadata": {"PhysicalSizeX": 0.23}}, 0.23),
        ("a.ome.tif", {"metadata": {"PhysicalSizeX": 460, "PhysicalSizeXUnit": "nm"}}, 0.46),
        ("a.ome.tif", {"metadata": {"PhysicalSizeX": 352.8}}, None),
        ("a.svs", {"description": APERIO, "metadata": None, "tile": (64, 64)}, 0.499),
        ("a.jpg", {"dpi": (96, 96)}, None),
        ("a.png", {"dpi": (50800, 50800)}, 0.5),
    ],
)
def test_a_pixel_size_is_taken_only_where_believable(tmp_path, rgb, name, options, mpp):
    if "dpi" in options:
        Image.fromarray(rgb).save(tmp_path / name, **options)
    else:
        write_tiff(tmp_path / name, rgb, **options)
    assert open_picture(tmp_path / name).mpp == pytest.approx(mpp)


@pytest.mark.parametrize("kept", [0.002, 0.5, 0.97])
@pytest.mark.parametrize(
    "name", ["plain.JPG", "progressive.jpg", "cmyk.jpg", "plain.png", "16 bits.png", "lzw.tif", "jpeg.tif"]
)
def test_a_file_cut_short_is_refused_by_name(tmp_path, rgb, name, kept):
    path = tmp_path / name
    (LOSSLESS | LOSSY)[name](path, rgb)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(TmatuiError, match=name):
        pixels_of(path)


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("gone.png", lambda path: None, "No such file"),
        ("folder.png", lambda path: path.mkdir(), "not a file"),
        ("empty.jpg", lambda path: path.touch(), "empty"),
        ("text.svs", lambda path: path.write_text("x,y\n1,2\n"), "not an image"),
        ("alone.mrxs", lambda path: path.write_text("preview"), "data folder"),
        (
            "five.ome.tif",
            lambda path: write_tiff(path, np.ones((5, 32, 32), "u2"), "minisblack", metadata={"axes": "CYX"}),
            "5 channels",
        ),
        ("stack.tif", lambda path: write_tiff(path, np.ones((6, 32, 32, 3), "u1")), "stack of 6"),
        (
            "two.tif",
            lambda path: [write_tiff(path, np.ones((side, 32, 3), "u1"), append=True) for side in (30, 40)],
            "2 images",
        ),
        ("lab.tif", lambda path: write_tiff(path, np.ones((32, 32, 3), "u1"), "cielab"), "colour space"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(tmp_path, name, write, cause):
    write(tmp_path / name)
    with pytest.raises(TmatuiError, match=f"{name}.*{cause}"):
        open_picture(tmp_path / name)


@pytest.mark.parametrize("name", ["plain.JPG", "plain.png"])
def test_zeros_in_place_of_the_end_are_refused_and_zeros_after_it_are_not(tmp_path, rgb, name):
    path = tmp_path / name
    (LOSSLESS | LOSSY)[name](path, rgb)
    whole = path.read_bytes()
    path.write_bytes(whole + bytes(500))
    assert error(pixels_of(path), rgb) < 2.5
    path.write_bytes(whole[: len(whole) // 2].ljust(len(whole), b"\0"))
    with pytest.raises(TmatuiError, match=name):
        pixels_of(path)


def test_too_many_pixels_are_refused_from_the_header(tmp_path, rgb):
    png = bytearray(imagecodecs.png_encode(rgb))
    png[16:24] = struct.pack(">II", 60_000, 60_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "huge.png").write_bytes(png)
    write_tiff(tmp_path / "huge.tif", rgb, rowsperstrip=150, metadata=None)
    with tifffile.TiffFile(tmp_path / "huge.tif", mode="r+") as file:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            file.pages.first.tags[tag].overwrite(60_000)
    for name in ("huge.png", "huge.tif"):
        with pytest.raises(TmatuiError, match=r"60000 × 60000 px .* limit"):
            open_picture(tmp_path / name)
