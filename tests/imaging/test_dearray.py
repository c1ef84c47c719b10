from pathlib import Path

import cv2
import numpy as np
import pytest

from tmatui.imaging.dearray.cores import core_name, find_cores, position_named
from tmatui.imaging.dearray.deciding import cores_if_array
from tmatui.imaging.dearray.lattice import fit_lattice
from tmatui.imaging.pyramid import WholePicture
from tmatui.imaging.readers import open_picture

GLASS = (243, 242, 244)
RADIUS = 12
PITCH = 32


def array_of(rng, rows, columns, *, degrees=0, shear=0, stretch=1, missing=0, jitter=0.04):
    """Centres in steps by (row, column). Each outer row and column keeps two cores, or nothing could show it."""
    while True:
        kept = rng.permutation(rows * columns).reshape(rows, columns) >= missing * rows * columns
        if min(edge.sum() for edge in (kept[0], kept[-1], kept[:, 0], kept[:, -1])) >= min(2, rows, columns):
            break
    turn = np.radians(degrees)
    steps = np.array([[stretch, 0], [shear, 1]]) @ np.array(
        [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]
    )
    return {
        (row, column): (column, row) @ steps + rng.normal(0, jitter, 2) for row, column in np.argwhere(kept).tolist()
    }


def draw(rng, centres, glass=GLASS, radius=RADIUS, pitch=PITCH):
    """An overview with grainy cores of many colours, and their centres in its pixels."""
    points = np.array(list(centres.values()))
    points = (points - points.min(axis=0) + 1.5) * pitch
    width, height = (points.max(axis=0) + 1.5 * pitch).astype(int)
    density = np.zeros((height, width, 3), np.float32)
    for point in points:
        colour = rng.uniform(0.08, 0.4) * np.array([(0.7, 0.65, 0.3), (0.3, 0.57, 0.78)][rng.integers(2)])
        cv2.circle(density, point.round().astype(int).tolist(), radius, colour.tolist(), cv2.FILLED)
    rgb = glass * 10 ** -(density * rng.uniform(0.4, 1.6, (height, width, 1)))
    return rgb.round().astype(np.uint8), dict(zip(centres, points, strict=True))


def cores_in(rgb):
    return find_cores(WholePicture(Path("overview"), *rgb.shape[1::-1], None, lambda: rgb))


def assert_grid(cores, centres):
    present = {core.position: (core.x, core.y) for core in cores if core.present and core.position}
    assert present.keys() == centres.keys()
    assert np.abs(np.array([present[place] - centres[place] for place in centres])).max() < RADIUS / 3


@pytest.mark.parametrize("seed", range(40))
def test_points_get_their_rows_and_columns(seed):
    rng = np.random.default_rng(seed)
    warp = {"degrees": rng.uniform(-15, 15), "shear": rng.uniform(-0.15, 0.15), "stretch": rng.uniform(0.8, 1.3)}
    centres = array_of(rng, *rng.integers(4, 14, 2), missing=0.2, jitter=0.05, **warp)
    lattice, kept = fit_lattice(np.array(list(centres.values())))
    assert len(kept) == len(centres)
    assert [tuple(place) for place in lattice.places[:, ::-1].tolist()] == list(centres)


@pytest.mark.parametrize(("degrees", "shear"), [(0, 0), (15, 0), (-15, 0), (8, 0.15)])
def test_a_turned_and_gappy_array_keeps_every_place(degrees, shear):
    rng = np.random.default_rng(abs(degrees))
    rgb, centres = draw(rng, array_of(rng, 7, 9, degrees=degrees, shear=shear, missing=0.2))
    cores = cores_in(rgb)
    assert_grid(cores, centres)
    assert [core.name for core in cores] == [f"{row}{column}" for row in "ABCDEFG" for column in range(1, 10)]
    assert np.median([core.radius for core in cores]) == pytest.approx(RADIUS, abs=1)
    assert not any(core.doubt for core in cores)


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (4, 1), (2, 2)])
def test_the_smallest_arrays(shape):
    rng = np.random.default_rng(0)
    rgb, centres = draw(rng, array_of(rng, *shape))
    assert_grid(cores_in(rgb), centres)


def test_a_missing_core_is_marked_where_it_would_lie_and_a_missing_row_keeps_its_place():
    rng = np.random.default_rng(0)
    whole, centres = draw(rng, array_of(rng, 6, 6, degrees=10, jitter=0))
    lost = [(1, 4), *((3, column) for column in range(6))]
    for place in lost:
        cv2.circle(whole, centres[place].round().astype(int).tolist(), RADIUS + 2, GLASS, cv2.FILLED)
    missing = {core.position: (core.x, core.y) for core in cores_in(whole) if not core.present}
    assert list(missing) == lost
    assert np.abs(np.array([missing[place] - centres[place] for place in lost])).max() < 3


@pytest.mark.parametrize("aisle", [0.4, 0.6])
def test_blocks_are_numbered_on_across_an_aisle(aisle):
    rng = np.random.default_rng(1)
    plain = array_of(rng, 8, 12, missing=0.1, jitter=0.02)
    rgb, centres = draw(rng, {(r, c): xy + aisle * np.array([c // 4, r // 4]) for (r, c), xy in plain.items()})
    cores = cores_in(rgb)
    assert_grid(cores, centres)
    assert not any(core.doubt for core in cores)


def test_orientation_cores_shift_no_name():
    rng = np.random.default_rng(2)
    rgb, centres = draw(rng, array_of(rng, 6, 8) | {"left": (-2, 0), "corner": (9.4, -1.6)})
    cores = cores_in(rgb)
    assert [core.name for core in cores if core.position is None] == ["extra-1", "extra-2"]
    assert_grid(cores, {place: xy for place, xy in centres.items() if isinstance(place, tuple)})


def doubts(centres):
    return {core.name: core.doubt for core in cores_in(draw(np.random.default_rng(0), centres)[0]) if core.doubt}


def test_a_core_between_two_rows_is_in_doubt():
    centres = array_of(np.random.default_rng(0), 6, 6, jitter=0)
    del centres[3, 2]
    centres[2, 2] += (0, 0.42)
    assert doubts(centres) == {"C3": "lies between two rows"}


def test_a_block_that_is_half_a_row_down_is_in_doubt():
    centres = array_of(np.random.default_rng(0), 4, 9, jitter=0)
    shifted = {(row, column): xy + (column > 5) * np.array([0.6, 0.45]) for (row, column), xy in centres.items()}
    assert doubts(shifted).keys() == {f"{row}{column}" for row in "ABCD" for column in (7, 8, 9)}


def test_a_lone_core_that_adds_a_row_is_in_doubt():
    assert "orientation core" in doubts(array_of(np.random.default_rng(0), 6, 8) | {"marker": (0, -1)})["A1"]


@pytest.mark.parametrize("glass", [(255, 255, 255), (238, 230, 190), (180, 180, 180)])
def test_casts_black_borders_a_coverslip_edge_and_smudges_are_background(glass):
    rng = np.random.default_rng(3)
    rgb, centres = draw(rng, array_of(rng, 6, 8, missing=0.2), glass)
    smudge = cv2.GaussianBlur(cv2.circle(np.zeros(rgb.shape[:2]), (16, 110), 6, 0.15, cv2.FILLED), (0, 0), 4)
    rgb = (rgb * (1 - smudge[..., None])).astype(np.uint8)
    rgb[:, -22:-8] = 90
    rgb[-14:] = 0
    cores = cores_in(rgb)
    assert_grid(cores, centres)
    assert len(cores) == 48


def test_an_array_is_found_on_a_scanned_patch_in_wide_white_padding():
    rng = np.random.default_rng(4)
    rgb, centres = draw(rng, array_of(rng, 5, 5, missing=0.2), (232, 232, 232))
    padded = np.pad(rgb, ((3000, 500), (700, 100), (0, 0)), constant_values=255)
    assert_grid(cores_in(padded), {place: xy + np.array([700, 3000]) for place, xy in centres.items()})


@pytest.mark.parametrize("side", [1, 20, 300])
def test_bare_glass_has_no_cores(side):
    assert cores_in(np.full((side, side, 3), GLASS, np.uint8)) == []


@pytest.mark.parametrize(("name", "position"), [("A1", (0, 0)), ("Z12", (25, 11)), ("AA3", (26, 2)), ("BA1", (52, 0))])
def test_names_and_positions_correspond(name, position):
    assert (core_name(*position), position_named(name.lower())) == (name, position)


def split(tmp_path, rgb):
    cv2.imwrite(str(tmp_path / "a.bmp"), rgb[..., ::-1])
    return cores_if_array(open_picture(tmp_path / "a.bmp"), tmp_path / "a.bmp")


@pytest.mark.parametrize(("shape", "pitch"), [((2, 2), 150), ((3, 4), 124)])
def test_an_array_is_split(tmp_path, shape, pitch):
    rng = np.random.default_rng(0)
    assert len(split(tmp_path, draw(rng, array_of(rng, *shape, jitter=0), radius=60, pitch=pitch)[0])) == np.prod(shape)


def test_a_core_a_field_nuclei_in_rows_and_a_section_in_pieces_are_not_split(tmp_path, truth):
    rng = np.random.default_rng(0)
    pieces, glands = np.full((2, 700, 900, 3), GLASS, np.uint8)
    for x, y, long, short in [(200, 170, 150, 70), (650, 180, 90, 80), (220, 500, 120, 100), (640, 520, 190, 60)]:
        cv2.ellipse(pieces, (x, y), (long, short), x, 0, 360, (150, 150, 200), cv2.FILLED)
    glands[:] = 215, 215, 230
    for x, y in np.mgrid[100:900:175, 100:700:170].reshape(2, -1).T.tolist():
        cv2.circle(glands, (x, y), 55, (120, 110, 170), 25)
        cv2.circle(glands, (x, y), 42, GLASS, cv2.FILLED)
    nuclei = draw(rng, array_of(rng, 8, 8), radius=14, pitch=45)[0]
    for rgb in (truth["a.png"].rgb, truth["b.png"].rgb[90:360, 90:360], pieces, glands, nuclei):
        assert split(tmp_path, rgb) == []
