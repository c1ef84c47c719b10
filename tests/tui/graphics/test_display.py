import numpy as np
import pytest
from rich.console import Console
from rich.segment import Segment
from textual._compositor import LayoutUpdate
from textual.geometry import Region, Size
from textual.strip import Strip

from benchmarks.terminal_pty import CELL_PX
from benchmarks.terminal_screen import Screen
from tmatui.tui.graphics.display import Display
from tmatui.tui.graphics.renderer import Canvas
from tmatui.tui.graphics.terminal import Terminal

SIZE = Size(12, 4)
BARE = ["text ######.", "more ######.", "and  ######.", "the last row"]
COVERED = ["text ######.", "more ##漢##.", "and  ######.", "the last row"]


class Rig:
    def __init__(self, graphics):
        self.screen, self.asked, self.drawn, self.written = Screen(SIZE), [], [], []
        self.display = Display(self.write, self.asked.append)
        self.display.reset(SIZE)
        self.slot = self.display.open(lambda frame, _: self.drawn.append(frame), self.drawn.clear)
        self.display.move(self.slot, Region(5, 0, 6, 3))
        self.canvas = Canvas(Terminal(truecolour=True, cell_px=Size(*CELL_PX)).renderer(graphics), Size(6, 3))

    def write(self, text):
        self.written += [text] * bool(text)
        self.screen.feed(text.encode())

    def show(self, seed):
        self.slot.frame = self.canvas.encode(np.random.default_rng(seed).integers(256, size=(6, 6, 3), dtype=np.uint8))
        self.display.write_pictures()
        return self.slot.frame

    def compose(self, rows):
        strips = [[Strip([Segment(row.replace("#", self.slot.hole))])] for row in rows]
        self.display.write_text(LayoutUpdate(strips, SIZE.region), Console())
        self.display.write_pictures()

    def answer(self):
        self.display.receive(self.asked[-1], 0)


@pytest.fixture(params=["kitty", "sixel", "halfcell"])
def rig(request):
    rig = Rig(request.param)
    rig.compose(BARE)
    rig.show(0)
    rig.answer()
    return rig


def test_what_the_terminal_shows_is_not_sent_again(rig):
    rig.written.clear()
    rig.compose(BARE)
    assert not rig.written
    rig.compose(["TEXT ######.", *BARE[1:]])
    assert "".join(rig.written) == "\x1b[1;1HTEXT "


def test_a_dialog_covers_only_its_own_cells_and_leaves_no_trace(rig):
    whole, _ = rig.screen.pixels()
    rig.compose(COVERED)
    rig.answer()
    pixels, pictured = rig.screen.pixels()
    assert pictured.sum() == 16 and np.array_equal(pixels[:, 90:], whole[:, 90:])
    rig.compose(BARE)
    assert np.array_equal(rig.screen.pixels()[0], whole)


def test_a_new_picture_goes_around_a_dialog(rig):
    rig.compose(COVERED)
    rig.answer()
    rig.show(1)
    assert "漢" in rig.screen.text and rig.screen.pixels()[1].sum() == 16


def test_another_screen_leaves_nothing_behind_and_the_picture_is_no_longer_in_sight(rig):
    assert rig.drawn
    rig.compose([row.replace("#", " ") for row in BARE])
    assert not rig.screen.pixels()[1].any() and not rig.drawn


def test_a_slow_terminal_gets_only_the_newest_picture(rig):
    for _ in range(25):  # Past the point where the receipts' numbers start again.
        rig.drawn.clear()
        first, _, last = (rig.show(seed) for seed in range(3))
        assert not rig.drawn
        rig.answer()
        rig.answer()
        assert rig.drawn == [first, last]


def test_everything_is_sent_again_to_a_new_terminal(rig):
    before, rig.screen = rig.screen, Screen(SIZE)
    rig.display.reset(SIZE)
    rig.compose(BARE)
    assert rig.screen.text == before.text and np.array_equal(rig.screen.pixels()[0], before.pixels()[0])
