"""One contract for every renderer, checked on the pixels that a terminal would show."""

import cv2
import numpy as np
import pytest
from skimage.color import deltaE_ciede2000, rgb2lab
from textual.geometry import Offset, Region, Size

from benchmarks.terminal_pty import CELL_PX
from benchmarks.terminal_screen import Screen
from tmatui.tui.graphics import sixel
from tmatui.tui.graphics.halfcell import Halfcell
from tmatui.tui.graphics.kitty import Kitty
from tmatui.tui.graphics.renderer import Canvas
from tmatui.tui.graphics.sixel import Sixel

CELL = Size(*CELL_PX)
RENDERERS = {
    "kitty": Kitty(CELL),
    "kitty in tmux": Kitty(CELL, tmux_pane=41),
    "sixel": Sixel(CELL),
    "sixel in pieces": Sixel(CELL, largest_px=Size(130, 90)),
    "halfcell": Halfcell(),
}
every_renderer = pytest.mark.parametrize("renderer", RENDERERS.values(), ids=RENDERERS)


def shown(frame, part=None, at=(0, 0)):
    screen = Screen((50, 24))
    screen.feed((frame.encoded.upload(1) + frame.encoded.paint(1, part or frame.cells.region, Offset(*at))).encode())
    return screen.pixels()


def error(first, second):
    return deltaE_ciede2000(rgb2lab(first), rgb2lab(second))


@every_renderer
def test_tissue_is_shown_where_it_was_put_and_in_its_colours(renderer, truth):
    canvas = Canvas(renderer, Size(30, 15))
    rgb = truth["b.png"].rgb[150:, 150:][: canvas.size_px(3).height, : canvas.size_px(3).width]
    pixels, pictured = shown(canvas.encode(rgb), at=(4, 2))
    assert pictured[2:17, 4:34].all() and pictured.sum() == 30 * 15
    seen = cv2.resize(pixels[40:340, 40:340], rgb.shape[1::-1], interpolation=cv2.INTER_AREA)
    assert error(seen, rgb).mean() < 2.5


@every_renderer
def test_a_part_is_the_same_as_in_the_whole(renderer, truth):
    frame = Canvas(renderer, Size(30, 15)).encode(truth["b.png"].rgb[150:250, 150:250])
    pixels, pictured = shown(frame, Region(7, 3, 11, 5), at=(7, 3))
    assert pictured.sum() == 11 * 5
    assert np.array_equal(pixels[60:160, 70:180], shown(frame)[0][60:160, 70:180])


@every_renderer
@pytest.mark.parametrize(("shape", "cells"), [((10, 40), (40, 5)), ((900, 450), (20, 20)), ((1, 1), (40, 20))])
def test_any_picture_is_fitted_without_distortion(renderer, shape, cells):
    frame = Canvas(renderer, Size(40, 20)).encode(np.full((*shape, 3), (200, 120, 40), np.uint8))
    pixels, pictured = shown(frame)
    assert frame.cells == cells and pictured.sum() == frame.cells.area
    assert np.abs(pixels[: 20 * cells[1], : 10 * cells[0]].astype(int) - (200, 120, 40)).max() <= 3


@pytest.mark.parametrize("renderer", [Kitty(CELL), Sixel(CELL), Sixel(CELL, registers=16)], ids=str)
def test_one_faint_brown_nucleus_and_a_thin_line_survive(renderer, truth):
    rgb = truth["c.png"].rgb[120:320, 120:320].copy()
    rgb[40:52, 40:52], rgb[100, 90:110] = (196, 184, 172), (255, 232, 61)
    pixels, _ = shown(Canvas(renderer, Size(20, 10)).encode(rgb))
    assert error(pixels[46, 46], rgb[46, 46]) < 3 and pixels[46, 46, 0] > pixels[46, 46, 2] + 12
    assert error(pixels[100, 100], rgb[100, 100]) < 2


def test_no_sixel_sequence_outgrows_what_tmux_passes():
    noise = np.random.default_rng(0).integers(256, size=(800, 1000, 3), dtype=np.uint8)
    frame = Canvas(Sixel(CELL), Size(100, 40)).encode(noise)
    lengths = list(map(len, frame.encoded.paint(1, frame.cells.region, Offset(0, 0)).split("\x1bP")))
    assert max(lengths) < 2**20 < sum(lengths)


def test_sixel_keeps_to_the_terminals_registers(truth):
    pixels, _ = shown(Canvas(Sixel(CELL, registers=16), Size(20, 10)).encode(truth["b.png"].rgb))
    assert len(np.unique(pixels[:200, :200].reshape(-1, 3), axis=0)) <= 16 < sixel.COLOURS


def test_kitty_ids_fit_eight_bits_and_differ_between_panes():
    ids = {Kitty(CELL, pane).image_id(slot) for pane in range(100, 115) for slot in range(1, 16)}
    assert len(ids) == 15 * 15 and min(ids) >= 16 and max(ids) <= 255
